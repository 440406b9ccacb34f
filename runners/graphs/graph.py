"""An undirected graph, held as CSR arrays."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from runners.arrays import Array
from runners.errors import InputError


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are 0 … n−1. A graph hashes by identity, so it can key a weak cache.

    adjacency: symmetric, float32, int32 sorted indices, no loops; all ones when unweighted.
    features: n × f, float32.
    sides: in a two-sided graph, False for the nodes of the first side and True for the second.
    """

    adjacency: csr_array
    features: csr_array | None = None
    sides: Array | None = None

    def __post_init__(self) -> None:
        adjacency, (rows, columns) = self.adjacency, self.adjacency.shape
        if rows != columns or adjacency.diagonal().any() or not _symmetric(adjacency):
            raise InputError("A Graph's adjacency must be square and symmetric, without loops.")
        for name, part in (("features", self.features), ("sides", self.sides)):
            if part is not None and part.shape[0] != rows:
                raise InputError(f"{name} has {part.shape[0]:,} rows for {rows:,} nodes.")

    @property
    def nodes(self) -> int:
        return int(self.adjacency.shape[0])

    @property
    def edges(self) -> int:
        return int(self.adjacency.nnz) // 2

    @property
    def non_edges(self) -> int:
        """The pairs that could be an edge, and are none."""
        if self.sides is None:
            return self.nodes * (self.nodes - 1) // 2 - self.edges
        return int(self.sides.sum()) * int((~self.sides).sum()) - self.edges

    @property
    def degrees(self) -> Array:
        return np.diff(self.adjacency.indptr)

    @property
    def weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    def require_features(self, count: int | None = None) -> csr_array:
        """The features, for a model that was trained on `count` of them."""
        if self.features is None:
            raise InputError("The model needs node features: give dataset.features.")
        if count not in (None, found := self.features.shape[1]):
            raise InputError(
                f"The model was trained on {count:,} features, but this data has {found:,}."
            )
        return self.features

    def components(self) -> tuple[int, Array]:
        """Their number, and each node's."""
        # In a symmetric matrix the strong components are the components, and need no transpose.
        count, component = connected_components(self.adjacency, connection="strong")
        return int(count), component

    def edge_list(self) -> tuple[Array, Array]:
        """Each edge once, as E × 2 pairs (u < v) in sorted order, and the E weights."""
        rows = np.repeat(np.arange(self.nodes, dtype=np.int32), self.degrees)
        upper = rows < self.adjacency.indices
        pairs = np.column_stack([rows[upper], self.adjacency.indices[upper]])
        return pairs, self.adjacency.data[upper]

    def with_edges(self, pairs: Array, weights: Array | None = None) -> "Graph":
        """The same nodes, joined by other edges."""
        return replace(self, adjacency=symmetric_adjacency(self.nodes, pairs, weights))

    def subgraph(self, nodes: Array) -> "Graph":
        """The graph induced by `nodes`, renumbered in their order."""
        adjacency = self.adjacency[nodes][:, nodes]
        adjacency.sort_indices()
        return Graph(
            adjacency,
            None if self.features is None else self.features[nodes],
            None if self.sides is None else self.sides[nodes],
        )


def _symmetric(matrix: csr_array) -> bool:
    """Compares A·x with Aᵀ·x for one random x, which needs no copy of a large matrix."""
    probe = np.random.default_rng(0).uniform(1, 2, matrix.shape[0]).astype(np.float32)
    return np.allclose(matrix @ probe, probe @ matrix, rtol=1e-4, atol=0)


def symmetric_adjacency(nodes: int, pairs: Array, weights: Array | None = None) -> csr_array:
    """The adjacency matrix of E × 2 `pairs`, which are distinct as unordered pairs and no loops."""
    values = np.ones(len(pairs), np.float32) if weights is None else weights.astype(np.float32)
    ends = pairs.astype(np.int32, copy=False)
    half = csr_array((values, (ends[:, 0], ends[:, 1])), shape=(nodes, nodes))
    adjacency = (half + half.T).tocsr()
    adjacency.sort_indices()
    return adjacency


def pair_keys(first: Array, second: Array, nodes: int) -> Array:
    """A number for each unordered pair. Those of `Graph.edge_list` come out sorted."""
    keys = np.minimum(first, second).astype(np.int64)
    keys *= nodes
    keys += np.maximum(first, second)
    return keys


def unit_mean_adjacency(graph: Graph) -> csr_array:
    """Weights scaled to a mean of 1, so that cents and euros give the same embedding."""
    adjacency = graph.adjacency
    if not graph.weighted:
        return adjacency
    weights = (adjacency.data / (adjacency.data.mean(dtype=np.float64) or 1)).astype(np.float32)
    return csr_array((weights, adjacency.indices, adjacency.indptr), shape=adjacency.shape)


def damped_adjacency(graph: Graph) -> csr_array:
    """Weights as log2(1 + weight / median), so that a few heavy edges do not drown the rest."""
    adjacency = graph.adjacency
    if not graph.weighted:
        return adjacency
    weights = np.log1p(adjacency.data / np.median(adjacency.data.astype(np.float64))) / np.log(2)
    return csr_array((weights.astype("f"), adjacency.indices, adjacency.indptr), adjacency.shape)


def normalised(adjacency: csr_array, rows: float = 0.5, columns: float = 0.5) -> csr_array:
    """D^−rows · A · D^−columns, where D holds the row sums. (1, 0) takes the neighbours' mean."""
    strengths = adjacency.sum(axis=1)
    strengths = np.where(strengths > 0, strengths, 1)
    left, right = (diags_array(strengths ** np.float32(-power)) for power in (rows, columns))
    return csr_array(left @ adjacency @ right)


def neighbour_mean(graph: Graph) -> csr_array:
    """The matrix that gives each node the mean over its neighbours, by their damped weights."""
    return normalised(damped_adjacency(graph), 1, 0)
