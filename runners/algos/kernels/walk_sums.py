"""Weighted counts of the short walks between nodes."""

import numba
import numpy as np

from runners.arrays import Array

# After three steps, mass that is spread more thinly than this over a node's edges goes no
# further. That bounds a step's work on a large graph, as in Andersen, Chung and Lang's push.
EXACT_STEPS, MIN_MASS = 3, 1e-5


@numba.njit(cache=True, nogil=True)
def walk_sums(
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
                    # `count` advances only for a new node, which avoids a slow branch.
                    reached[count] = target
                    count += arriving[target] == 0
                    arriving[target] += mass
            size = 0
            for node in reached[:count]:
                sums[row, node] += weight * arriving[node]
                frontier[size], leaving[size] = node, arriving[node] * per_node[node]
                size += leaving[size] > (0 if step + 1 < EXACT_STEPS else least)
                arriving[node] = 0
    return sums
