"""The latent variables of the model in `surface`, their priors, and sampling their posterior.

Each is a transform of a standard normal number. Scores are in units of their own spread.
"""

from collections.abc import Callable

import numpy as np

from runners.arrays import Array
from runners.explain.basis import Basis

SHARED, FOR_EACH = 8, 4  # latents in all, and for each hyperparameter
JITTER = 1e-6
TEMPERATURES = np.geomspace(0.003, 1, 50)
POWERS = np.concatenate([TEMPERATURES, np.ones(30)])
MOVED = 4  # coordinates that one proposal changes, on average


class Latents:
    """What rows of `states` stand for.

    of_h, of_g: for each band of terms, the factor on the basis's spectrum.
    a: the factor on h on the full graph.
    shared, own: the factors on h and on g on a subgraph, b·ρ and b·√(1 − ρ²).
    """

    def __init__(self, states: Array, basis: Basis) -> None:
        interactions, roughness, size, ratio, transfer, error, residual, subgraph_residual = (
            states.T[:SHARED, :, None]
        )
        relevance, change, interaction, curvature = np.split(states[:, SHARED:], FOR_EACH, axis=1)

        # Interactions are weaker than main effects, and some hyperparameters interact more than
        # others.
        order = basis.members.sum(axis=1)
        log_shape = (np.log(0.15) + interactions) * (order - 1)
        log_shape += 1.3 * (order > 1) * (interaction @ basis.members.T)
        # How far the curves bend differs by study, and by hyperparameter.
        log_shape += basis.roughness * (roughness - 0.5 + curvature @ basis.members.T / order)
        self.of_h = _band_variances(relevance, log_shape, basis)
        self.of_g = _band_variances(0.8 * relevance + 0.6 * change, log_shape, basis)

        self.a = _log_normal(0.6, 1.5, size)
        b = self.a * _log_normal(1.0, 0.7, ratio)
        rho = np.tanh(1.2 + 0.9 * transfer)  # median 0.83; below 0 one time in eleven
        self.shared, self.own = b * rho, b * np.sqrt(1 - rho**2)

        # Trials share their validation data, so they tend to differ by less than its error.
        self._error_factor = _log_normal(0.7, 0.7, error)
        self._residual = self.a * _log_normal(0.05, 1.0, residual)
        self._subgraph_residual = b * _log_normal(0.15, 1.0, subgraph_residual)

    @staticmethod
    def count(basis: Basis) -> int:
        return SHARED + FOR_EACH * len(basis.axes)

    def noise(self, on_full: Array, errors: Array) -> Array:
        """States × trials: variances, from sampling and from what the terms cannot follow."""
        unexplained = np.where(on_full, self._residual, self._subgraph_residual)
        return (self._error_factor * errors) ** 2 + unexplained**2 + JITTER


def _log_normal(median: float, spread: float, normal: Array) -> Array:
    return median * np.exp(spread * normal)


def _band_variances(relevance: Array, log_shape: Array, basis: Basis) -> Array:
    """Relevances differ severalfold, and about one hyperparameter in five has next to none."""
    log_relevance = 1.2 * relevance + 5 * np.minimum(relevance + 0.8, 0)
    relative = log_relevance - log_relevance.max(axis=1, keepdims=True)
    variances = np.exp(relative @ basis.members.T + log_shape)
    return variances / (variances @ np.bincount(basis.band_of, basis.spectrum))[:, None]


def sample_posterior(
    log_likelihood: Callable[[Array], Array], size: int, particles: int, rng: np.random.Generator
) -> Array:
    """Particles × size. The likelihood, which takes all particles at once, is phased in."""
    states = rng.standard_normal((particles, size))
    fits = log_likelihood(states)
    for gain, power in zip(np.diff(POWERS, prepend=0), POWERS, strict=True):
        survivors = _resample(gain * fits, rng)
        states, fits = states[survivors], fits[survivors]
        moved = rng.random(states.shape) < MOVED / size
        steps = rng.standard_normal(states.shape) * (states.std(axis=0) + 0.02)
        proposals = states + moved * steps
        new_fits = log_likelihood(proposals)
        odds = power * (new_fits - fits) - 0.5 * (proposals**2 - states**2).sum(axis=1)
        accepted = odds > -rng.exponential(size=particles)
        states[accepted], fits[accepted] = proposals[accepted], new_fits[accepted]
    return states


def _resample(log_weights: Array, rng: np.random.Generator) -> Array:
    """Systematic resampling, which keeps every particle where the weights are equal."""
    totals = np.exp(log_weights - log_weights.max()).cumsum()
    marks = (np.arange(len(totals)) + rng.random()) / len(totals)
    return np.searchsorted(totals / totals[-1], marks)
