"""What an algorithm that classifies whole graphs is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from runners.algos import pyg
from runners.algos.base import Algorithm, no_validation
from runners.algos.model import Model
from runners.arrays import Array, Params, to_numpy
from runners.graphs.graph_set import GraphSet

if TYPE_CHECKING:
    from torch_geometric.data import Data

__all__ = ["GraphAlgorithm", "GraphClassifier", "GraphData", "GraphModel", "GraphOutput"]


@dataclass(frozen=True, eq=False)
class GraphData:
    """What training may see. One object serves every trial on a split, so it can key a weak cache.

    Attributes:
        train, val: The training graphs, and the validation graphs for early stopping.
        train_classes, val_classes: Their classes, from 0 to `class_count` − 1.
        score: Call it with anything that `fit` may return, and it gives the validation score.
    """

    train: GraphSet
    train_classes: Array
    val: GraphSet
    val_classes: Array
    class_count: int
    score: Callable[[object], float] = no_validation

    @property
    def pyg(self) -> list["Data"]:
        """The training graphs for torch-geometric, each with `x`, `edge_index` and `y`.

        `x` holds the attributes and then the one-hot node labels; without either, it is 1.
        """
        return pyg.graph_list(self.train, self.train_classes)


@dataclass(frozen=True, eq=False)
class GraphOutput:
    """`logits` is graphs × classes. `vectors`, if there are any, is graphs × dimensions."""

    logits: Array
    vectors: Array = field(default_factory=lambda: np.empty((0, 0), np.float32))


@runtime_checkable
class GraphClassifier(Protocol):
    """A fitted classifier. It may also have these members:

    - `note`, which names a choice that it made on the validation graphs;
    - `critical_scores(graphs)`: for each node, how much it decided its graph's class, from 0 up;
    - `critical_scores_for(graphs, classes)`: the same for the classes that it is told.
    """

    def classify(self, graphs: GraphSet) -> GraphOutput | Array:
        """Return the outputs for `graphs`, or their logits alone."""


class GraphModel(Model):
    """A `GraphClassifier` that can be saved, and so applied to new graphs by `predict`."""

    def classify(self, graphs: GraphSet) -> GraphOutput | Array:
        """Return the outputs for `graphs`. By default, call `self(x, edge_index, batch)`."""
        return pyg.graph_logits(self, graphs)


class GraphAlgorithm(Algorithm, ABC):
    """Classifies the graphs of a collection. Subclass it, and write `fit`.

    Attributes:
        uses_validation: It looks at `data.val` or calls `data.score`. If not, cross-validation
            lets it train on more graphs.
        needs_molecules: Data that was not read from SMILES is refused, or with `algo=auto` does
            without this algorithm.
    """

    tasks = ("graph_classification",)
    uses_validation: ClassVar[bool] = True
    needs_molecules: ClassVar[bool] = False

    def for_graphs(self) -> Self:
        return self

    @abstractmethod
    def fit(self, data: GraphData, params: Params, seed: int, threads: int) -> object:
        """Train one configuration. The arguments are as for `NodeAlgorithm.fit`.

        Returns:
            A `GraphClassifier`, a `GraphModel`, or a torch module that maps
            `(x, edge_index, batch)` to logits.
        """


def classify(fitted: object, graphs: GraphSet, class_count: int) -> GraphOutput:
    """The checked outputs of what a fit returned."""
    output: GraphOutput | Array
    if pyg.is_module(fitted) and not hasattr(type(fitted), "classify"):
        output = pyg.graph_logits(fitted, graphs)
    elif isinstance(fitted, GraphClassifier):
        with pyg.evaluating(fitted):
            output = fitted.classify(graphs)
    else:
        raise TypeError(f"fit returned {type(fitted).__name__}, not a classifier of graphs")
    output = output if isinstance(output, GraphOutput) else GraphOutput(output)
    logits = np.asarray(to_numpy(output.logits))
    if logits.shape != (len(graphs), class_count) or not np.isfinite(logits).all():
        raise ValueError("GraphOutput.logits must be finite, and graphs × classes")
    return GraphOutput(logits, to_numpy(output.vectors))
