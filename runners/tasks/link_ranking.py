"""Recall@K and the mean reciprocal rank of held-out edges, among all candidates."""

from collections.abc import Iterable

import numba
import numpy as np
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.tasks.metrics import Estimate, standard_error
from runners.tasks.new_links import Block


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
    return Estimate(float(scores.mean()), standard_error(variance, len(nodes)), len(nodes))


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
