"""Rank each node's possible new links, without an n × n matrix, and score the ranking.

Scoring and `predictions.csv` both draw on `Candidates`, so a score describes that file.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import LinkScores
from runners.algos.kernels.draws import below, random_bits
from runners.arrays import Array, random_stream
from runners.graphs.graph import Graph
from runners.tasks.metrics import BLOCKS, Estimate, standard_error

# Up to this size every pair is scored. That takes quadratic time, so a larger graph scores
# the nodes on short random walks from each node, and the graph's hubs.
EXHAUSTIVE_NODES = 20_000
WALKS, STEPS, HUBS = 200, 3, 64
BLOCK_ROWS, BLOCK_CELLS = 256, 4_000_000


class Factors(NamedTuple):
    """The link (u, v) scores left[u]·right[v]."""

    left: Array
    right: Array


Scorer = Factors | LinkScores


class Block(NamedTuple):
    """`scores[i, j]` is for the link from `queries[i]` to `targets[i, j]`; −inf if it is closed."""

    queries: Array
    targets: Array
    scores: Array


@dataclass(frozen=True, eq=False)
class Candidates:
    """
    graph: what the model was trained on.
    known: the edges that are not new. For a test score, the validation edges are among them. The
        reverse of an arc is not new either, since the two are never hidden apart.
    eligible: a mask of the nodes that may be a target.
    """

    graph: Graph
    known: Graph
    eligible: Array
    seed: int

    def scored(self, queries: Array, scorer: Scorer) -> Iterator[Block]:
        if isinstance(scorer, LinkScores):  # it scores every node, however large the graph
            yield from (self.closed(rows, scorer.rows(rows)) for rows in self.batches(queries))
            return
        left, right = scorer
        if self.graph.nodes <= EXHAUSTIVE_NODES:
            yield from (self.closed(rows, left[rows] @ right.T) for rows in self.batches(queries))
            return
        adjacency, hubs = self.graph.adjacency, self._hubs()
        rules, seen = self._rules(), np.full(self.graph.nodes, -1, np.int32)
        for rows in np.split(queries, range(BLOCK_ROWS, len(queries), BLOCK_ROWS)):
            targets = _nearby(adjacency.indptr, adjacency.indices, rows, hubs, self.seed)
            yield Block(rows, targets, _score_targets(rules, rows, targets, left, right, seen))

    def batches(self, queries: Array) -> list[Array]:
        """As many at a time as can have a score for every node."""
        size = int(np.clip(BLOCK_CELLS // self.graph.nodes, 1, BLOCK_ROWS))
        return np.split(queries, range(size, len(queries), size))

    def closed(self, queries: Array, scores: Array) -> Block:
        """From queries × nodes `scores`, which it changes."""
        _close(self._rules(), queries, scores)
        return Block(queries, np.broadcast_to(np.arange(self.graph.nodes), scores.shape), scores)

    def _rules(self) -> tuple[Array, Array, Array, Array]:
        """The known edges, each node's side, and a mask of the targets for each side."""
        sides, adjacency = self.graph.sides, self.known.adjacency
        if sides is None:
            sides, targets = np.zeros(self.graph.nodes, bool), self.eligible[None]
        else:
            targets = self.eligible & np.stack([sides, ~sides])
        return adjacency.indptr, adjacency.indices, sides.view(np.uint8), targets

    def _hubs(self) -> Array:
        order, sides = np.argsort(-self.graph.degrees, kind="stable"), self.graph.sides
        if sides is None:
            return order[:HUBS]
        return np.concatenate([order[sides[order] == side][:HUBS] for side in (False, True)])


def best_new_links(
    candidates: Candidates, scorer: Scorer, count: int, queries: Array | None = None
) -> tuple[Array, Array]:
    """Targets and scores, nodes × `count`, best first. A target of −1 fills a row that ran out.

    Equal scores are in a random order, as a score assumes, and not in the order of the ids.
    """
    nodes = candidates.graph.nodes
    targets = np.full((nodes, min(count, nodes)), -1, np.int32)
    scores = np.full(targets.shape, -np.inf, np.float32)
    tie_breaks = random_stream(candidates.seed, "tied links").permutation(nodes)
    queries = np.flatnonzero(candidates.eligible) if queries is None else queries
    for block in candidates.scored(queries, scorer):
        keep_best(*block, tie_breaks, targets, scores)
    return targets, scores


@numba.njit(cache=True, nogil=True)
def keep_best(
    queries: Array,
    targets: Array,
    scores: Array,
    tie_breaks: Array,
    best: Array,
    best_scores: Array,
) -> None:
    for row, node in enumerate(queries):
        kept, values = best[node], best_scores[node]
        for column, score in enumerate(scores[row]):
            if score < values[-1] or score == -np.inf:
                continue
            target, place = targets[row, column], len(kept)
            while place and (score, tie_breaks[target]) > (
                values[place - 1],
                tie_breaks[kept[place - 1]],
            ):
                if place < len(kept):
                    kept[place], values[place] = kept[place - 1], values[place - 1]
                place -= 1
            if place < len(kept):
                kept[place], values[place] = target, score


