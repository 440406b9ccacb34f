"""Paired intervals and Markdown tables."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.stats import t as student

from runners.arrays import Array


def paired_interval(differences: Array) -> tuple[float, float]:
    """The 95 % interval of the mean of cases × seeds. Seeds vary; the cases are taken as given."""
    by_seed = differences.mean(axis=0)
    margin = student.ppf(0.975, len(by_seed) - 1) * by_seed.std(ddof=1) / np.sqrt(len(by_seed))
    return by_seed.mean() - margin, by_seed.mean() + margin


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
