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
    known = inputs[rows]
    curvature = known.power(2).sum(axis=0) - len(rows) * known.mean(axis=0) ** 2
    weights, intercepts = _fit(known, labels, np.maximum(curvature, 0))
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
    shares, means = labels.mean(axis=0), inputs.mean(axis=0)
    # Nodes run along the last axis, where numpy's loops and thin products are fastest.
    columns = inputs.T.copy() if isinstance(inputs, np.ndarray) else inputs.T
    signs = np.where(labels.T, np.float32(-1), np.float32(1)).copy()
    # L-BFGS works as if on centred inputs, with variables scaled by the curvature at the start.
    scales = 1 / np.sqrt(np.outer(shares * (1 - shares), np.append(curvature, len(labels))) + 1)
    start = np.zeros(scales.shape)
    start[:, -1] = np.log(shares / (1 - shares))

    def unscaled(variables: Array) -> tuple[Array, Array]:
        solution = variables.reshape(scales.shape) * scales
        return solution[:, :-1], solution[:, -1] - solution[:, :-1] @ means

    def objective(variables: Array) -> tuple[float, Array]:
        weights, intercepts = unscaled(variables)
        errors = np.ascontiguousarray(weights.astype(np.float32) @ columns)
        errors += intercepts.astype(np.float32)[:, None]
        errors *= signs
        softplus = np.log(1 + np.exp(-np.minimum(np.abs(errors), CERTAIN)))
        softplus += np.maximum(errors, 0)
        residuals = signs * (1 - np.exp(-softplus))
        totals = residuals.sum(axis=1)
        slopes = residuals @ inputs - np.outer(totals, means) + weights
        loss = softplus.sum(dtype=np.float64) + (weights**2).sum() / 2
        return float(loss), (np.column_stack([slopes, totals]) * scales).ravel()

    options = {"maxiter": 300, "ftol": 1e-6, "gtol": 1e-3}
    first = (start / scales).ravel()
    best = minimize(objective, first, jac=True, method="L-BFGS-B", options=options)
    return np.column_stack(unscaled(best.x)).T
