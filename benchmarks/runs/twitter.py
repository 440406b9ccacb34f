"""A whole DeepWalk link-prediction study on Twitter, and the share of it that is not full trials.

python -m benchmarks.runs.twitter EDGE_FILE [KEY=VALUE ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, measure
from runners.study.store import read_summary
from runners.study.trials_file import read_trials


def main(edges: str, *settings: str) -> None:
    with TemporaryDirectory() as out:
        words = ["dataset=file", f"dataset.edges={edges}", "algo=deepwalk", *settings]
        cost = measure([EAUTOGR, "run", *words, f"out={out}"])
        summary, trials = read_summary(Path(out)), read_trials(Path(out))
    full = sum(trial.seconds for trial in trials if trial.graph == "full")
    print(f"{summary['graph']}, tuner {summary['tuner']}: {cost}")
    print(f"not a full trial: {1 - full / cost.seconds:.1%} of the time")
    print("phases:", summary["phases"])
    print("best:", summary["best"], "baselines:", summary["baselines"])


if __name__ == "__main__":
    main(*sys.argv[1:])
