"""What tuners know of a graph: e-AutoGR's six statistics, and AutoNE's NetLSD signature."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ive

from runners.arrays import Array, random_stream
from runners.graphs.graph import Graph
from runners.graphs.graph_set import GraphSet
from runners.graphs.structure import edge_triangles

SIGNATURE_GRAPHS = 200
TIMES = np.logspace(-2, 2, 10)
EXACT_NODES = 400
CHEBYSHEV_STEPS = 26  # two moments a step; the terms left out are below 1e-6 at t = 100


class GraphProfile:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.nodes = graph.nodes
        self.edges = graph.edges

    @cached_property
    def statistics(self) -> Array:
        return graph_statistics(self._graph)

    @cached_property
    def signature(self) -> Array:
        return heat_signature(self._graph)


class CollectionProfile:
    def __init__(self, graphs: GraphSet) -> None:
        self._graphs = graphs
        self.nodes = graphs.nodes
        self.edges = graphs.edges

    @cached_property
    def statistics(self) -> Array:
        """The mean of each graph's six features, then the number of graphs."""
        singles = map(self._graphs.take, np.arange(len(self._graphs))[:, None])
        features = [graph_statistics(single.union()) for single in singles]
        return np.append(np.mean(features, axis=0), len(self._graphs))

    @cached_property
    def signature(self) -> Array:
        """The heat trace of a union is the sum of its parts', so a sample of them estimates it."""
        sample = random_stream(0, "signature").permutation(len(self._graphs))[:SIGNATURE_GRAPHS]
        return np.append(heat_signature(self._graphs.take(sample).union())[:-1], self.nodes)


def graph_statistics(graph: Graph) -> Array:
    """Nodes, edges, triangles, global clustering, largest degree and components."""
    degrees = graph.degrees.astype(np.float64)
    triangles = edge_triangles(graph).sum(dtype=np.int64) // 6
    triplets = (degrees * (degrees - 1)).sum() / 2
    clustering = 3 * triangles / triplets if triplets else 0.0
    components, _ = graph.components()
    return np.array([graph.nodes, graph.edges, triangles, clustering, degrees.max(), components])


def heat_signature(graph: Graph) -> Array:
    """tr exp(−tL) / nodes at each of `TIMES`, then the number of nodes."""
    adjacency = graph.adjacency
    strengths = adjacency.sum(axis=1)
    scale = diags_array(1 / np.sqrt(np.where(strengths > 0, strengths, 1)))
    normalised = (scale @ adjacency @ scale).tocsr()
    if graph.nodes <= EXACT_NODES:
        laplacian = np.diag(strengths > 0) - normalised.toarray().astype(np.float64)
        trace = np.exp(-np.outer(TIMES, np.linalg.eigvalsh(laplacian))).sum(axis=1)
    else:
        trace = _estimate_trace(normalised, strengths)
    return np.append(trace / graph.nodes, graph.nodes)


def _estimate_trace(normalised: csr_array, strengths: Array) -> Array:
    """Hutchinson's estimate on a Chebyshev series, with the zero eigenvalues counted exactly.

    Those dominate at large t, where random probes alone would be far off.
    """
    nodes = len(strengths)
    count, component = connected_components(normalised, directed=False)
    mass = np.where(strengths > 0, strengths, 1)
    entries = np.sqrt(mass / np.bincount(component, mass)[component]).astype(np.float32)
    kernel = csr_array((entries, (np.arange(nodes), component)), shape=(nodes, count))

    # The estimate's variance falls with the nodes.
    probe_count = int(np.clip(400_000 // nodes, 4, 64))
    probes = random_stream(0, "heat trace").choice(
        np.array([-1, 1], np.float32), (nodes, probe_count)
    )
    probes -= kernel @ (kernel.T @ probes)

    def inner(left: Array, right: Array) -> float:
        return float((left * right).sum(dtype=np.float64)) / probe_count

    previous, current = probes, normalised @ probes
    moments = [inner(previous, previous), inner(previous, current)]
    for _ in range(CHEBYSHEV_STEPS):
        previous, current = current, 2 * (normalised @ current) - previous
        moments.append(2 * inner(previous, previous) - moments[0])
        moments.append(2 * inner(previous, current) - moments[1])
    coefficients = 2 * ive(np.arange(len(moments)), TIMES[:, None])
    coefficients[:, 0] /= 2
    return count + np.maximum(coefficients @ moments, 0)
