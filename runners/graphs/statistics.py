"""The six explainable graph features of e-AutoGR."""

import numba
import numpy as np

from runners.arrays import Array
from runners.graphs.graph import Graph


def graph_statistics(graph: Graph) -> Array:
    """Nodes, edges, triangles, global clustering, largest degree and components."""
    degrees = graph.degrees.astype(np.float64)
    triangles = _count_triangles(graph.adjacency.indptr, graph.adjacency.indices)
    triplets = (degrees * (degrees - 1)).sum() / 2
    clustering = 3 * triangles / triplets if triplets else 0.0
    components, _ = graph.components()
    return np.array([graph.nodes, graph.edges, triangles, clustering, degrees.max(), components])


@numba.njit(cache=True, nogil=True)
def _count_triangles(indptr: Array, indices: Array) -> int:
    # Each edge points to its end of higher degree, so no hub's neighbours are paired up.
    nodes = len(indptr) - 1
    starts = np.zeros(nodes + 1, np.int64)
    above = np.empty(len(indices) // 2, np.int32)
    filled = 0
    for node in range(nodes):
        degree = indptr[node + 1] - indptr[node]
        for other in indices[indptr[node] : indptr[node + 1]]:
            other_degree = indptr[other + 1] - indptr[other]
            if other_degree > degree or (other_degree == degree and other > node):
                above[filled] = other
                filled += 1
        starts[node + 1] = filled

    marked = np.zeros(nodes, np.uint8)
    triangles = 0
    for node in range(nodes):
        near = above[starts[node] : starts[node + 1]]
        for other in near:
            marked[other] = 1
        for other in near:
            for position in range(starts[other], starts[other + 1]):
                triangles += marked[above[position]]
        for other in near:
            marked[other] = 0
    return triangles
