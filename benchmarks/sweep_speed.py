"""A sweep of eight jobs on one core and on two, which must give the same scores.

python -m benchmarks.sweep_speed
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, measure
from runners.store import read_summary

SWEEP = ["-m", "dataset=cora", "algo=deepwalk", "tuner=random", "seed=range(8)"]
SETUPS = {
    "one core, basic": (["taskset", "-c", "0"], []),
    "two cores, joblib": (["taskset", "-c", "0,1"], ["hydra/launcher=joblib"]),
}


def main() -> None:
    seconds, scores = [], []
    for name, (cores, launcher) in SETUPS.items():
        with TemporaryDirectory() as out:
            cost = measure([*cores, EAUTOGR, "run", *SWEEP, *launcher, f"out={out}"])
            scores.append([read_summary(run)["best"] for run in sorted(Path(out).glob("cora-*"))])
        seconds.append(cost.seconds)
        print(f"{name}: {cost}", flush=True)
    same = len(scores[0]) == 8 and scores[0] == scores[1]
    print(f"{seconds[0] / seconds[1]:.2f}× as fast; same scores: {same}")


if __name__ == "__main__":
    main()
