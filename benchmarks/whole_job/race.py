"""One race: the usual script, its configurations on our kernel, and then `eautogr run`."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import save_npz
from threadpoolctl import threadpool_limits

from benchmarks.command import DATA_DIR, EAUTOGR, Cost, measure
from benchmarks.defaults import Classification
from eautogr.components import build_space
from eautogr.config import compose_job
from runners.algos.base import Candidate
from runners.algos.deepwalk import DeepWalk
from runners.graphs.named import load
from runners.graphs.profile import FULL
from runners.study.trials_file import TRIALS_FILE, read_trials
from runners.tasks.classification import NodeClassificationProblem
from runners.workers.process import ONE_THREAD

Row = dict[str, Any]


@dataclass(frozen=True)
class Race:
    """
    script, ours: the full trials, with `params`, `val`, `test` and the `cpu_seconds` up to then.
    replay_seconds: the script's configurations, trained and scored by eautogr's code.
    """

    dataset: str
    seed: int
    script: list[Row]
    replay_seconds: float
    ours: list[Row]

    @property
    def reached(self) -> int | None:
        return trials_to_match(self.script, self.ours)


def best(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: row["val"])


def trials_to_match(script: list[Row], ours: list[Row]) -> int | None:
    """How many of our full trials it took to match the script's best validation score."""
    target = best(script)["val"]
    return next((n for n, row in enumerate(ours, 1) if row["val"] >= target - 1e-9), None)


def run_race(dataset: str, seed: int, trials: int) -> Race:
    problem = Classification(known_label_count=True).prepare(load(dataset, DATA_DIR), seed)
    script = _script(problem, seed, trials)
    replay = _replay(problem, script, seed)
    return Race(dataset, seed, script, replay, _ours(dataset, seed, script))


def _script(problem: NodeClassificationProblem, seed: int, trials: int) -> list[Row]:
    with TemporaryDirectory() as folder:
        parts = {name: getattr(problem.split, name) for name in ("train", "val", "test")}
        save_npz(Path(folder, "adjacency.npz"), problem.graph.adjacency)
        np.savez(Path(folder, "task.npz"), labels=problem.labels.toarray(), **parts)
        script = Path(__file__).with_name("usual_script.py")
        command = [sys.executable, script, folder, str(seed), str(trials)]
        return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def _replay(problem: NodeClassificationProblem, script: list[Row], seed: int) -> float:
    algorithm, fixed = DeepWalk(), build_space(compose_job(["algo=deepwalk"])).fixed
    algorithm.warm_up()
    with threadpool_limits(1):
        start = time.process_time()
        for row in script:
            problem.evaluate(Candidate(algorithm, row["params"] | fixed), seed)
        return time.process_time() - start


def _ours(dataset: str, seed: int, script: list[Row]) -> list[Row]:
    """As many trials as the script had; up to twice as many while its score is not reached."""
    rows: list[Row] = []

    def wanted() -> int:
        return max(len(script), trials_to_match(script, rows) or 2 * len(script))

    with TemporaryDirectory() as folder:
        out = Path(folder)

        def enough(cost: Cost) -> bool:
            trials = read_trials(out) if (out / TRIALS_FILE).exists() else []
            for trial in [trial for trial in trials if trial.graph == FULL][len(rows) :]:
                scores = {key: getattr(trial, key) for key in ("params", "val", "test")}
                rows.append(scores | {"cpu_seconds": cost.cpu_seconds})
            return len(rows) >= wanted()

        study = [f"dataset={dataset}", "algo=deepwalk", f"seed={seed}", f"data_dir={DATA_DIR}"]
        study.append("task.known_label_count=true")  # as the script scores
        limits = [f"trials={2 * len(script)}", "threads=1", f"out={out}"]
        enough(measure([EAUTOGR, "run", *study, *limits], enough))
    return rows[: wanted()]  # another trial may have ended before the command was stopped
