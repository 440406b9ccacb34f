"""Scores on a scale that suits a Gaussian process.

A diverged or barely trained model scores far below the rest, and would hide the small differences
among good ones. So a score becomes −log(1 + gap / unit), where gap is how far it lies below the
best of its graph and unit is the median gap: linear near the top, and compressed below.
"""

import numpy as np

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.tuners.history import Samples

SMALLEST_UNIT = 1e-4
PRIOR_VARIANCE = 0.25  # worth one trial; without it, one score or equal scores have no scale


class ScoreScale:
    """`values` are the scores and `errors` their graphs' standard errors, on the new scale."""

    def __init__(self, samples: Samples) -> None:
        same_graph = samples.graphs[:, None] == samples.graphs
        tops = np.where(same_graph, samples.scores, -np.inf).max(axis=1)
        gaps, on_full = tops - samples.scores, samples.graphs == FULL
        # The subgraphs set the scale where there are any: the full trials are few and all good.
        reference = on_full if on_full.all() else ~on_full
        errors = same_graph @ samples.errors / same_graph.sum(axis=1)
        self._unit = max(np.median(gaps[reference]), np.median(errors[reference]), SMALLEST_UNIT)
        compressed = -np.log1p(gaps / self._unit)
        self._spread = np.sqrt(compressed[reference].var() + PRIOR_VARIANCE / reference.sum())
        self._top = tops[on_full.argmax()] if on_full.any() else tops[-1]
        self.values: Array = compressed / self._spread
        self.errors: Array = errors / self._unit / self._spread

    def score(self, value: float) -> float:
        """Back to a score of the full graph or, until it has a trial, of the last subgraph."""
        return float(np.clip(self._top - self._unit * np.expm1(-value * self._spread), 0, 1))
