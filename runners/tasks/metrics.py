"""Scores, as fractions, and their sampling errors."""

from collections.abc import Callable, Sequence

import numpy as np

from runners.arrays import Array, random_stream
from runners.errors import unknown

JACKKNIFE_GROUPS = 20
JACKKNIFE_ITEMS = 4000


def micro_f1(truth: Array, predicted: Array) -> float:
    """Of two boolean items × classes matrices. With one label per item, it is the accuracy."""
    given = np.count_nonzero(truth) + np.count_nonzero(predicted)
    return float(2 * np.count_nonzero(truth & predicted) / given)


def macro_f1(truth: Array, predicted: Array) -> float:
    """The mean F1 of the classes that occur in either matrix."""
    given = truth.sum(axis=0) + predicted.sum(axis=0)
    hits = (truth & predicted).sum(axis=0)
    return float(np.mean(2 * hits[given > 0] / given[given > 0]))


def auc(positives: Array, negatives: Array) -> float:
    """The chance that a positive scores above a negative; a tie counts half."""
    positives, negatives = np.sort(positives), np.sort(negatives)
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))


def average_precision(positives: Array, negatives: Array) -> float:
    """The mean, over the positives, of the precision among all that score at least as high."""
    positives, negatives = np.sort(positives), np.sort(negatives)
    right = len(positives) - np.searchsorted(positives, positives, "left")
    wrong = len(negatives) - np.searchsorted(negatives, positives, "left")
    return float(np.mean(right / (right + wrong)))


METRICS: dict[str, Callable[[Array, Array], float]] = {
    "micro_f1": micro_f1,
    "macro_f1": macro_f1,
    "auc": auc,
    "average_precision": average_precision,
}


def metric_name(typed: object, valid: Sequence[str]) -> str:
    """The name that `typed` spells (`Macro-F1` is `macro_f1`); the first valid one for None."""
    name = valid[0] if typed is None else str(typed).lower().replace("-", "_").replace(" ", "_")
    if name not in valid:
        raise unknown("task.metric for this task", typed, valid)
    return name


def standard_error(metric: Callable[[Array, Array], float], left: Array, right: Array) -> float:
    """The sampling error of `metric(left, right)`, whose rows pair up, by a grouped jackknife."""
    items = random_stream(0, "jackknife").permutation(len(left))[:JACKKNIFE_ITEMS]
    groups = min(JACKKNIFE_GROUPS, len(items))
    if groups < 2:
        return 0.5  # the most that a fraction can spread
    kept = (np.delete(items, np.s_[group::groups]) for group in range(groups))
    variance = (groups - 1) * np.var([metric(left[rows], right[rows]) for rows in kept])
    return float(np.sqrt(variance * len(items) / len(left)))
