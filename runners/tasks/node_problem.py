"""What node classification and link prediction share."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.arrays import Array, Params
from runners.errors import InputError
from runners.graphs.dataset import NodeDataset
from runners.graphs.graph import Graph
from runners.graphs.graph_features import GraphProfile
from runners.tasks.base import Scores

MAX_MAGNITUDE = 1e15  # of a vector's entries, so that their products fit in float32


def require_node_inputs(task: str, data: Any, algorithm: Any) -> None:
    name = type(algorithm).__name__
    if not isinstance(data, NodeDataset):
        raise InputError(
            f"task={task} needs one graph, but {data.name} is a collection of graphs. "
            "Use task=graph_classification."
        )
    if not isinstance(algorithm, NodeAlgorithm):
        raise InputError(
            f"{name} classifies whole graphs, but {data.name} is one graph. "
            "Choose algo=deepwalk, arope or gcn, or a collection such as dataset=mutag."
        )
    if algorithm.needs_features and data.graph.features is None:
        raise InputError(
            f"{name} needs node features, and {data.name} has none. Choose algo=deepwalk or "
            "arope, or data with features (pubmed, cora, citeseer, demo, dataset.features=FILE)."
        )


def checked_fit(
    algorithm: NodeAlgorithm, data: NodeData, params: Params, seed: int, threads: int
) -> Embedding:
    """Fit, and refuse output that would otherwise be scored as if it meant something."""
    with _lent(data) as lent:
        embedding = algorithm.fit(lent, dict(params), seed, threads)
    if not isinstance(embedding, Embedding):
        raise TypeError(f"fit returned {type(embedding).__name__}, not an Embedding")
    if isinstance(embedding.notes, str):
        raise TypeError("Embedding.notes must be a tuple of sentences")
    for name in ("vectors", "context", "class_logits", "bias"):
        values = getattr(embedding, name)
        if values is None and name != "vectors":
            continue
        if not isinstance(values, np.ndarray) or values.shape[:-1] != (data.graph.nodes,):
            raise ValueError(f"Embedding.{name} must be a numpy matrix with a row for each node")
        low, high = float(values.min(initial=0)), float(values.max(initial=0))
        if not -MAX_MAGNITUDE < low <= high < MAX_MAGNITUDE:
            raise ValueError(f"Embedding.{name} holds NaN or infinite values, or some over 1e15")
        shape = {"context": embedding.vectors.shape, "bias": (len(values), 1)}.get(name)
        if shape not in (None, values.shape):
            raise ValueError(f"Embedding.{name} must have the shape {shape}")
    return embedding


def unseen_nodes(graph: Graph, positional: bool) -> Array:
    """A mask of the nodes about which an algorithm is given nothing: no edge and no feature."""
    if graph.features is None or positional:
        return graph.degrees == 0
    return (graph.degrees == 0) & (np.diff(graph.features.indptr) == 0)


@contextmanager
def _lent(data: NodeData) -> Iterator[NodeData]:
    """Undo what a fit does to its inputs. The graph stays one object, since it keys caches."""
    matrices = [m for m in (data.graph.adjacency, data.graph.features) if m is not None]
    originals = [matrix.copy() for matrix in matrices]
    nodes, labels = copy(data.train_nodes), copy(data.train_labels)
    try:
        yield replace(data, train_nodes=nodes, train_labels=labels)
    finally:
        for matrix, original in zip(matrices, originals, strict=True):
            matrix.__dict__ = original.__dict__


@dataclass(frozen=True)
class Fit:
    params: Params
    seed: int
    embedding: Embedding
    scores: Scores


class NodeProblem:
    """Keeps the best fit so far, so that exporting the winner need not repeat it."""

    def __init__(self, data: NodeData, metric: str) -> None:
        self.data, self.metric = data, metric
        self._best: Fit | None = None

    @property
    def graph(self) -> Graph:
        return self.data.graph

    @cached_property
    def profile(self) -> GraphProfile:
        return GraphProfile(self.graph)

    def warm_up(self) -> None:
        pass

    def score(self, embedding: Embedding, positional: bool) -> Scores:
        raise NotImplementedError

    def evaluate(self, algorithm: NodeAlgorithm, params: Params, seed: int, threads: int) -> Scores:
        fit = self._fit(algorithm, params, seed, threads)
        if self._best is None or fit.scores.val > self._best.scores.val:
            self._best = fit
        return fit.scores

    def winner(self, algorithm: NodeAlgorithm, params: Params, seed: int, threads: int) -> Fit:
        if self._best is not None and (self._best.params, self._best.seed) == (params, seed):
            return self._best
        return self._fit(algorithm, params, seed, threads)

    def _fit(self, algorithm: NodeAlgorithm, params: Params, seed: int, threads: int) -> Fit:
        embedding = checked_fit(algorithm, self.data, params, seed, threads)
        return Fit(params, seed, embedding, self.score(embedding, algorithm.positional))
