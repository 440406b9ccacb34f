"""Time and peak memory of the Ego-CNN table's fixed configuration on each larger collection.

Usage: python -m benchmarks.algorithms.ego_cnn [NAME ...] [KEY=VALUE ...]

Each row is a whole `eautogr run` on fold 0, from reading the zip to writing the drawings.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, measure
from eautogr.overrides import parse_arguments
from eautogr.presets import compose_jobs
from runners.study.trials_file import read_trials

SETS = ["proteins", "nci1", "imdb_binary", "imdb_multi", "reddit_binary", "collab"]
PRESET = ["experiment=egocnn_table", "dataset=proteins"]
FIXED = compose_jobs(parse_arguments(PRESET))[0]["algo"]["space"]


def main(arguments: list[str]) -> None:
    overrides = [word for word in arguments if "=" in word]
    space = [f"algo.space.{name}={value}" for name, value in FIXED.items()]
    for name in [word for word in arguments if "=" not in word] or SETS:
        with TemporaryDirectory() as folder:
            study = [f"dataset={name}", "algo=egocnn", "tuner=random", "trials=1", "threads=1"]
            study += ["task.group_copies=false", "task.val_folds=1"]
            cost = measure([EAUTOGR, "run", *study, *space, *overrides, f"out={folder}"])
            (trial,) = read_trials(Path(folder))
        print(f"{name:14} trial {trial.seconds:.0f} s; in all {cost}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
