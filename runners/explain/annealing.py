"""Posterior samples by sequential Monte Carlo, for a standard normal prior."""

from collections.abc import Callable

import numpy as np

from runners.arrays import Array

HEATING = np.geomspace(0.003, 1, 50)
POWERS = np.concatenate([HEATING, np.ones(30)])
MOVED = 4  # coordinates that one proposal changes, on average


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
