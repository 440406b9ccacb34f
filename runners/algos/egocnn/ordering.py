"""Orders and colours of nodes that follow from the graph alone, never from its numbering."""

from collections.abc import Sequence

import numpy as np

from runners.arrays import Array
from runners.graphs.graph_set import GraphSet
from runners.graphs.hashing import mix, segment_sums


def recolour(graphs: GraphSet, colours: Array) -> Array:
    """One Weisfeiler-Lehman round: a 64-bit hash of a node's colour and its neighbours' colours."""
    mixed = mix(colours)
    return mix(mix(mixed) + segment_sums(mixed[graphs.neighbours], graphs.indptr))


def rank_rows(columns: Sequence[Array]) -> Array:
    """The lexicographic rank of each row, from 0. Equal rows share a rank."""
    order = np.lexsort(columns[::-1])
    rises = np.zeros(len(order), bool)
    for column in columns:
        ordered = column[order]
        rises[1:] |= ordered[1:] != ordered[:-1]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.cumsum(rises)
    return ranks


def rank_bytes(rows: Array) -> Array:
    """Ranks of wide rows, in an order that means nothing but is the same in every graph."""
    packed = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.unique(packed.ravel(), return_inverse=True)[1]


def arc_keys(graphs: GraphSet, ranks: Array) -> Array:
    """Sorts the arcs by the node that they leave, then by the rank of the node that they reach."""
    return graphs.sources.astype(np.int64) * graphs.nodes + ranks[graphs.neighbours]


def first_arcs(graphs: GraphSet, values: Array, count: int) -> Array:
    """nodes × `count`: the values of each node's first arcs, then −1."""
    table = np.full((graphs.nodes, count), -1, np.int64)
    filled = np.arange(count) < graphs.degrees[:, None]
    table[filled] = values[(graphs.indptr[:-1, None] + np.arange(count))[filled]]
    return table


def refine(graphs: GraphSet, ranks: Array, neighbours: int, rounds: int) -> Array:
    """Break ties by the ranks of the first `neighbours` neighbours, `rounds` times over.

    Nodes that stay tied have equal states in the first `rounds` ego layers.
    """
    small = np.min_scalar_type(graphs.nodes)  # NumPy sorts narrow integers by radix
    for _ in range(rounds):
        seen = first_arcs(graphs, np.sort(arc_keys(graphs, ranks)) % graphs.nodes, neighbours)
        finer = rank_rows([ranks.astype(small), *(seen.T + 1).astype(small)])
        if finer.max() == ranks.max():
            break
        ranks = finer
    return ranks
