"""One-vs-rest logistic regression, all classes in one L-BFGS.

The objective is scikit-learn's: the summed log loss plus |w|²/2, with free intercepts.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from runners.arrays import Array

CERTAIN = 30.0  # the logit of a class that every training row has, or minus it if none has


def embedding_logits(vectors: Array, rows: Array, labels: Array) -> Array:
    """Logits for all `vectors`, from a fit on `vectors[rows]` and their boolean `labels`.

    The vectors are centred and divided by one number. Scaling each column would cancel the
    weights that AROPE gives them.
    """
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    centred /= np.sqrt(np.mean(centred**2)) or 1.0
    # A rotation leaves the objective as it is, and makes the curvature nearly diagonal.
    curvature, rotation = np.linalg.eigh(centred[rows].T @ centred[rows])
    inputs = (centred @ rotation).astype(np.float32)
    weights, intercepts = _fit(inputs[rows], labels, np.maximum(curvature, 0))
    return inputs @ weights + intercepts


def feature_logits(features: csr_array, rows: Array, labels: Array, norm: float) -> Array:
    """The same for sparse features, scaled so that a typical row has length `norm`."""
    typical = np.sqrt(np.square(features.data).sum() / features.shape[0]) or 1.0
    inputs = features * np.float32(norm / typical)
    weights, intercepts = _fit(inputs[rows], labels, inputs[rows].power(2).sum(axis=0))
    return inputs @ weights + intercepts


def _fit(inputs: Array | csr_array, labels: Array, curvature: Array) -> tuple[Array, Array]:
    shares = labels.mean(axis=0)
    weights = np.zeros((inputs.shape[1], len(shares)), np.float32)
    intercepts = np.where(shares == 1, CERTAIN, -CERTAIN).astype(np.float32)
    varied = (shares > 0) & (shares < 1)
    if varied.any():
        solution = _minimise(inputs, labels[:, varied], curvature)
        weights[:, varied], intercepts[varied] = solution[:-1], solution[-1]
    return weights, intercepts


def _minimise(inputs: Array | csr_array, labels: Array, curvature: Array) -> Array:
    """Weights with the intercepts as their last row."""
    shares = labels.mean(axis=0)
    signs = np.where(labels, np.float32(-1), np.float32(1))
    # L-BFGS works on variables scaled by the curvature at the start, and needs few steps.
    scales = 1 / np.sqrt(np.outer(np.append(curvature, len(labels)), shares * (1 - shares)) + 1)
    start = np.zeros(scales.shape)
    start[-1] = np.log(shares / (1 - shares))

    def objective(scaled: Array) -> tuple[float, Array]:
        solution = scaled.reshape(scales.shape) * scales
        weights = solution[:-1]
        errors = inputs @ weights.astype(np.float32)
        errors += solution[-1].astype(np.float32)
        errors *= signs
        softplus = np.log(1 + np.exp(-np.minimum(np.abs(errors), CERTAIN)))
        softplus += np.maximum(errors, 0)
        residuals = signs * (1 - np.exp(-softplus))
        gradient = np.vstack([inputs.T @ residuals + weights, residuals.sum(axis=0)])
        loss = softplus.sum(dtype=np.float64) + (weights**2).sum() / 2
        return float(loss), (gradient * scales).ravel()

    options = {"maxiter": 300, "ftol": 1e-6, "gtol": 1e-3}
    best = minimize(
        objective, (start / scales).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return best.x.reshape(scales.shape) * scales
