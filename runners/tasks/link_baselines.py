"""Link scores from the edges alone, without their weights. Most are sums over short walks."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from runners.arrays import Array
from runners.graphs.graph import Graph

RESTART, PAGERANK_STEPS = 0.15, 10
# After three steps, mass that is spread more thinly than this over a node's edges goes no
# further. That bounds a step's work on a large graph, as in Andersen, Chung and Lang's push.
EXACT_STEPS, MIN_MASS = 3, 1e-5
LONG_WALKS = ("paths_of_length_three", "personalised_pagerank")

Rows = Callable[[Array], Array]  # for some nodes, their scores with every node


def link_baselines(graph: Graph, ranked: bool) -> dict[str, Rows]:
    """Each score is symmetric, so it also compares pairs that start at different nodes."""
    counts = graph.degrees.astype(np.float32)
    degrees = np.maximum(counts, 1)

    def walks(per_node: Array, per_step: list[float]) -> Rows:
        adjacency, factors = graph.adjacency, per_node.astype(np.float32)
        return partial(_walk_sums, adjacency.indptr, adjacency.indices, factors, np.array(per_step))

    fading = [RESTART * (1 - RESTART) ** step for step in range(1, PAGERANK_STEPS + 1)]
    baselines = {
        "popularity" if ranked else "degree_product": lambda nodes: counts[nodes, None] * counts,
        "adamic_adar": walks(1 / np.log(np.maximum(degrees, 2)), [0, 1]),
        "paths_of_length_three": walks(degrees**-0.5, [0, 0, 1]),
        "personalised_pagerank": walks(1 / degrees, fading),
    }
    if ranked:  # unlike an AUC, a recall does not show by itself what chance would give
        baselines["random_guess"] = lambda nodes: np.zeros((len(nodes), graph.nodes), np.float32)
    if graph.sides is not None:  # across two sides there are no common neighbours
        del baselines["adamic_adar"]
    return baselines


@numba.njit(cache=True, nogil=True)
def _walk_sums(
    indptr: Array, indices: Array, per_node: Array, per_step: Array, starts: Array
) -> Array:
    """A walk of k steps counts `per_step[k − 1]` times `per_node` of each node between its ends."""
    nodes = len(per_node)
    sums = np.zeros((len(starts), nodes), np.float32)
    arriving, leaving = np.zeros(nodes, np.float32), np.empty(nodes, np.float32)
    reached, frontier = np.empty(nodes + 1, np.int32), np.empty(nodes, np.int32)
    for row, start in enumerate(starts):
        frontier[0], leaving[0], size = start, 1, 1
        least = MIN_MASS / per_node[start]
        for step, weight in enumerate(per_step):
            count = 0
            for place in range(size):
                mass = leaving[place]
                for target in indices[indptr[frontier[place]] : indptr[frontier[place] + 1]]:
                    reached[count] = target  # kept only if it is new; a branch would be slower
                    count += arriving[target] == 0
                    arriving[target] += mass
            size = 0
            for node in reached[:count]:
                sums[row, node] += weight * arriving[node]
                frontier[size], leaving[size] = node, arriving[node] * per_node[node]
                size += leaving[size] > (0 if step + 1 < EXACT_STEPS else least)
                arriving[node] = 0
    return sums
