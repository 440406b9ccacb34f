"""One Gaussian process for the scores of subgraphs and the full graph.

    subgraph:    level + f(x)
    full graph:  level + size · (link · f(x) + h(x))

Each graph has its own unknown level. f is what the graphs share and h is the full graph's own. Each
is an ARD Matérn-5/2 process plus a line in the logarithm of the work, which is expected to rise.
Length scales, amplitudes, `size`, `link` and the noise take their most probable values.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.tuners.gaussian_process import invert, matern, matern_log_slope, squared_distances
from runners.tuners.history import Samples
from runners.tuners.score_scale import ScoreScale
from runners.tuners.space import Space
from runners.tuners.work_model import WorkModel

LENGTH, LENGTH_SPREAD = 0.8, 0.7
SHARED_SPREAD, SIZE_SPREAD, OWN_SPREAD, NOISE_SPREAD = 0.4, 0.8, 0.6, 1.2
WORK_SLOPE, WORK_SLOPE_VARIANCE = 0.3, 0.09
LEVEL_VARIANCE = 25.0
DOME_TRIALS = 3  # after these the dome fades, or trials near the middle would never refute it
NOISE_SHARE = 0.6  # of a standard error: the rest is common to all trials on one validation set
LEAST_NOISE = 0.003


@dataclass(frozen=True)
class Belief:
    """A prior on how the full graph relates to the subgraphs.

    link, link_spread: the mean and deviation of `link`. own: the median amplitude of h.
    dome: how much worse the faces of the box are expected to be than its middle.
    """

    link: float
    link_spread: float
    own: float
    dome: float


@dataclass(frozen=True)
class _Settings:
    """Curvatures are 1 / length², and the two noises multiply the expected variance."""

    shared_curvature: Array
    own_curvature: Array
    shared: float
    size: float
    own: float
    subgraph_noise: float
    full_noise: float
    link: float

    @classmethod
    def of(cls, vector: Array) -> "_Settings":
        """From the logarithms of lengths, amplitudes and noises, and then the link."""
        shared, own = np.exp(-2 * vector[:-6]).reshape(2, -1)
        return cls(shared, own, *np.append(np.exp(vector[-6:-1]), vector[-1]))


class TransferProcess:
    """Fitted on construction. `log_evidence` compares beliefs on the same samples."""

    def __init__(
        self, space: Space, samples: Samples, scale: ScoreScale, work: WorkModel, belief: Belief
    ) -> None:
        self._space, self._work, self._belief = space, work, belief
        self._values, self._full = scale.values, samples.graphs == FULL
        self._inputs = space.model_inputs(samples.points)
        self._log_work = work.log_work(samples.points)
        gaps = (self._inputs[:, None] - self._inputs).reshape(len(self._inputs) ** 2, -1) ** 2
        self._gaps = gaps @ np.eye(len(space.dimensions))[space.input_owners]
        self._levels = LEVEL_VARIANCE * (samples.graphs[:, None] == samples.graphs)
        self._lines = WORK_SLOPE_VARIANCE * np.outer(self._log_work, self._log_work)
        self._noise = (NOISE_SHARE * scale.errors) ** 2 + LEAST_NOISE
        self._trend = np.where(
            self._full, self._full_trend(samples.points), WORK_SLOPE * self._log_work
        )

        lengths = 2 * len(space.dimensions)
        self.centre = np.append(np.log([LENGTH] * lengths + [1, 1, belief.own, 1, 1]), belief.link)
        spreads = [SHARED_SPREAD, SIZE_SPREAD, OWN_SPREAD, NOISE_SPREAD, NOISE_SPREAD]
        self._spread = np.array([LENGTH_SPREAD] * lengths + spreads + [belief.link_spread])
        best = minimize(
            self.loss,
            self.centre,
            jac=True,
            method="L-BFGS-B",
            bounds=self.centre[:, None] + self._spread[:, None] * [-4, 4],
            options={"maxiter": 25, "ftol": 1e-4},
        )
        self.log_evidence = -self.loss(best.x)[0]

    def predict(self, points: Array) -> tuple[Array, Array]:
        """Mean and deviation on the full graph; about level 0 until that has had a trial."""
        at, full = self._settings, self._full
        inputs, log_work = self._space.model_inputs(points), self._work.log_work(points)

        def correlation(curvature: Array, known: Array) -> Array:
            stretch = np.sqrt(curvature)[self._space.input_owners]
            return matern(squared_distances(inputs * stretch, known * stretch))

        lines = WORK_SLOPE_VARIANCE * np.outer(log_work, self._log_work)
        shared = at.shared**2 * correlation(at.shared_curvature, self._inputs) + lines
        own = at.own**2 * correlation(at.own_curvature, self._inputs[full]) + lines[:, full]
        cross = at.size * at.link * shared * self._loadings(at)
        cross[:, full] += at.size**2 * own + LEVEL_VARIANCE

        line = WORK_SLOPE_VARIANCE * log_work**2
        variance = at.size**2 * (at.link**2 * (at.shared**2 + line) + at.own**2 + line)
        variance += LEVEL_VARIANCE * full.any() - ((cross @ self._inverse) * cross).sum(axis=1)
        mean = at.size * self._full_trend(points) + cross @ self._weights
        return mean, np.sqrt(np.maximum(variance, 1e-9))

    def loss(self, vector: Array) -> tuple[float, Array]:
        """The negative log posterior and its gradient. Leaves the process set to `vector`."""
        at, full, count = _Settings.of(vector), self._full, len(self._full)
        shared_squares, own_squares = (
            self._gaps @ at.shared_curvature,
            self._gaps @ at.own_curvature,
        )
        loadings, both_full = self._loadings(at), at.size**2 * np.outer(full, full)
        loaded = np.outer(loadings, loadings)
        shared = at.shared**2 * matern(shared_squares).reshape(count, count)
        own = both_full * at.own**2 * matern(own_squares).reshape(count, count)
        all_shared, all_own = shared + self._lines, own + both_full * self._lines
        noise = self._noise * np.where(full, at.full_noise, at.subgraph_noise)
        inverse, log_determinant = invert(
            loaded * all_shared + all_own + self._levels + np.diag(noise)
        )
        trend = np.where(full, at.size, 1) * self._trend
        weights = inverse @ (self._values - trend)
        self._settings, self._inverse, self._weights = at, inverse, weights

        pull = 0.5 * (np.outer(weights, weights) - inverse)
        on_shared, on_own = (pull * loaded * shared).ravel(), (pull * own).ravel()
        on_loading = 2 * ((pull * all_shared) @ loadings)[full].sum() * at.size
        on_size = on_loading * at.link + 2 * (pull * all_own).sum() + weights[full] @ trend[full]
        on_noise = pull.diagonal() * noise
        slope = np.concatenate(
            [
                (on_shared * matern_log_slope(shared_squares)) @ self._gaps * at.shared_curvature,
                (on_own * matern_log_slope(own_squares)) @ self._gaps * at.own_curvature,
                [2 * on_shared.sum(), on_size, 2 * on_own.sum()],
                [on_noise[~full].sum(), on_noise[full].sum(), on_loading],
            ]
        )
        away = (vector - self.centre) / self._spread
        value = 0.5 * ((self._values - trend) @ weights + log_determinant + away @ away)
        return float(value), away / self._spread - slope

    def _loadings(self, at: _Settings) -> Array:
        return np.where(self._full, at.size * at.link, 1.0)

    def _full_trend(self, points: Array) -> Array:
        inputs = self._space.model_inputs(points)  # one-hot rows all lie equally far out
        outward = ((inputs - 0.5) ** 2 - 1 / 12).sum(axis=1)
        dome = self._belief.dome * DOME_TRIALS**2 / max(self._full.sum(), DOME_TRIALS) ** 2
        return WORK_SLOPE * self._work.log_work(points) - dome * outward
