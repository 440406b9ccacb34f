"""The score of the best trial so far, against full trials and against seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.study.result import StudyResult

MAX_STEPS = 60
MIN_SECONDS = 1e-3


@dataclass(frozen=True)
class Progress:
    """One entry for each full trial. `val` and `test` are those of the best-validation trial so
    far, and NaN until one has succeeded. `seconds` count all trials and all choosing up to then."""

    trials: Array
    seconds: Array
    val: Array
    test: Array


@dataclass(frozen=True)
class Curve:
    """A mean over runs, with one standard error to each side."""

    x: Array
    mean: Array
    low: Array
    high: Array


def progress(run: StudyResult) -> Progress:
    clocks = accumulate(trial.seconds + trial.choose_seconds for trial in run.trials)
    best_val = best_test = np.nan
    rows: list[tuple[float, ...]] = []
    for trial, clock in zip(run.trials, clocks, strict=True):
        if trial.graph != FULL:
            continue
        if trial.val is not None and trial.test is not None and not trial.val <= best_val:
            best_val, best_test = trial.val, trial.test
        rows.append((len(rows) + 1, max(clock, MIN_SECONDS), best_val, best_test))
    return Progress(*np.array(rows).T)


def by_trials(runs: Sequence[StudyResult]) -> Curve:
    steps = [progress(run) for run in runs]
    return _pooled(steps[0].trials, np.array([step.test for step in steps]))


def by_seconds(runs: Sequence[StudyResult]) -> Curve:
    """A run that has ended keeps its last score."""
    steps = [progress(run) for run in runs]
    start = max(step.seconds[~np.isnan(step.test)][0] for step in steps)
    times = np.unique(np.concatenate([step.seconds for step in steps]))
    times = times[times >= start]
    times = times[np.unique(np.linspace(0, len(times) - 1, MAX_STEPS).round().astype(int))]
    scores = [step.test[np.searchsorted(step.seconds, times, "right") - 1] for step in steps]
    return _pooled(times, np.array(scores))


def _pooled(x: Array, scores: Array) -> Curve:
    """From where every run has a score, so that each point is a mean of the same runs."""
    known = ~np.isnan(scores).any(axis=0)
    x, scores = x[known], scores[:, known]
    error = scores.std(axis=0, ddof=1) / np.sqrt(len(scores)) if len(scores) > 1 else 0.0
    mean = scores.mean(axis=0)
    return Curve(x, mean, mean - error, mean + error)
