"""The full graph's score as a function of the hyperparameters: draws from its posterior.

    full graph:   mean + a·h(x) + noise
    a subgraph:   its own mean + b·(ρ·h(x) + √(1 − ρ²)·g(x)) + noise

h and g are sums of the terms of a `Basis` with normal coefficients, and have variance 1 a priori.
Subgraph trials so tell of h only as far as ρ allows, and ρ is learned with all else. A few dozen
trials settle none of these unknowns, so they are sampled, not optimised, to keep intervals honest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from runners.arrays import Array
from runners.explain.annealing import sample_posterior
from runners.explain.basis import Basis
from runners.explain.evidence import Evidence

PARTICLES = 128
DRAWS = 16  # functions for each particle
MOST_FOR_SAMPLING, MOST_FOR_DRAWS = 60, 400
MEAN_VARIANCE = 100.0  # in effect a flat prior on each graph's mean
JITTER = 1e-6
SHARED_UNKNOWNS = 7
P = dict(
    rel=2.0,
    own=1.5,
    tau=0.25,
    taus=1.0,
    amp=1.5,
    ratio=0.7,
    rho=1.2,
    rhos=0.9,
    c=0.7,
    cs=0.7,
    mf=0.05,
    ms=0.15,
)


@dataclass(frozen=True)
class Surface:
    """A row for each function drawn: its mean over the space, and its coefficients.

    noise: the standard deviation of a full-graph score around it.
    """

    basis: Basis
    means: Array
    coefficients: Array
    noise: Array

    @property
    def spread(self) -> Array:
        """Each function's standard deviation over the space."""
        return np.linalg.norm(self.coefficients, axis=1)


class Unknowns:
    """What rows of standard normal `states` stand for. Scores are in units of their spread.

    of_h, of_g: the prior variance of each group of terms.
    """

    def __init__(self, states: Array, basis: Basis) -> None:
        mixing, size, ratio, transfer, error, misfit, stray = states.T[:SHARED_UNKNOWNS, :, None]
        relevance, change = np.split(states[:, SHARED_UNKNOWNS:], 2, axis=1)
        interaction = np.log(P["tau"]) + P["taus"] * mixing
        self.of_h = _group_variances(P["rel"] * relevance, interaction, basis)
        self.of_g = _group_variances(P["rel"] * relevance + P["own"] * change, interaction, basis)
        self.a = np.exp(P["amp"] * size - 0.5)
        self.b = self.a * np.exp(P["ratio"] * ratio)
        self.rho = np.tanh(P["rho"] + P["rhos"] * transfer)
        # Trials share their validation data, so they tend to differ by less than its error.
        self._error_factor = P["c"] * np.exp(P["cs"] * error)
        self._misfit = P["mf"] * self.a * np.exp(misfit)
        self._stray = P["ms"] * self.b * np.exp(stray)

    def loadings(self, on_full: Array) -> tuple[Array, Array]:
        """Particles × trials: the factors on h and on g."""
        own = self.b * np.sqrt(1 - self.rho**2)
        return np.where(on_full, self.a, self.b * self.rho), np.where(on_full, 0, own)

    def noise(self, on_full: Array, errors: Array) -> Array:
        """Particles × trials: variances."""
        unexplained = np.where(on_full, self._misfit, self._stray)
        return (self._error_factor * errors) ** 2 + unexplained**2 + JITTER


