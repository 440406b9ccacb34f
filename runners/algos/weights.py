"""Edge weights without their unit."""

import numpy as np
from scipy.sparse import csr_array

from runners.graphs.graph import Graph


def unit_mean_adjacency(graph: Graph) -> csr_array:
    """Weights scaled to a mean of 1, so that cents and euros give the same embedding."""
    adjacency = graph.adjacency
    if not graph.weighted:
        return adjacency
    weights = (adjacency.data / (adjacency.data.mean(dtype=np.float64) or 1)).astype(np.float32)
    return csr_array((weights, adjacency.indices, adjacency.indptr), shape=adjacency.shape)
