"""One race: a usual script, and then the default `eautogr run`, on the same validation nodes."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import save_npz

from benchmarks.command import DATA_DIR, EAUTOGR, Cost, measure
from benchmarks.defaults import Classification
from runners.graphs.named import load
from runners.graphs.profile import FULL
from runners.study.trials_file import TRIALS_FILE, read_trials
from runners.workers.process import ONE_THREAD

Row = dict[str, Any]


@dataclass(frozen=True)
class Race:
    """Rows are full trials, with `val`, `test` and the `cpu_seconds` up to then.

    Ours name their `algo`. Their last is the run's result, with the seconds of the whole command.
    """

    peer: str
    dataset: str
    seed: int
    script: list[Row]
    ours: list[Row]

    @property
    def reached(self) -> Row | None:
        """Our first row that matches the script's best validation score."""
        target = best(self.script)["val"]
        return next((row for row in self.ours if row["val"] >= target - 1e-9), None)


def best(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: row["val"])


def run_race(peer: str, dataset: str, seed: int, trials: int, *keys: str) -> Race:
    """`trials` are the script's, and `keys` are more for our command."""
    return Race(
        peer, dataset, seed, _script(peer, dataset, seed, trials), _ours(dataset, seed, keys)
    )


def _script(peer: str, dataset: str, seed: int, trials: int) -> list[Row]:
    problem = Classification(val_folds=1).prepare(load(dataset, DATA_DIR), seed)
    with TemporaryDirectory() as folder:
        parts = {name: getattr(problem.split, name) for name in ("train", "val", "test")}
        np.savez(Path(folder, "task.npz"), labels=problem.labels.toarray(), **parts)
        for name in ("adjacency", "features"):
            if (matrix := getattr(problem.graph, name)) is not None:
                save_npz(Path(folder, f"{name}.npz"), matrix)
        script = Path(__file__).with_name(f"{peer}_script.py")
        command = [sys.executable, script, folder, str(seed), str(trials)]
        return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def _ours(dataset: str, seed: int, keys: tuple[str, ...]) -> list[Row]:
    rows: list[Row] = []

    def add(found: dict[str, Any], cost: Cost) -> None:
        scores = {key: found[key] or 0 for key in ("algo", "val", "test")}
        rows.append(scores | {"cpu_seconds": cost.cpu_seconds})

    with TemporaryDirectory() as folder:
        out = Path(folder)

        def watch(cost: Cost) -> None:
            trials = read_trials(out) if (out / TRIALS_FILE).exists() else []
            for trial in [trial for trial in trials if trial.graph == FULL][len(rows) :]:
                add(vars(trial), cost)

        study = [f"dataset={dataset}", f"seed={seed}", f"data_dir={DATA_DIR}", f"out={out}"]
        study += ["task.known_label_count=true", "task.val_folds=1"]  # as the scripts score
        cost = measure([EAUTOGR, "run", *study, "threads=1", "ablation_budget=0", *keys], watch)
        add(json.loads((out / "summary.json").read_text())["best"], cost)
    return rows
