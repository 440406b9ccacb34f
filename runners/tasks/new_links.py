"""The best links that each node does not have yet, found without an n × n matrix."""

import numba
import numpy as np

from runners.arrays import Array
from runners.graphs.graph import Graph
from runners.tasks.link_scores import has_node, inner

# Up to this size every pair is scored. That takes quadratic time, so a larger graph scores
# candidates: the ends of short random walks from each node, and the graph's hubs.
EXHAUSTIVE_NODES = 20_000
BLOCK_ROWS = 256
WALKS = 200
HUBS = 64


def best_new_links(
    graph: Graph, left: Array, right: Array, count: int, seed: int
) -> tuple[Array, Array]:
    """Targets and scores, nodes × `count`, best first. A target of −1 fills a row that ran out."""
    count = min(count, graph.nodes)
    targets = np.full((graph.nodes, count), -1, np.int32)
    scores = np.full((graph.nodes, count), -np.inf, np.float32)
    # With one side, each node is a side of its own: a link then only has to leave the node.
    sides = np.arange(graph.nodes) if graph.sides is None else graph.sides.astype(np.int64)
    structure = graph.adjacency.indptr, graph.adjacency.indices, sides
    if graph.nodes <= EXHAUSTIVE_NODES:
        for start in range(0, graph.nodes, BLOCK_ROWS):
            block = left[start : start + BLOCK_ROWS] @ right.T
            _scan_block(structure, start, block, targets, scores)
    else:
        steps = 2 if graph.sides is None else 3
        _scan_candidates(structure, left, right, _hubs(graph), steps, seed, targets, scores)
    return targets, scores


def _hubs(graph: Graph) -> Array:
    order = np.argsort(-graph.degrees, kind="stable")
    if graph.sides is None:
        return order[:HUBS]
    return np.concatenate([order[graph.sides[order] == side][:HUBS] for side in (False, True)])


@numba.njit(cache=True, nogil=True)
def _offer(
    structure: tuple[Array, Array, Array],
    node: int,
    target: int,
    score: float,
    targets: Array,
    scores: Array,
) -> None:
    """Put `target` in its place in the node's sorted list, if it is a new link."""
    indptr, indices, sides = structure
    if sides[node] == sides[target] or has_node(indices[indptr[node] : indptr[node + 1]], target):
        return
    for listed in targets[node]:
        if listed == target:
            return
    place = scores.shape[1] - 1
    while place > 0 and scores[node, place - 1] < score:
        targets[node, place] = targets[node, place - 1]
        scores[node, place] = scores[node, place - 1]
        place -= 1
    targets[node, place], scores[node, place] = target, score


@numba.njit(cache=True, nogil=True)
def _scan_block(
    structure: tuple[Array, Array, Array], start: int, block: Array, targets: Array, scores: Array
) -> None:
    for row in range(len(block)):
        node = start + row
        for target in range(block.shape[1]):
            if block[row, target] > scores[node, -1]:
                _offer(structure, node, target, float(block[row, target]), targets, scores)


@numba.njit(cache=True, nogil=True)
def _scan_candidates(
    structure: tuple[Array, Array, Array],
    left: Array,
    right: Array,
    hubs: Array,
    steps: int,
    seed: int,
    targets: Array,
    scores: Array,
) -> None:
    np.random.seed(seed)
    indptr, indices, _ = structure
    candidates = np.empty(len(hubs) + WALKS, np.int64)
    for index in range(len(hubs)):
        candidates[index] = hubs[index]
    for node in range(len(left)):
        end = len(candidates) if indptr[node + 1] > indptr[node] else len(hubs)
        candidates[len(hubs) :] = node
        # All walks take each step together, so that their cache misses overlap.
        for _ in range(steps):
            for index in range(len(hubs), end):
                first, stop = indptr[candidates[index]], indptr[candidates[index] + 1]
                candidates[index] = indices[first + int(np.random.random() * (stop - first))]
        for target in candidates[:end]:
            score = inner(left[node], right[target])
            if score > scores[node, -1]:
                _offer(structure, node, target, score, targets, scores)