def fit_surface(basis: Basis, evidence: Evidence, rng: np.random.Generator) -> Surface:
    full = evidence[evidence.on_full]
    error = np.median(full.errors)
    unit = max(evidence.centred.std(), error)
    likelihood = _Likelihood(basis, evidence.thinned(MOST_FOR_SAMPLING), unit)
    states = sample_posterior(likelihood, SHARED_UNKNOWNS + 2 * len(basis.axes), PARTICLES, rng)

    used = evidence.thinned(MOST_FOR_DRAWS)
    states = states[:: max(1, len(used) // MOST_FOR_SAMPLING)]
    terms = basis(used.points)
    draws = PARTICLES * DRAWS // len(states)
    coefficients = unit * np.vstack(
        [
            _draw(Unknowns(state[None], basis), basis, terms, used, unit, draws, rng)
            for state in states
        ]
    )
    variances = Unknowns(states, basis).noise(np.array([True]), error / unit)
    noise = unit * np.sqrt(variances).repeat(draws)
    means = full.scores.mean() - coefficients @ basis(full.points).mean(axis=0)
    return Surface(basis, means + rng.normal(0, noise / np.sqrt(len(full))), coefficients, noise)


class _Likelihood:
    """The log marginal likelihood of many states at once."""

    def __init__(self, basis: Basis, evidence: Evidence, unit: float) -> None:
        self._basis, self._on_full, self._errors = basis, evidence.on_full, evidence.errors / unit
        # The scores go in a last row and column, so that one Cholesky factor also solves for them.
        terms = basis(evidence.points) * np.sqrt(basis.spectrum)
        blocks = [terms[:, basis.group_of == group] for group in range(len(basis.members))]
        self._grams = np.array([(block @ block.T).ravel() for block in blocks])
        self._fixed = np.pad(MEAN_VARIANCE * evidence.same_graph, (0, 1), constant_values=1e12)
        self._fixed[-1, :-1] = self._fixed[:-1, -1] = evidence.centred / unit

    def __call__(self, states: Array) -> Array:
        unknowns, size = Unknowns(states, self._basis), len(self._errors)
        bordered = np.tile(self._fixed, (len(states), 1, 1))
        covariance = bordered[:, :-1, :-1]
        parts = zip((unknowns.of_h, unknowns.of_g), unknowns.loadings(self._on_full), strict=True)
        for variances, loadings in parts:
            kernel = (variances @ self._grams).reshape(-1, size, size)
            kernel *= loadings[:, :, None]
            kernel *= loadings[:, None]
            covariance += kernel
        covariance[:, range(size), range(size)] += unknowns.noise(self._on_full, self._errors)
        lower = np.linalg.cholesky(bordered)
        log_roots = np.log(lower.diagonal(axis1=1, axis2=2)[:, :-1])
        return -0.5 * (lower[:, -1, :-1] ** 2).sum(axis=1) - log_roots.sum(axis=1)


def _draw(
    unknowns: Unknowns,
    basis: Basis,
    terms: Array,
    evidence: Evidence,
    unit: float,
    draws: int,
    rng: np.random.Generator,
) -> Array:
    """Draws × terms: coefficients of a·h. Prior draws are corrected toward the scores."""
    h_sizes, g_sizes = (
        np.sqrt(variances[0, basis.group_of] * basis.spectrum)
        for variances in (unknowns.of_h, unknowns.of_g)
    )
    on_h, on_g = unknowns.loadings(evidence.on_full)
    means = np.sqrt(MEAN_VARIANCE) * (evidence.graphs[:, None] == np.unique(evidence.graphs))
    design = np.hstack([on_h.T * terms * h_sizes, on_g.T * terms * g_sizes, means])
    noise = unknowns.noise(evidence.on_full, evidence.errors / unit)[0]
    prior = rng.standard_normal((draws, design.shape[1]))
    imagined = prior @ design.T + np.sqrt(noise) * rng.standard_normal((draws, len(noise)))
    surprise = evidence.centred / unit - imagined
    weights = solve(design @ design.T + np.diag(noise), surprise.T, assume_a="pos")
    return (prior + weights.T @ design)[:, : len(h_sizes)] * h_sizes * unknowns.a


def _group_variances(log_relevance: Array, log_interaction: Array, basis: Basis) -> Array:
    """Hyperparameters interact only as far as each is relevant."""
    relative = log_relevance - log_relevance.max(axis=1, keepdims=True)
    variances = np.exp(relative @ basis.members.T + log_interaction * (basis.members.sum(1) - 1))
    return variances / variances.sum(axis=1, keepdims=True)
