"""Choose the nodes of the subgraphs on which cheap trials run."""

from collections.abc import Sequence
from functools import cached_property

import numba
import numpy as np

from runners.arrays import Array, random_stream
from runners.graphs.graph import Graph
from runners.graphs.profile import SubgraphRequest

MIN_NODES = 200
# Fractions are taken of this many nodes at most, so that a 20 % subgraph never passes 4,000.
MAX_BASE = 20_000
# If the smallest subgraph is more than this share of the graph, cheap trials save nothing.
MAX_FLOOR_SHARE = 0.2
WALKERS = 5
PATIENCE = 100  # steps without a new node, after which a walker restarts elsewhere
COMMUNITY_SWEEPS = 4


class Sampler:
    """`labelled` and `classes` pair nodes with their training labels, one entry for each label."""

    def __init__(
        self, graph: Graph, seed: int, labelled: Array | None = None, classes: Array | None = None
    ) -> None:
        self.graph, self.seed = graph, seed
        self.labelled, self.classes = labelled, classes
        self.connected = np.flatnonzero(graph.degrees)

    def sample(self, requests: Sequence[SubgraphRequest]) -> list[Array | None]:
        """Sorted nodes for each request, or None for all if the graph is too small."""
        if MAX_FLOOR_SHARE * len(self.connected) < MIN_NODES:
            return [None] * len(requests)
        return [np.sort(self._nodes(request, index)) for index, request in enumerate(requests)]

    def _nodes(self, request: SubgraphRequest, index: int) -> Array:
        size = round(request.fraction * min(self.graph.nodes, MAX_BASE))
        size = min(max(size, MIN_NODES), len(self.connected))
        if request.kind == "core":
            return self._innermost_first[:size]
        rng = random_stream(self.seed, "subgraph walks", index)
        starts = rng.choice(self._region(index), WALKERS)
        adjacency = self.graph.adjacency
        restarts = rng.permutation(self.connected)
        return _walk(
            adjacency.indptr, adjacency.indices, starts, restarts, size, rng.integers(2**31)
        )

    def _region(self, index: int) -> Array:
        """The nodes of the largest region for the first subgraph, and so on down."""
        nodes, regions = self._regions
        names, sizes = np.unique(regions, return_counts=True)
        by_size = names[np.argsort(-sizes, kind="stable")]
        return nodes[regions == by_size[index % len(by_size)]]

    @cached_property
    def _regions(self) -> tuple[Array, Array]:
        if self.labelled is not None and self.classes is not None:
            usable = self.graph.degrees[self.labelled] > 0
            if usable.any():
                return self.labelled[usable], self.classes[usable]
        found = communities(self.graph, random_stream(self.seed, "communities"))
        return self.connected, found[self.connected]

    @cached_property
    def _innermost_first(self) -> Array:
        return np.lexsort((-self.graph.degrees, -core_numbers(self.graph)))


@numba.njit(cache=True, nogil=True)
def _walk(
    indptr: Array, indices: Array, walkers: Array, restarts: Array, size: int, seed: int
) -> Array:
    np.random.seed(seed)
    seen = np.zeros(len(indptr) - 1, np.bool_)
    nodes = np.empty(size, np.int64)
    idle = np.zeros(len(walkers), np.int64)
    found = step = restart = 0
    while found < size:
        walker = step % len(walkers)
        node = walkers[walker]
        idle[walker] += 1
        if not seen[node]:
            seen[node], nodes[found], idle[walker] = True, node, 0
            found += 1
        if idle[walker] > PATIENCE:
            while seen[restarts[restart]]:
                restart += 1
            walkers[walker] = restarts[restart]
        else:
            walkers[walker] = indices[np.random.randint(indptr[node], indptr[node + 1])]
        step += 1
    return nodes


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
