"""Classifiers of nodes from the labels around them, or from their features alone."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import (
    Embedding,
    NodeAlgorithm,
    NodeData,
    NodeModel,
    require_between,
    require_whole,
)
from runners.algos.baselines.graphs import MajorityGraphClass
from runners.algos.logistic import fit_features
from runners.arrays import Array, Params
from runners.graphs.graph import normalised


class _LabelCounts(NodeAlgorithm):
    tasks = ("classification",)
    signals: ClassVar[tuple[str, ...]] = ("labels",)
    refit_for_test = positional = covers_all_nodes = True

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        assert data.train_labels is not None
        known = np.zeros((data.graph.nodes, data.class_count), np.float32)
        known[data.train_nodes] = data.train_labels
        shares = data.train_labels.mean(axis=0)
        return Embedding(class_logits=self.logits(data.graph.adjacency, known, shares, params))

    @abstractmethod
    def logits(self, adjacency: csr_array, known: Array, shares: Array, params: Params) -> Array:
        """`known` is nodes × classes, with the training labels; `shares` are their means."""


class MajorityClass(_LabelCounts):
    signals = ()

    def for_graphs(self) -> MajorityGraphClass:
        return MajorityGraphClass()

    def logits(self, adjacency: csr_array, known: Array, shares: Array, params: Params) -> Array:
        return np.tile(shares, (len(known), 1))


class NeighbourVote(_LabelCounts):
    def logits(self, adjacency: csr_array, known: Array, shares: Array, params: Params) -> Array:
        return _vote_logits(adjacency @ known, shares)


@dataclass
class LabelSpreading(_LabelCounts):
    """Zhou et al. (NIPS 2003): the sum of (rate · S)^k Y over the steps, where S = D^−½ A D^−½.

    With `hops=2` a step crosses two edges, which suits graphs in which neighbours differ.
    """

    hops: int = 1

    def check(self, params: Params) -> None:
        require_between(params, "rate", 1e-6, 1)
        require_whole(params, "steps")

    def work(self, params: Params, nodes: int, edges: int) -> float:
        return 0.02 + 3e-8 * self.hops * params["steps"] * (nodes + edges)

    def logits(self, adjacency: csr_array, known: Array, shares: Array, params: Params) -> Array:
        step, votes = normalised(adjacency), np.zeros(known.shape)
        for power in range(1, params["steps"] + 1):
            for _ in range(self.hops):
                known = step @ known
            votes += params["rate"] ** power * known
        return _vote_logits(votes, shares)


def _vote_logits(votes: Array, shares: Array) -> Array:
    """Of each class's part of the votes. The commoner class wins a tie, or where none votes."""
    totals = votes.sum(axis=1, keepdims=True, dtype=np.float64)
    parts = np.where(totals > 0, votes / np.where(totals > 0, totals, 1), shares / shares.sum())
    return np.log(parts + 0.02 + 1e-7 * shares)  # a class without a vote is not ruled out


class FeaturesAlone(NodeAlgorithm):
    """Logistic regression. Rows are scaled to a typical length of `norm`, which regularises it."""

    tasks = ("classification",)
    signals = ("features",)
    needs_features = refit_for_test = covers_all_nodes = True

    def check(self, params: Params) -> None:
        require_between(params, "norm", 1e-6, 1e6)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> "FeatureWeights":
        assert data.train_nodes is not None and data.train_labels is not None
        given = data.graph.features, data.train_nodes, data.train_labels
        return FeatureWeights(*fit_features(*given, params["norm"]))


@dataclass(eq=False)
class FeatureWeights(NodeModel):
    scale: float
    weights: Array
    intercepts: Array

    def embed_nodes(self, data: NodeData) -> Embedding:
        features = data.graph.require_features(len(self.weights)) * np.float32(self.scale)
        return Embedding(class_logits=features @ self.weights + self.intercepts)
