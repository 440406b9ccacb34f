"""Gaussian process regression with Matérn-5/2 kernels and a length scale per hyperparameter.

    k(x, x') = signal · ∏ (1 + √5 r + 5r²/3) exp(−√5 r),    r² = Σ (x_j − x'_j)² / ℓ_j²

The product runs over factors, each a set of columns; usually there is one. Inputs are expected
to span about 0 to 1. Targets are standardised, and predictions come back in their units.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from runners.arrays import Array

ROOT_5 = np.sqrt(5.0)
LENGTH_BOUNDS = (0.03, 100.0)
SIGNAL_BOUNDS = (1e-3, 100.0)
NOISE_BOUNDS = (1e-6, 10.0)


@dataclass(frozen=True)
class Prior:
    """Log-normal priors: a median, and a standard deviation of the logarithm.

    A handful of trials cannot settle a likelihood alone. `signal` and `noise` are variances of
    the standardised targets. Infinite spreads give plain maximum likelihood.
    """

    length: float = 0.8
    length_spread: float = 1.25
    signal: float = 1.0
    signal_spread: float = 1.25
    noise: float = 0.02
    noise_spread: float = 2.0


WEAK_PRIOR = Prior()


class GaussianProcess:
    """Fitted on construction, by marginal likelihood times the prior.

    inputs: n × columns. targets: n.
    owners: for each column, which length scale it uses (default: its own).
    factors: for each length scale, which factor of the kernel it is in (default: the first).

    `lengths`, `signal`, `noise` and `log_likelihood` refer to the targets less `offset` and
    divided by `scale`.
    """

    def __init__(
        self,
        inputs: Array,
        targets: Array,
        owners: Array | None = None,
        factors: Array | None = None,
        prior: Prior = WEAK_PRIOR,
    ) -> None:
        self.inputs = inputs
        self.owners = np.arange(inputs.shape[1]) if owners is None else owners
        count = int(self.owners.max(initial=-1)) + 1
        self.factors = np.zeros(count, int) if factors is None else factors
        self.offset = float(targets.mean())
        self.scale = float(targets.std()) if np.ptp(targets) > 0 else 1.0
        self.targets = (targets - self.offset) / self.scale
        gaps = (inputs[:, None] - inputs[None]).reshape(len(inputs) ** 2, -1) ** 2
        self._gaps = gaps @ np.eye(count)[self.owners]
        self._members = np.eye(self.factors.max(initial=0) + 1)[self.factors]

        logs = self._most_probable(prior)
        self.lengths = np.exp(logs[:-2])
        self.signal, self.noise = np.exp(logs[-2:])
        self.log_likelihood = self.likelihood_and_slope(logs)[0]
        self._inverse = invert(self._with_noise(self.kernel(inputs, inputs), self.noise))[0]
        self._weights = self._inverse @ self.targets

    def kernel(self, left: Array, right: Array) -> Array:
        """The prior covariance of the standardised function between two sets of rows."""
        covariance = np.full((len(left), len(right)), self.signal)
        for members in self._members.T:
            stretch = (members / self.lengths)[self.owners]
            covariance *= matern(squared_distances(left * stretch, right * stretch))
        return covariance

    def mean(self, inputs: Array) -> Array:
        return self.offset + self.scale * (self.kernel(inputs, self.inputs) @ self._weights)

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of the noise-free function at each row."""
        cross = self.kernel(inputs, self.inputs)
        variance = self.signal - np.einsum("ij,ij->i", cross @ self._inverse, cross)
        mean = self.offset + self.scale * (cross @ self._weights)
        return mean, self.scale * np.sqrt(np.maximum(variance, 1e-12))

    def likelihood_and_slope(self, logs: Array) -> tuple[float, Array]:
        """The log marginal likelihood and its gradient, at log(lengths…, signal, noise)."""
        size = len(self.targets)
        curvature, (signal, noise) = np.exp(-2 * logs[:-2]), np.exp(logs[-2:])
        squared = self._gaps @ (self._members * curvature[:, None])
        covariance = signal * matern(squared).prod(axis=1).reshape(size, size)
        inverse, log_determinant = invert(self._with_noise(covariance, noise))
        weights = inverse @ self.targets
        gradient = 0.5 * (np.outer(weights, weights) - inverse)
        weighted = (gradient * covariance).reshape(-1, 1)
        by_factor = self._gaps.T @ (weighted * matern_log_slope(squared))
        by_length = (by_factor * self._members).sum(axis=1) * curvature
        value = -0.5 * (self.targets @ weights + log_determinant + size * np.log(2 * np.pi))
        return float(value), np.append(by_length, [weighted.sum(), noise * gradient.trace()])

    def _with_noise(self, covariance: Array, noise: float) -> Array:
        noisy = covariance.copy()
        noisy.flat[:: len(noisy) + 1] += noise
        return noisy

    def _most_probable(self, prior: Prior) -> Array:
        count = len(self.factors)
        centre = np.log([prior.length] * count + [prior.signal, prior.noise])
        spread = np.array([prior.length_spread] * count + [prior.signal_spread, prior.noise_spread])

        def loss(logs: Array) -> tuple[float, Array]:
            value, slope = self.likelihood_and_slope(logs)
            away = (logs - centre) / spread
            return 0.5 * away @ away - value, away / spread - slope

        bounds = np.log([LENGTH_BOUNDS] * count + [SIGNAL_BOUNDS, NOISE_BOUNDS])
        options = {"maxiter": 60, "ftol": 1e-6}
        return minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def squared_distances(left: Array, right: Array) -> Array:
    squares = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1)
    return np.maximum(squares - 2 * left @ right.T, 0)


def matern(squared: Array) -> Array:
    reach = ROOT_5 * np.sqrt(squared)
    return (1 + reach + 5 / 3 * squared) * np.exp(-reach)


def matern_log_slope(squared: Array) -> Array:
    """d log k / d log ℓ_j, divided by (x_j − x'_j)² / ℓ_j²."""
    reach = ROOT_5 * np.sqrt(squared)
    return 5 / 3 * (1 + reach) / (1 + reach + 5 / 3 * squared)


def invert(covariance: Array) -> tuple[Array, float]:
    """The inverse and the log determinant. Bare LAPACK: SciPy's checks cost more than the work."""
    lower, failure = lapack.dpotrf(covariance, lower=True)
    if failure:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    inverse_lower = lapack.dtrtri(lower, lower=True)[0]
    return inverse_lower.T @ inverse_lower, 2 * float(np.log(lower.diagonal()).sum())
