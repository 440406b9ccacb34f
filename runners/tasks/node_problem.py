"""What node classification and link prediction share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from runners.algos.base import Candidate, Embedding, NodeAlgorithm, NodeData, as_embedding
from runners.errors import InputError
from runners.graphs.dataset import Dataset, NodeDataset
from runners.graphs.graph import Graph
from runners.graphs.graph_features import GraphProfile
from runners.process_state import seeded
from runners.tasks.base import F, Fit, Fold


def one_graph(data: Dataset, task: str) -> NodeDataset:
    if not isinstance(data, NodeDataset):
        raise InputError(
            f"task={task} needs one graph, but {data.name} is a collection of graphs. "
            "Use task=graph_classification."
        )
    return data


@dataclass(frozen=True, eq=False)
class NodeFit(Fit):
    """`asked` holds the validation scores that the algorithm asked for while it trained."""

    algorithm: NodeAlgorithm
    embedding: Embedding
    asked: list[float]

    @property
    def embeds(self) -> bool:
        return bool(self.embedding.vectors.size)


class NodeFold(Fold[F]):
    dataset: NodeDataset

    def __init__(self, dataset: NodeDataset, data: NodeData, metric: str) -> None:
        self.dataset, self.data, self.metric = dataset, data, metric

    @property
    def graph(self) -> Graph:
        return self.data.graph

    @cached_property
    def profile(self) -> GraphProfile:
        return GraphProfile(self.graph)

    def train(
        self, candidate: Candidate, seed: int, threads: int, score: Callable[[Embedding], float]
    ) -> tuple[NodeAlgorithm, Embedding, list[float]]:
        """The fields of a `NodeFit`. The algorithm may ask for the validation `score`."""
        asked: list[float] = []

        def answer(output: object) -> float:
            asked.append(score(as_embedding(output, data)))
            return asked[-1]

        data = replace(self.data, score=answer)
        return node_algorithm(candidate), checked_fit(candidate, data, seed, threads), asked


def node_algorithm(candidate: Candidate) -> NodeAlgorithm:
    assert isinstance(candidate.algorithm, NodeAlgorithm)  # see Task.require_suitable
    return candidate.algorithm


def replayed(asked: Sequence[float]) -> Callable[[object], float]:
    """A `score` for a fit on all the data, which cannot be validated.

    It gives an earlier fit's scores again, which stop this one at the same epoch.
    """
    answers = iter(asked)
    return lambda output: next(answers, -math.inf)


def checked_fit(candidate: Candidate, data: NodeData, seed: int, threads: int) -> Embedding:
    with _protected(data) as own, seeded(seed):
        output = node_algorithm(candidate).fit(own, dict(candidate.params), seed, threads)
        return as_embedding(output, own)


@contextmanager
def _protected(data: NodeData) -> Iterator[NodeData]:
    """Undo what a fit does to its inputs. The graph stays one object, since it keys caches."""
    graph = data.graph
    matrices = [m for m in (graph.adjacency, graph.arcs, graph.features) if m is not None]
    originals = [matrix.copy() for matrix in matrices]
    nodes, labels = copy(data.train_nodes), copy(data.train_labels)
    try:
        yield replace(data, train_nodes=nodes, train_labels=labels)
    finally:
        for matrix, original in zip(matrices, originals, strict=True):
            matrix.__dict__ = original.__dict__
