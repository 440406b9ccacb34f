"""Draw the non-edges that held-out edges are ranked against."""

import numpy as np

from runners.arrays import Array
from runners.graphs.graph import Graph, pair_keys

FIRST_WINDOW = 4
MOST_ROUNDS = 500


def draw_negatives(
    graph: Graph, positives: Array, rng: np.random.Generator, degrees: Array | None = None
) -> Array | None:
    """One non-edge of `graph` for each of `positives`, all distinct. None if too few exist.

    Each end is drawn from the side of the positive's end: uniformly, or with `degrees` from
    the nodes of most similar degree above 0, in a window that widens until a non-edge is found.
    """
    nodes = graph.nodes
    sides = np.zeros(nodes, bool) if graph.sides is None else graph.sides
    boundary = nodes - int(sides.sum())
    order = np.lexsort((rng.random(nodes), np.zeros(nodes) if degrees is None else degrees, sides))
    ranks = np.argsort(order)[positives]
    isolated = np.bincount(sides[:0] if degrees is None else sides[degrees == 0], minlength=2)
    side_start = np.where(sides[positives], boundary + isolated[1], isolated[0])
    side_stop = np.where(sides[positives], nodes, boundary)
    window = nodes if degrees is None else FIRST_WINDOW
    edges, _ = graph.edge_list()
    edge_keys = pair_keys(edges[:, 0], edges[:, 1], nodes)

    negatives = np.empty_like(positives)
    drawn = np.empty(0, np.int64)
    pending = np.arange(len(positives))
    for _ in range(MOST_ROUNDS):
        low = np.maximum(ranks[pending] - window, side_start[pending])
        high = np.minimum(ranks[pending] + window + 1, side_stop[pending])
        pairs = order[rng.integers(low, high)]
        keys, first = np.unique(pair_keys(pairs[:, 0], pairs[:, 1], nodes), return_index=True)
        fresh = pairs[first, 0] != pairs[first, 1]
        fresh &= ~_among(keys, edge_keys) & ~_among(keys, drawn)
        negatives[pending[first[fresh]]] = pairs[first[fresh]]
        pending = np.delete(pending, first[fresh])
        if not len(pending):
            return negatives
        drawn = np.sort(np.concatenate([drawn, keys[fresh]]), kind="stable")
        window = min(window + window // 2, nodes)
    return None


def _among(keys: Array, sorted_keys: Array) -> Array:
    return np.searchsorted(sorted_keys, keys, "right") > np.searchsorted(sorted_keys, keys)
