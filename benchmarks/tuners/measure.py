"""Replay one tuner on one case for many seeds, and measure its regret."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.tuners.cases import BY_NAME
from benchmarks.tuners.contestants import make_tuner
from benchmarks.tuners.replay import replay
from benchmarks.tuners.starts import start_for
from benchmarks.tuners.table import Table
from runners.arrays import Array
from runners.tuners.base import Tuner

TRIALS = (1, 3, 10)
BUDGETS = (3, 5, 10)  # total seconds, in units of the case's mean random trial
TIMED_ALGORITHMS = ("deepwalk", "gcn")  # AROPE's time goes on one eigendecomposition, not trials


def measure(variant: str, table: Table, seeds: int, keep: Path | None) -> dict[str, Array]:
    """By seed: regrets under "after 3", "5 units" and so on, and the share of near-repeats.

    Under "choosing" are the seconds of every choice.
    """
    runs = _runs(variant, table, seeds, keep)
    figures = {
        f"after {count}": [table.regret(run["rows"][:count]) for run in runs] for count in TRIALS
    }
    if table.case.algo in TIMED_ALGORITHMS:
        for budget in BUDGETS:
            limit = budget * table.trial_seconds
            figures[f"{budget} units"] = [
                table.regret(run["rows"][: np.searchsorted(run["elapsed"], limit)]) for run in runs
            ]
    figures["repeats"] = [1 - len(set(run["rows"][: max(TRIALS)])) / max(TRIALS) for run in runs]
    figures["choosing"] = [seconds for run in runs for seconds in run["choosing"][: max(TRIALS)]]
    return {name: np.array(values) for name, values in figures.items()}


def _runs(variant: str, table: Table, seeds: int, keep: Path | None) -> list[dict[str, list]]:
    path = keep / f"{table.case.name}.{variant}.json" if keep else None
    runs = json.loads(path.read_text()) if path and path.exists() else []
    seconds = max(BUDGETS) * table.trial_seconds if table.case.algo in TIMED_ALGORITHMS else 0
    for seed in range(len(runs), seeds):
        run = replay(_warmed_up(variant), table, seed, max(TRIALS), seconds, start_for(table.case))
        runs.append({"rows": run.rows, "elapsed": run.elapsed, "choosing": run.choosing})
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(runs))
    return runs[:seeds]


@cache
def _warmed_up(variant: str) -> Tuner:
    """A tuner that has already chosen some trials, so that no import counts as choosing."""
    tuner = make_tuner(variant)
    replay(tuner, Table.load(BY_NAME["pubmed-arope-link_prediction"]), seed=0, trials=6)
    return tuner
