"""The adjacency inside each node's patch, averaged over the orders of tied neighbours."""

import numpy as np
from numba import njit

from runners.arrays import Array


@njit(cache=True)
def patch_adjacency(
    indptr: Array, neighbours: Array, edge_codes: Array, ties: Array, slots: int, edge_kinds: int
) -> Array:
    """nodes × slot pairs × `edge_kinds`. The pair of slots i < j is number j(j−1)/2 + i.

    Slot 0 is the node and slot j its j-th arc. Arcs are sorted, and those with equal `ties` form a
    class, cut off by `slots` or not. An entry is the density of edges between two slots' classes.
    """
    nodes = len(indptr) - 1
    patches = np.zeros((nodes, slots * (slots - 1) // 2, edge_kinds), np.float32)
    class_of = np.zeros(nodes, np.int64)  # a class is named by its first slot; 0 is outside
    sizes = np.zeros(slots, np.int64)
    links = np.zeros((slots, slots, edge_kinds), np.int64)
    for node in range(nodes):
        first = end = indptr[node]
        current = 0
        while end < indptr[node + 1]:
            if end == first or ties[end] != ties[end - 1]:
                current = end - first + 1
                if current >= slots:
                    break
                sizes[current] = 0
            class_of[neighbours[end]] = current
            sizes[current] += 1
            end += 1
        links.fill(0)
        for arc in range(first, end):
            member = neighbours[arc]
            for onward in range(indptr[member], indptr[member + 1]):
                links[class_of[member], class_of[neighbours[onward]], edge_codes[onward]] += 1
        for j in range(1, min(slots, end - first + 1)):
            pair = j * (j - 1) // 2
            patches[node, pair, edge_codes[first + j - 1]] = 1
            for i in range(1, j):
                a, b = class_of[neighbours[first + i - 1]], class_of[neighbours[first + j - 1]]
                possible = sizes[a] * (sizes[b] - (a == b))
                for kind in range(edge_kinds):
                    patches[node, pair + i, kind] = links[a, b, kind] / possible
        for arc in range(first, end):
            class_of[neighbours[arc]] = 0
    return patches
