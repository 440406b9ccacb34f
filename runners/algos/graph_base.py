"""What an algorithm that classifies whole graphs is given and what it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from runners.algos.base import Algorithm, TrainedModel
from runners.arrays import Array, Params
from runners.graphs.graph_set import GraphSet


@dataclass(frozen=True, eq=False)
class GraphData:
    """What training may see. Classes are numbered from 0 to `class_count` − 1.

    The validation graphs are for choosing an epoch. One object serves every trial on a split, so
    it can key a weak cache.
    """

    train: GraphSet
    train_classes: Array
    val: GraphSet
    val_classes: Array
    class_count: int


@dataclass(frozen=True, eq=False)
class GraphOutput:
    """logits: graphs × classes. vectors: graphs × dimensions."""

    logits: Array
    vectors: Array


class GraphClassifier(Protocol):
    """A trained model.

    It may also have `critical_scores_for(graphs, classes)`, to explain the classes that it is told.
    """

    @property
    def note(self) -> str:
        """Names a choice made on validation data, if any."""

    def classify(self, graphs: GraphSet) -> GraphOutput: ...

    def critical_scores(self, graphs: GraphSet) -> Array:
        """For each node, how much it decided its graph's class: 0 or more, compared in a graph."""

    def stored(self) -> TrainedModel | None:
        """What `eautogr predict` needs, or None if the model cannot be saved."""


class GraphAlgorithm(Algorithm, ABC):
    """Classifies the graphs of a collection."""

    @abstractmethod
    def fit(self, data: GraphData, params: Params, seed: int, threads: int) -> GraphClassifier:
        """With one thread, equal arguments must give equal results."""
