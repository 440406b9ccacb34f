"""Logistic regressions that see the graph: on propagated features, and on adjacency rows."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import LinearOperator

from runners.algos.base import (
    Embedding,
    NodeAlgorithm,
    NodeData,
    NodeModel,
    require_between,
    require_whole,
)
from runners.algos.logistic import fit_features, fit_linear, for_products, row_length
from runners.arrays import Array, Params, random_stream
from runners.graphs.graph import Graph, damped_adjacency, neighbour_mean, normalised

STOP = {"ftol": 1e-4, "maxiter": 60}  # correlated hops converge slowly, long after the score has
PROBES = 8  # random sign vectors, whose products estimate each column's sum of squares


class PropagatedFeatures(NodeAlgorithm):
    """On [X, MX, M²X, …], where M takes the mean over a node's neighbours (SIGN, made linear).

    Rows of X are scaled to a typical length of `norm`, and each hop by `gain` once more.
    """

    tasks = ("classification",)
    signals = ("features",)
    needs_features = refit_for_test = True
    method_version = 2

    def check(self, params: Params) -> None:
        require_whole(params, "hops")
        require_between(params, "hops", 1, 100)
        for name in ("norm", "gain"):
            require_between(params, name, 1e-6, 1e3)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        return 0.03 + (params["hops"] + 1) * (8e-6 * nodes + 5e-7 * edges)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> "HopWeights":
        assert data.train_nodes is not None and data.train_labels is not None
        features, rows = data.graph.require_features(), data.train_nodes
        gains = params["gain"] ** np.arange(params["hops"] + 1)
        scales = (params["norm"] / row_length(features) * gains).tolist()
        inputs = _hops(data.graph, features, scales, rows)
        means = inputs.T @ np.full(len(rows), 1 / len(rows), np.float32)
        signs = random_stream(seed, "probes").choice(np.array([-1, 1], "f"), (len(rows), PROBES))
        squares = np.square(inputs.T @ (signs - signs.mean(axis=0))).mean(axis=1)
        return HopWeights(scales, *fit_linear(inputs, data.train_labels, means, squares, **STOP))


@dataclass(eq=False)
class HopWeights(NodeModel):
    scales: list[float]
    weights: Array
    intercepts: Array

    def embed_nodes(self, data: NodeData) -> Embedding:
        features = data.graph.require_features(len(self.weights) // len(self.scales))
        inputs = _hops(data.graph, features, self.scales, np.arange(data.graph.nodes))
        return Embedding(class_logits=inputs @ self.weights + self.intercepts)


def _hops(graph: Graph, features: csr_array, scales: list[float], rows: Array) -> LinearOperator:
    """The `rows` of the hops side by side. They would be dense, so they are never formed."""
    mean, count = neighbour_mean(graph), len(scales)
    values = for_products(features)

    def forward(weights: Array) -> Array:
        blocks = np.hstack(np.split(weights.reshape(len(weights), -1), count))
        terms = np.hsplit(values @ blocks, count)
        total = scales[-1] * terms[-1]
        for scale, term in zip(scales[-2::-1], terms[-2::-1], strict=True):
            total = mean @ total + scale * term
        return total[rows]

    def backward(errors: Array) -> Array:
        spread = [np.zeros((graph.nodes, errors.size // len(rows)), np.float32)]
        spread[0][rows] = errors.reshape(len(rows), -1)
        for _ in scales[1:]:
            spread.append(mean.T @ spread[-1])
        blocks = np.hstack([scale * each for scale, each in zip(scales, spread, strict=True)])
        return np.vstack(np.hsplit(values.T @ blocks, count))

    shape = len(rows), count * features.shape[1]
    return LinearOperator(shape, forward, backward, forward, np.float32, backward)


class AdjacencyRows(NodeAlgorithm):
    """On who a node's neighbours are, itself included (LINK; Zheleva and Getoor, WWW 2009).

    A row is divided by its degree to the `power`, and all are scaled to a typical length of `norm`.
    """

    tasks = ("classification",)
    signals = ("place",)
    positional = refit_for_test = True

    def check(self, params: Params) -> None:
        require_between(params, "norm", 1e-6, 1e6)
        require_between(params, "power", 0, 2)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        return 0.03 + 1e-5 * nodes + 3e-6 * edges

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        assert data.train_nodes is not None and data.train_labels is not None
        looped = damped_adjacency(data.graph) + eye_array(data.graph.nodes, dtype=np.float32)
        rows = normalised(looped, params["power"], 0)
        scale, weights, intercepts = fit_features(
            rows, data.train_nodes, data.train_labels, params["norm"]
        )
        return Embedding(class_logits=scale * (rows @ weights) + intercepts)
