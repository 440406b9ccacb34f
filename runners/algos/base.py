"""What an algorithm is given and what it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from runners.arrays import Array, Params
from runners.errors import InputError, whole_number
from runners.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class NodeData:
    """What training may see. In link prediction `graph` lacks the held-out edges.

    In classification, `train_labels[i]` is the boolean row of classes of `train_nodes[i]`.
    In link prediction both are None.
    """

    graph: Graph
    train_nodes: Array | None = None
    train_labels: Array | None = None
    multi_label: bool = False


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """Weights and JSON-able settings: a model that can be stored without pickling."""

    settings: dict[str, Any]
    weights: dict[str, Array]

    def adding(self, **settings: Any) -> "TrainedModel":
        return TrainedModel(self.settings | settings, self.weights)


@dataclass(frozen=True, eq=False)
class Embedding:
    """
    vectors: nodes × dimensions.
    context: a second vector per node, if the model scores a link (u, v) as vectors[u]·context[v].
    class_logits: nodes × classes, if the model classifies by itself. Without them the task
        fits a logistic regression on the vectors.
    model: what `eautogr predict` needs to apply the model to another graph.
    bias: nodes × 1, what each end adds to the link score from `context`.
    notes: what the user should know about this fit, if it wins.
    """

    vectors: Array
    context: Array | None = None
    class_logits: Array | None = None
    model: TrainedModel | None = None
    bias: Array | None = None
    notes: tuple[str, ...] = ()


class Algorithm:
    """Instances are sent to worker processes, so they hold settings only."""

    needs_features: ClassVar[bool] = False
    method_version: ClassVar[int] = 1  # see runners/study/identity.py

    def check(self, params: Params) -> None:
        """Raise `InputError` for impossible values. Called on the ends of every range."""

    def warm_up(self) -> None:
        """Import and compile what `fit` needs. Each worker calls it once, off the trial clock."""

    def work(self, params: Params, nodes: int, edges: int) -> float:
        """An estimate of one fit's cost, in any unit. Only ratios between estimates are used."""
        return float(nodes + edges)


class NodeAlgorithm(Algorithm, ABC):
    """Embeds the nodes of one graph.

    positional: the vectors only tell which nodes are close. They say nothing of a node without an
        edge, and what is learnt in one component does not carry over to another.
    """

    uses_labels: ClassVar[bool] = True
    positional: ClassVar[bool] = False

    @abstractmethod
    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        """With one thread, equal arguments must give equal results.

        The caller has already limited BLAS, OpenMP and torch to `threads`.
        """


def require_whole(params: Params, *names: str, least: int = 1) -> None:
    for name in names:
        whole_number(f"algo.space.{name}", params[name], least)


def require_between(params: Params, name: str, low: float, high: float) -> None:
    """`low` is allowed and `high` is not."""
    value = params[name]
    if type(value) not in (int, float) or not low <= value < high:
        raise InputError(
            f"algo.space.{name} takes numbers from {low:g} to below {high:g}, not {value!r}."
        )
