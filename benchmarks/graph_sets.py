"""One fixed configuration on each larger collection: validation accuracy, time and peak memory.

Usage: python -m benchmarks.graph_sets [NAME ...] [KEY=VALUE ...]

Each row is a whole `eautogr run` on fold 0, from reading the zip to writing the drawings.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, measure
from runners.trials_file import read_trials

SETS = ["proteins", "nci1", "imdb_binary", "imdb_multi", "reddit_binary", "collab"]
FIXED = {"neighbours": 8, "layers": 3, "channels": 32, "lr": 0.003, "dropout": 0.2, "tied": False}


def main(arguments: list[str]) -> None:
    overrides = [word for word in arguments if "=" in word]
    space = [f"algo.space.{name}={value}" for name, value in FIXED.items()]
    for name in [word for word in arguments if "=" not in word] or SETS:
        with TemporaryDirectory() as folder:
            study = [f"dataset={name}", "algo=egocnn", "tuner=random", "trials=1", "threads=1"]
            cost = measure([EAUTOGR, "run", *study, *space, *overrides, f"out={folder}"])
            (trial,) = read_trials(Path(folder))
        score = f"validation {trial.val:.1%} ± {trial.val_se:.1%} at {trial.note}"
        print(f"{name:14} {score}; trial {trial.seconds:.0f} s; in all {cost}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
