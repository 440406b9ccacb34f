"""Embeddings from one randomised SVD of a sparse matrix: ProNE, and a low-rank adjacency."""

import numpy as np
from scipy.linalg import lu, qr, svd
from scipy.sparse import csr_array, eye_array
from scipy.special import iv

from runners.algos.base import Embedding, NodeAlgorithm, NodeData, require_between, require_whole
from runners.arrays import Array, Params, random_stream, unit_rows
from runners.graphs.graph import damped, normalised

NOISE_POWER = 0.75
CHEBYSHEV_TERMS = 10
SPARE_COLUMNS, POWER_STEPS = 10, 5


class _Factorisation(NodeAlgorithm):
    signals = ("place",)
    uses_labels = False
    positional = unsupervised = True
    method_version = 2

    def check(self, params: Params) -> None:
        require_whole(params, "dimension")
        require_between(params, "dimension", 1, 10_000)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        return 0.05 + (2e-5 * nodes + 1.5e-6 * edges) * params["dimension"] / 128


class ProNE(_Factorisation):
    """Zhang et al. (IJCAI 2019): factorise the edges' log odds, then filter the vectors.

    The filter is a Gaussian over the Laplacian's eigenvalues, at `mu` and of sharpness `theta`.
    """

    tasks = ("classification",)
    needs_symmetry = True

    def check(self, params: Params) -> None:
        super().check(params)
        require_between(params, "mu", 0, 2)
        require_between(params, "theta", 1e-6, 10)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        adjacency = damped(data.graph.adjacency)
        odds = normalised(adjacency, 1, 0)
        noise = odds.sum(axis=0) ** NOISE_POWER
        odds.data = np.log(odds.data * noise.sum() / noise[odds.indices])
        left, values, _ = truncated_svd(odds, params["dimension"], seed)
        vectors = _filtered(adjacency, unit_rows(left * np.sqrt(values)), params)
        # The filter leaves the columns correlated, and a last SVD parts them again.
        squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        scales = np.maximum(squares, 1e-6 * squares.max() + 1e-30) ** -0.25
        vectors = unit_rows(vectors @ (axes * scales)[:, ::-1].astype(np.float32))
        return Embedding(vectors * (data.graph.degrees > 0)[:, None])


def _filtered(adjacency: csr_array, vectors: Array, params: Params) -> Array:
    """(A + I)(I − g(L)) · vectors, with g by its Chebyshev series."""
    looped = adjacency + eye_array(adjacency.shape[0], dtype=np.float32)
    shifted = (1 - params["mu"]) * eye_array(len(vectors), dtype="f") - normalised(looped, 1, 0)

    def step(matrix: Array) -> Array:
        return shifted @ (shifted @ matrix) / 2 - matrix

    weights = 2 * (-1) ** np.arange(CHEBYSHEV_TERMS) * iv(range(CHEBYSHEV_TERMS), params["theta"])
    before, current = vectors, step(vectors)
    total = float(weights[0]) / 2 * before + float(weights[1]) * current
    for weight in weights[2:].tolist():
        before, current = current, 2 * step(current) - before
        total += weight * current
    return looped @ (vectors - total)


class LowRank(_Factorisation):
    """The truncated SVD of D^−power · A · D^−power. A link scores as in the restored A.

    In a directed graph A holds the arcs, and the two D their out- and in-degrees.
    """

    tasks = ("link_prediction",)

    def check(self, params: Params) -> None:
        super().check(params)
        require_between(params, "power", 0, 2)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        adjacency, power = damped(data.graph.outgoing), params["power"]
        matrix = normalised(adjacency, power, power)
        left, values, right = truncated_svd(matrix, params["dimension"], seed)
        sums = (adjacency.sum(axis=axis) ** np.float32(power) for axis in (1, 0))
        sources, targets = (np.outer(each, np.sqrt(values)) for each in sums)
        return Embedding(left * sources, context=right * targets)


def truncated_svd(matrix: csr_array, rank: int, seed: int) -> tuple[Array, Array, Array]:
    """U, the singular values and V, with columns of zeros beyond the matrix's size.

    By subspace iteration (Halko et al., SIAM Review 2011). scikit-learn's takes longer to import
    than this takes to run.
    """
    shape = matrix.shape[1], rank + SPARE_COLUMNS
    basis = matrix @ random_stream(seed, "svd").standard_normal(shape, np.float32)
    for _ in range(POWER_STEPS):
        basis = matrix @ (matrix.T @ lu(basis, permute_l=True)[0])
    basis = qr(basis, mode="economic")[0]
    left, values, right = svd((matrix.T @ basis).T, full_matrices=False)
    values, margin = values[:rank], (0, max(rank - len(values), 0))
    left, right = (np.pad(each[:, :rank], ((0, 0), margin)) for each in (basis @ left, right.T))
    return left, np.pad(values, margin), right
