"""Scores for pairs of nodes: from embeddings, and from the graph alone."""

import numba
import numpy as np

from runners.algos.base import Embedding
from runners.arrays import Array
from runners.graphs.graph import Graph


def link_scores(embedding: Embedding, decoder: str, pairs: Array) -> Array:
    """`dot` is the inner product of the vectors; `context` is (U[u]·V[v] + V[u]·U[v]) / 2."""
    vectors, context = _matrices(embedding, decoder)
    if context is None:
        return _pair_scores(vectors, vectors, pairs)
    return (_pair_scores(vectors, context, pairs) + _pair_scores(context, vectors, pairs)) / 2


def score_factors(embedding: Embedding, decoder: str) -> tuple[Array, Array]:
    """Matrices L and R for which that score of the pair (u, v) is L[u]·R[v]."""
    vectors, context = _matrices(embedding, decoder)
    if context is None:
        return vectors, vectors
    left = np.hstack([vectors, context])
    left /= 2
    return left, np.hstack([context, vectors])


def _matrices(embedding: Embedding, decoder: str) -> tuple[Array, Array | None]:
    vectors = np.ascontiguousarray(embedding.vectors, np.float32)
    if decoder == "dot" or embedding.context is None:
        return vectors, None
    return vectors, np.ascontiguousarray(embedding.context, np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def inner(left: Array, right: Array) -> float:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return float(total)


@numba.njit(cache=True, nogil=True)
def _pair_scores(left: Array, right: Array, pairs: Array) -> Array:
    scores = np.empty(len(pairs))
    for row in range(len(pairs)):
        scores[row] = inner(left[pairs[row, 0]], right[pairs[row, 1]])
    return scores


def degree_product(graph: Graph, pairs: Array) -> Array:
    return graph.degrees[pairs].astype(np.float64).prod(axis=1)


def adamic_adar(graph: Graph, pairs: Array) -> Array:
    """The sum of 1 / log(degree) over the common neighbours."""
    return _adamic_adar(graph.adjacency.indptr, graph.adjacency.indices, pairs)


@numba.njit(cache=True, nogil=True)
def _adamic_adar(indptr: Array, indices: Array, pairs: Array) -> Array:
    scores = np.zeros(len(pairs))
    for row in range(len(pairs)):
        few = indices[indptr[pairs[row, 0]] : indptr[pairs[row, 0] + 1]]
        many = indices[indptr[pairs[row, 1]] : indptr[pairs[row, 1] + 1]]
        if len(few) > len(many):
            few, many = many, few
        for node in few:
            if has_node(many, node):
                scores[row] += 1 / np.log(indptr[node + 1] - indptr[node])
    return scores


@numba.njit(cache=True, nogil=True)
def has_node(sorted_nodes: Array, node: int) -> bool:
    low, high = 0, len(sorted_nodes)
    while low < high:
        middle = (low + high) // 2
        if sorted_nodes[middle] < node:
            low = middle + 1
        else:
            high = middle
    return bool(low < len(sorted_nodes) and sorted_nodes[low] == node)
