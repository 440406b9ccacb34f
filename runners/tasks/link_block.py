"""The scored links of some query nodes, and the loops over them."""

from typing import NamedTuple

import numba
import numpy as np

from runners.algos.kernels.node_sets import EMPTY, hash_table, in_row, slot_of
from runners.arrays import Array


class Rules(NamedTuple):
    """Which links are open. `indptr` and `indices` hold the known edges, which are not.

    allowed: for each side, a mask of the targets that its nodes may have.
    """

    indptr: Array
    indices: Array
    sides: Array
    allowed: Array


class Block(NamedTuple):
    """A CSR row of links for each of the `queries`. Dense rows leave out the `targets`.

    In a sparse row, a score of 0 is as good as none: it is never exported, and a tie among the
    nodes that a search found would beat chance.
    """

    queries: Array
    bounds: Array
    targets: Array
    scores: Array

    @classmethod
    def dense(cls, queries: Array, scores: Array) -> "Block":
        bounds = np.arange(len(queries) + 1) * scores.shape[1]
        return cls(queries, bounds, np.empty(0, np.int32), scores.ravel())

    def at(self, places: Array, targets: Array) -> Array:
        """The scores of the links from `queries[places]`, or 0 without one. `places` are sorted."""
        if len(self.targets) < len(self.scores):
            return self.scores[self.bounds[places] + targets]
        return _look_up(*self[1:], np.searchsorted(places, np.arange(len(self.bounds))), targets)


@numba.njit(cache=True, nogil=True)
def _look_up(bounds: Array, targets: Array, scores: Array, starts: Array, asked: Array) -> Array:
    table = hash_table(16 * np.diff(starts).max(), 2**31)  # so sparse that a miss takes one look
    values, found = np.empty(len(table), scores.dtype), np.empty(len(asked), scores.dtype)
    slots = np.empty(len(asked), np.uint64)
    for row in range(len(bounds) - 1):
        for place in range(starts[row], starts[row + 1]):
            slots[place] = slot = slot_of(table, asked[place])
            table[slot], values[slot] = asked[place], 0
        own = scores[bounds[row] : bounds[row + 1]]
        for column, target in enumerate(targets[bounds[row] : bounds[row + 1]]):
            values[slot_of(table, target)] = own[column]
        for place in range(starts[row], starts[row + 1]):
            found[place], table[slots[place]] = values[slots[place]], EMPTY
    return found


@numba.njit(inline="always")
def is_open(indptr: Array, indices: Array, allowed: Array, node: int, target: int) -> bool:
    """`allowed` is the mask for the side of `node`."""
    return bool((target != node) & allowed[target] & (not in_row(indptr, indices, node, target)))


@numba.njit(cache=True, nogil=True)
def close(rules: Rules, block: Block) -> None:
    """Give each link that is not open a score of −inf."""
    (indptr, indices, sides, allowed), (queries, bounds, targets, scores) = rules, block
    for row, node in enumerate(queries):
        own, mask = scores[bounds[row] : bounds[row + 1]], allowed[sides[node]]
        if len(targets) == len(scores):
            for column, target in enumerate(targets[bounds[row] : bounds[row + 1]]):
                if not own[column] or not is_open(indptr, indices, mask, node, target):
                    own[column] = -np.inf
            continue
        for target in range(len(own)):
            own[target] = own[target] if mask[target] else -np.inf
        own[node] = -np.inf
        for arc in range(indptr[node], indptr[node + 1]):
            own[indices[arc]] = -np.inf


@numba.njit(cache=True, nogil=True)
def best_links(rules: Rules, block: Block, count: int, tie_breaks: Array) -> tuple[Array, Array]:
    """The targets and scores of each query's best open links. −1 fills a row that runs out."""
    (indptr, indices, sides, allowed), (queries, bounds, targets, scores) = rules, block
    best = np.full((len(queries), count), -1, np.int32)
    best_scores = np.full(best.shape, -np.inf, np.float32)
    sparse, ties = len(targets) == len(scores), np.zeros(count, np.int32)
    for row, node in enumerate(queries):
        kept, values, mask, size = best[row], best_scores[row], allowed[sides[node]], 0
        least = np.float32(-np.inf)
        for column, score in enumerate(scores[bounds[row] : bounds[row + 1]]):
            if not score >= least or score == -np.inf or (sparse and not score):
                continue
            target = targets[bounds[row] + column] if sparse else column
            tie = tie_breaks[target]
            if score == least and tie < ties[-1]:
                continue
            if not is_open(indptr, indices, mask, node, target):
                continue
            place, size = min(size, count - 1), size + 1
            while place and (
                (score > values[place - 1]) | (score == values[place - 1]) & (tie > ties[place - 1])
            ):
                kept[place], values[place] = kept[place - 1], values[place - 1]
                ties[place] = ties[place - 1]
                place -= 1
            kept[place], values[place], ties[place] = target, score, tie
            least = values[-1]
    return best, best_scores
