"""Decoders: how an embedding scores the link between two nodes."""

import numba
import numpy as np

from runners.algos.base import Embedding
from runners.arrays import Array
from runners.tasks.link_ranking import Factors, Scorer, inner

DECODERS = ("dot", "context", "biased")


def formula(decoder: str, directed: bool) -> str:
    """Of a decoder that uses the context."""
    there = "embeddings[u]·context[v]"
    product = there if directed else f"({there} + context[u]·embeddings[v]) / 2"
    return product + " + bias[u] + bias[v]" * (decoder == "biased")


def decoders_of(embedding: Embedding) -> list[str]:
    """Each decoder needs one more part of the embedding than the one before."""
    return list(DECODERS)[: 1 if embedding.context is None else 2 if embedding.bias is None else 3]


def nearest_decoder(embedding: Embedding, wanted: str) -> str:
    """One that the model lacks gives way to the nearest that it has."""
    offered = decoders_of(embedding)
    return wanted if wanted in offered else offered[-1]


def link_scorer(embedding: Embedding, decoder: str, directed: bool) -> Scorer:
    if embedding.link_scores is not None:
        return embedding.link_scores
    vectors, context, bias = embedding.vectors, embedding.context, embedding.bias
    if decoder == "dot" or context is None:
        return Factors(*[np.ascontiguousarray(vectors, np.float32)] * 2)
    left, right = [vectors, context], [context, vectors]
    if directed:
        left, right = [2 * vectors], [context]
    if decoder == "biased" and bias is not None:
        ones = np.ones_like(bias)
        left, right = [*left, 2 * bias, 2 * ones], [*right, ones, bias]
    factors = [np.ascontiguousarray(np.hstack(side, dtype=np.float32)) for side in (left, right)]
    factors[0] /= 2
    return Factors(*factors)


@numba.njit(cache=True, nogil=True)
def pair_scores(left: Array, right: Array, pairs: Array) -> Array:
    scores = np.empty(len(pairs))
    for row in range(len(pairs)):
        scores[row] = inner(left[pairs[row, 0]], right[pairs[row, 1]])
    return scores
