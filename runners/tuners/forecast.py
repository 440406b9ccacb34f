"""What to expect of the full graph, weighing two beliefs: the subgraphs are a guide, or not."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr, softmax

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.tuners.history import Samples
from runners.tuners.score_scale import ScoreScale
from runners.tuners.space import Space
from runners.tuners.transfer_process import Belief, TransferProcess
from runners.tuners.work_model import WorkModel

GUIDE = Belief(link=0.9, link_spread=0.4, own=0.5, dome=0.0)
NO_GUIDE = Belief(link=0.0, link_spread=0.4, own=0.8, dome=2.0)
ALONE = Belief(link=0.0, link_spread=1e-3, own=1.0, dome=2.0)
MARGIN = 0.2  # smaller gains are not sought, or the search would creep about its best trial
LEVEL_DEVIATION = 0.1  # how far a subgraph's scores may lie from the full graph's, all together


class Forecast:
    """`trust` is the chance that the subgraphs are a guide; None without both kinds of trial."""

    def __init__(self, space: Space, samples: Samples, work: WorkModel) -> None:
        self._scale = ScoreScale(samples)
        on_full = samples.graphs == FULL
        self._tried = samples.points[on_full]
        beliefs = [ALONE] if on_full.all() else [GUIDE, NO_GUIDE] if on_full.any() else [GUIDE]
        self._processes = [TransferProcess(space, samples, self._scale, work, b) for b in beliefs]
        self._weights = softmax([process.log_evidence for process in self._processes])
        self.trust = float(self._weights[0]) if len(beliefs) > 1 else None

    def bound(self, points: Array, deviations: float) -> Array:
        """Mean + `deviations` · deviation, on the models' scale."""
        means, spreads = self._predictions(points)
        return self._weights @ (means + deviations * spreads)

    def log_improvement(self, points: Array) -> Array:
        """The logarithm of the expected gain over the best full trial."""
        means, spreads = self._predictions(points)
        lead = (means - self._best - MARGIN) / spreads
        density = np.exp(-(lead**2) / 2) / np.sqrt(2 * np.pi)
        gain = self._weights @ (spreads * (lead * ndtr(lead) + density))
        return np.log(np.maximum(gain, np.finfo(float).tiny))

    def score(self, point: Array) -> tuple[float, float]:
        """The validation score expected of one configuration, and its standard deviation."""
        means, spreads = (values[:, 0] for values in self._predictions(point[None]))
        mean = self._weights @ means
        spread = np.sqrt(self._weights @ (spreads**2 + (means - mean) ** 2))
        deviation = (self._scale.score(mean + spread) - self._scale.score(mean - spread)) / 2
        unknown_level = 0 if len(self._tried) else LEVEL_DEVIATION
        return self._scale.score(mean), float(np.hypot(deviation, unknown_level))

    @cached_property
    def _best(self) -> Array:
        return self._predictions(self._tried)[0].max(axis=1, keepdims=True)

    def _predictions(self, points: Array) -> Array:
        """The means and the deviations, each as beliefs × points."""
        return np.stack([process.predict(points) for process in self._processes], axis=1)
