"""Timings, paired intervals and Markdown tables."""

import timeit
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from scipy.stats import t as student

from runners.arrays import Array


def fastest(call: Callable[[], object], repeats: int = 3) -> float:
    """In seconds."""
    return min(timeit.repeat(call, number=1, repeat=repeats))


def paired_interval(differences: Array) -> tuple[float, float]:
    """The 95 % interval of the mean of cases × seeds. Seeds vary; the cases are taken as given."""
    by_seed = differences.mean(axis=0)
    margin = student.ppf(0.975, len(by_seed) - 1) * by_seed.std(ddof=1) / np.sqrt(len(by_seed))
    return by_seed.mean() - margin, by_seed.mean() + margin


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is shown as soon as it is there."""
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
