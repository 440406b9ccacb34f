"""The benchmark's own arithmetic, against the stored CSV files read with pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from benchmarks.defaults import AutoNE, EAutoGRPlus
from benchmarks.tabulate import paired_interval
from benchmarks.tuners.cases import BY_NAME, CASES
from benchmarks.tuners.replay import replay
from benchmarks.tuners.starts import best_start
from benchmarks.tuners.table import Table
from runners.graphs.profile import FULL
from runners.tuners.base import Proposal
from runners.tuners.random_search import RandomSearch

CASE = BY_NAME["wikipedia-deepwalk-classification"]


@pytest.fixture(scope="module")
def table():
    return Table.load(CASE)


def test_regret_is_that_of_the_row_chosen_on_validation(table):
    rows = pd.read_csv(CASE.trials_file).query("graph == 'full'")
    chosen = rows.test[rows.val[:10].idxmax()]
    assert table.median == pytest.approx(rows.test.median(), abs=0.01)
    expected = (rows.test.max() - chosen) / (rows.test.max() - table.median)
    assert table.regret(list(range(10))) == pytest.approx(expected)
    assert table.regret([]) == 1


@pytest.mark.parametrize("tuner", [RandomSearch(), AutoNE(), EAutoGRPlus()])
def test_a_replay_shows_real_trials_and_charges_for_all_of_them(table, tuner):
    run = replay(tuner, table, seed=0, trials=4)
    stored = pd.read_csv(CASE.trials_file).set_index(["graph", *table.space.names])
    names = {graph: name for name, graph in table.graphs.items()}
    rows = stored.loc[
        [
            (names[run.search.graphs[trial.graph]], *map(trial.params.get, table.space.names))
            for trial in run.history
        ]
    ]
    assert rows.index.is_unique
    assert [trial.val for trial in run.history] == pytest.approx(list(rows.val))
    assert sum(trial.graph == FULL for trial in run.history) == 4
    assert run.elapsed[-1] >= rows.seconds.sum() + sum(run.choosing) - 1e-9


def test_a_near_repeat_is_wasted_and_not_moved_to_a_new_row(table):
    class Stuck(RandomSearch):
        def full_trial(self, search, history):
            return Proposal({"num_walks": 20, "walk_length": 80 - len(history), "window": 2}, "")

    assert len(set(replay(Stuck(), table, seed=0, trials=4).rows)) == 1


@pytest.mark.parametrize("case", CASES[:10:3], ids=lambda case: case.name)
def test_the_algorithms_starts_are_the_best_of_the_development_tables(case):
    table = Table.load(case)
    starts = table.algorithm.starts[case.task], best_start(case.algo, case.task, CASES)
    assert table.space.encode(starts[0]) == pytest.approx(table.space.encode(starts[1]), abs=0.2)


def test_the_paired_interval_matches_scipy():
    ours, theirs = np.random.default_rng(0).random((2, 4, 12))
    expected = ttest_rel(theirs.mean(axis=0), ours.mean(axis=0)).confidence_interval()
    assert paired_interval(theirs - ours) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("algo", ["deepwalk", "arope", "gcn"])
def test_the_tables_span_the_ranges_that_the_algorithm_has_today(algo):
    points = Table.load(next(case for case in CASES if case.algo == algo)).full.points
    assert (points.min(axis=0) > -1e-9).all() and (points.max(axis=0) < 1 + 1e-9).all()
    assert (np.ptp(points, axis=0) > 0.9).all()
