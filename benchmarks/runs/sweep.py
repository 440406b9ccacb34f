"""A sweep of eight jobs on one core and on two, which must give the same scores.

python -m benchmarks.runs.sweep
"""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR
from runners.study.store import read_summary

SWEEP = ["-m", "dataset=cora", "algo=deepwalk", "tuner=random", "seed=range(8)"]
SETUPS = {
    "one core, basic": (["taskset", "-c", "0"], []),
    "two cores, joblib": (["taskset", "-c", "0,1"], ["hydra/launcher=joblib"]),
}


def main() -> None:
    seconds, scores = [], []
    for name, (cores, launcher) in SETUPS.items():
        with TemporaryDirectory() as out:
            # Memory is not sampled: that would take time from the jobs only when both cores work.
            start = time.monotonic()
            command = [*cores, EAUTOGR, "run", *SWEEP, *launcher, f"out={out}"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds.append(time.monotonic() - start)
            scores.append([read_summary(run)["best"] for run in sorted(Path(out).glob("cora-*"))])
        print(f"{name}: {seconds[-1]:.1f} s", flush=True)
    same = len(scores[0]) == 8 and scores[0] == scores[1]
    print(f"{seconds[0] / seconds[1]:.2f}× as fast; same scores: {same}")


if __name__ == "__main__":
    main()