@numba.njit(cache=True, nogil=True)
def _close(rules: tuple[Array, Array, Array, Array], queries: Array, scores: Array) -> None:
    indptr, indices, sides, allowed = rules
    for row, node in enumerate(queries):
        own, open_targets = scores[row], allowed[sides[node]]
        for target in range(len(own)):
            own[target] = own[target] if open_targets[target] else -np.inf
        own[node] = -np.inf
        for arc in range(indptr[node], indptr[node + 1]):
            own[indices[arc]] = -np.inf


@numba.njit(cache=True, nogil=True)
def _nearby(indptr: Array, indices: Array, queries: Array, hubs: Array, seed: int) -> Array:
    """The hubs, and the walks' nodes from their second step on. They depend on no other query."""
    found = np.empty((len(queries), len(hubs) + (STEPS - 1) * WALKS), np.int64)
    for row, node in enumerate(queries):
        found[row, : len(hubs)], found[row, len(hubs) :] = hubs, node
        if indptr[node] == indptr[node + 1]:
            continue
        walkers, stream = np.full(WALKS, node), random_bits(seed, node)
        # All walks take each step together, so that their cache misses overlap.
        for step in range(STEPS):
            for walk in range(WALKS):
                first, stop = indptr[walkers[walk]], indptr[walkers[walk] + 1]
                choice = below(random_bits(stream, step * WALKS + walk), stop - first)
                walkers[walk] = indices[first + np.int64(choice)]
                if step:
                    found[row, len(hubs) + (step - 1) * WALKS + walk] = walkers[walk]
    return found


@numba.njit(cache=True, nogil=True)
def _score_targets(
    rules: tuple[Array, Array, Array, Array],
    queries: Array,
    targets: Array,
    left: Array,
    right: Array,
    seen: Array,
) -> Array:
    """`seen` holds, for each node, the last query for which it was closed or scored."""
    indptr, indices, sides, allowed = rules
    scores = np.full(targets.shape, -np.inf, np.float32)
    for row, node in enumerate(queries):
        seen[node] = node
        for arc in range(indptr[node], indptr[node + 1]):
            seen[indices[arc]] = node
        for column, target in enumerate(targets[row]):
            if seen[target] != node and allowed[sides[node], target]:
                seen[target] = node
                # A score of 0 is not exported, and a tie among near nodes would beat chance.
                scores[row, column] = inner(left[node], right[target]) or -np.inf
    return scores


@numba.njit(cache=True, nogil=True, fastmath=True)
def inner(left: Array, right: Array) -> float:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return float(total)


def ranking_score(metric: str, hidden: csr_array, blocks: Iterable[Block]) -> Estimate:
    """The mean over the blocks' queries. `hidden` is the adjacency of the held-out edges."""
    cutoff = 0 if metric == "mrr" else int(metric.removeprefix("recall@"))
    marks, queries, values = np.zeros(hidden.shape[0], bool), [], []
    for block in blocks:
        queries.append(block.queries)
        values.append(_query_scores(hidden.indptr, hidden.indices, *block, cutoff, marks))
    nodes, scores = np.concatenate(queries), np.concatenate(values)
    # An edge counts at both of its ends, whose scores therefore go together. That adds to the
    # variance, and at most doubles it.
    residuals = scores - scores.mean()
    alone = residuals @ residuals
    shared = np.clip(residuals @ (hidden[nodes][:, nodes] @ residuals), 0, alone)
    variance = (alone + shared) / (len(nodes) * max(len(nodes) - 1, 1))
    sums = np.bincount(np.arange(len(nodes)) % BLOCKS, residuals[np.argsort(nodes)])
    pulls = sums * np.sqrt(variance / (alone or 1) * len(sums) / max(len(sums) - 1, 1))
    error = standard_error(variance, len(nodes))
    return Estimate(float(scores.mean()), error, len(nodes), tuple(pulls.tolist()))


@numba.njit(cache=True, nogil=True)
def _query_scores(
    indptr: Array,
    indices: Array,
    queries: Array,
    targets: Array,
    scores: Array,
    cutoff: int,
    marks: Array,
) -> Array:
    """Each query's recall at `cutoff`, or for 0 its reciprocal rank, expected over tied orders."""
    results = np.zeros(len(queries))
    for row, node in enumerate(queries):
        wanted, own = indices[indptr[node] : indptr[node + 1]], scores[row]
        if targets.strides[0] == 0:  # every node is a target, in its own column
            hits = own[wanted]
        else:
            marks[wanted] = True
            hits = own[marks[targets[row]]]
            marks[wanted] = False
        for score in np.unique(hits[hits > -np.inf])[::-1]:
            above, tied = _place(own, score)
            count = np.count_nonzero(hits == score)
            if not cutoff:
                results[row] = _reciprocal_rank(above, tied, count)
            if above >= cutoff:
                break
            results[row] += count * min((cutoff - above) / tied, 1) / len(wanted)
    return results


@numba.njit(cache=True, nogil=True)
def _place(scores: Array, score: float) -> tuple[int, int]:
    above = tied = 0
    for index in range(len(scores)):
        above += scores[index] > score
        tied += scores[index] == score
    return above, tied


@numba.njit(cache=True, nogil=True)
def _reciprocal_rank(above: int, tied: int, hits: int) -> float:
    """Of the first hit, when `hits` of `tied` candidates in random order follow `above` others."""
    expected, none_yet = 0.0, 1.0
    for place in range(tied - hits + 1):
        chance = hits / (tied - place)
        expected += none_yet * chance / (above + place + 1)
        none_yet *= 1 - chance
    return expected
