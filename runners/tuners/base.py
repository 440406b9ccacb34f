"""What a tuner is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from runners.arrays import Params
from runners.graphs.profile import FULL, Profile, SubgraphRequest
from runners.tuners.space import Space

__all__ = ["Observation", "Proposal", "Search", "Tuner"]


@dataclass(frozen=True)
class Search:
    """The fixed facts of one study.

    Attributes:
        space: Maps configurations to the unit cube and back, by `encode` and `decode`.
        seed: The study's seed.
        graphs: `FULL` and the subgraphs by name, in the order of their requests. A request that
            could not be met is left out, so on a small graph there is only `FULL`.
        work: The algorithm's estimate of the cost of a configuration on a named graph.
        in_effect: Maps a configuration to the values that act; see `Algorithm.in_effect`.
        start: Values that did well on other graphs, if any are known. They may lie outside `space`.
    """

    space: Space
    seed: int
    graphs: Mapping[str, Profile]
    work: Callable[[Params, str], float]
    in_effect: Callable[[Params], Params] = dict
    start: Params | None = None

    @property
    def subgraphs(self) -> list[str]:
        return [name for name in self.graphs if name != FULL]


@dataclass(frozen=True)
class Observation:
    """A finished trial, as a tuner sees it: no test score and no clock. It failed if no `val`."""

    graph: str
    params: Params
    val: float | None
    val_se: float | None = None


@dataclass(frozen=True)
class Proposal:
    """A trial to run, and why.

    Attributes:
        params: A value for every hyperparameter, the fixed ones too.
        reason: A short sentence for the user.
        graph: The name of the graph to run it on.
        predicted, uncertainty: The validation score expected, and its standard deviation.
    """

    params: Params
    reason: str
    graph: str = FULL
    predicted: float | None = None
    uncertainty: float | None = None


class Tuner(ABC):
    """Chooses the trials. Subclass it, and write `full_trial`.

    A tuner keeps no state: each answer follows from its arguments, so any study can resume.

    Example:
        >>> class Random(Tuner):
        ...     def full_trial(self, search, history):
        ...         return Proposal(first_untried(search, history), "Drawn at random.")
    """

    method_version: ClassVar[int] = 1  # see runners/study/identity.py

    def subgraph_requests(self, seed: int) -> list[SubgraphRequest]:
        """Return the subgraphs to cut for cheap trials."""
        return []

    def cheap_trials(self, search: Search, history: Sequence[Observation]) -> list[Proposal]:
        """Return the next round of subgraph trials, run side by side. Asked until it is empty."""
        return []

    @abstractmethod
    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        """Return the next trial on the full graph. Not asked once every configuration has had one.

        Args:
            search: The search space, the seed and the graphs.
            history: Every finished trial in order, those on subgraphs too.
        """
