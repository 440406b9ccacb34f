"""Parts of a graph that subgraphs start from: communities and k-cores."""

import numba
import numpy as np

from runners.arrays import Array
from runners.graphs.graph import Graph

COMMUNITY_SWEEPS = 4


def communities(graph: Graph, rng: np.random.Generator) -> Array:
    """A community for each node, from a few sweeps of Louvain's first phase."""
    adjacency = graph.adjacency
    return _move_nodes(adjacency.indptr, adjacency.indices, rng.permutation(graph.nodes))


def core_numbers(graph: Graph) -> Array:
    """For each node, the largest k for which it is in the k-core."""
    degrees = graph.degrees.astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(np.bincount(degrees))])
    order = np.argsort(degrees, kind="stable")
    return _peel(graph.adjacency.indptr, graph.adjacency.indices, degrees, order, starts)


@numba.njit(cache=True, nogil=True)
def _move_nodes(indptr: Array, indices: Array, order: Array) -> Array:
    community = np.arange(len(order))
    volume = np.empty(len(order))
    for node in order:
        volume[node] = indptr[node + 1] - indptr[node]
    links = np.zeros(len(order), np.int32)
    for _ in range(COMMUNITY_SWEEPS):
        for node in order:
            neighbours = indices[indptr[node] : indptr[node + 1]]
            for other in neighbours:
                links[community[other]] += 1
            share = len(neighbours) / len(indices)
            best = community[node]
            volume[best] -= len(neighbours)
            best_gain = links[best] - share * volume[best]
            for other in neighbours:
                candidate = community[other]
                gain = links[candidate] - share * volume[candidate]
                if gain > best_gain:
                    best, best_gain = candidate, gain
            for other in neighbours:
                links[community[other]] = 0
            community[node] = best
            volume[best] += len(neighbours)
    return community


@numba.njit(cache=True, nogil=True)
def _peel(indptr: Array, indices: Array, degrees: Array, order: Array, starts: Array) -> Array:
    # Batagelj and Zaveršnik: `order` stays sorted by remaining degree, `starts` marks its buckets.
    position = np.empty_like(order)
    for index in range(len(order)):
        position[order[index]] = index
    for index in range(len(order)):
        node = order[index]
        for other in indices[indptr[node] : indptr[node + 1]]:
            if degrees[other] > degrees[node]:
                front = starts[degrees[other]]
                displaced = order[front]
                order[front], order[position[other]] = other, displaced
                position[displaced], position[other] = position[other], front
                starts[degrees[other]] += 1
                degrees[other] -= 1
    return degrees
