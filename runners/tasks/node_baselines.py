"""Classifiers of nodes that need no tuning."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

from runners.arrays import Array
from runners.graphs.graph import Graph
from runners.tasks.logistic import feature_logits

FEATURE_NORMS = (1.0, 4.0, 16.0)
SPREADING_STEPS, SPREADING_RATES = 20, (0.5, 0.8, 0.95)

# Given the known nodes, their labels and some other nodes, it returns logits for the others:
# a matrix for each of its few settings, among which the validation score chooses.
Baseline = Callable[[Array, Array, Array], list[Array]]


def node_baselines(graph: Graph) -> dict[str, Baseline]:
    def majority(known: Array, labels: Array, nodes: Array) -> list[Array]:
        return [np.tile(labels.mean(axis=0), (len(nodes), 1))]

    def vote(known: Array, labels: Array, nodes: Array) -> list[Array]:
        votes = graph.adjacency[nodes][:, known] @ labels.astype(np.float32)
        return [_logits(votes, labels)]

    def spreading(known: Array, labels: Array, nodes: Array) -> list[Array]:
        spread = spread_labels(graph.adjacency, known, labels, nodes)
        return [_logits(votes, labels) for votes in spread]

    def features(known: Array, labels: Array, nodes: Array) -> list[Array]:
        return [feature_logits(graph.features, known, labels, n)[nodes] for n in FEATURE_NORMS]

    found: dict[str, Baseline] = {"majority_class": majority, "neighbour_vote": vote}
    found["label_spreading"] = spreading
    if graph.features is not None:
        found["features_alone"] = features
    return found


def spread_labels(adjacency: csr_array, known: Array, labels: Array, nodes: Array) -> list[Array]:
    """Zhou et al. (NIPS 2003): Σ (rate · S)^k Y for each rate, where S = D^−½ A D^−½."""
    strengths = adjacency.sum(axis=1)
    scale = diags_array(np.where(strengths > 0, strengths, 1) ** np.float32(-0.5))
    step = scale @ adjacency @ scale
    state = np.zeros((adjacency.shape[0], labels.shape[1]), np.float32)
    state[known] = labels
    sums = [np.zeros((len(nodes), labels.shape[1])) for _ in SPREADING_RATES]
    for power in range(1, SPREADING_STEPS + 1):
        state = step @ state
        for total, rate in zip(sums, SPREADING_RATES, strict=True):
            total += rate**power * state[nodes]
    return sums


def _logits(votes: Array, labels: Array) -> Array:
    """Of each class's part of the votes. The commoner class wins a tie, or where none votes."""
    shares, totals = labels.mean(axis=0), votes.sum(axis=1, keepdims=True, dtype=np.float64)
    parts = np.where(totals > 0, votes / np.where(totals > 0, totals, 1), shares / shares.sum())
    return np.log(parts + 0.02 + 1e-7 * shares)  # a class without a vote is not ruled out
