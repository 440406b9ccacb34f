"""What a tuner is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from runners.arrays import Params
from runners.graphs.profile import FULL, Profile, SubgraphRequest
from runners.tuners.space import Space


@dataclass(frozen=True)
class Search:
    """The fixed facts of one study.

    graphs: `FULL` and the subgraphs by name, in the order of their requests. A request that
        could not be met is left out, so on a small graph there is only `FULL`.
    work: the algorithm's estimate of the cost of a configuration on a named graph.
    """

    space: Space
    seed: int
    graphs: Mapping[str, Profile]
    work: Callable[[Params, str], float]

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

    reason: a short sentence for the user.
    predicted, uncertainty: the validation score expected and its standard deviation.
    """

    params: Params
    reason: str
    graph: str = FULL
    predicted: float | None = None
    uncertainty: float | None = None


class Tuner(ABC):
    """A tuner keeps no state: each answer follows from its arguments, so any study can resume."""

    method_version: ClassVar[int] = 1  # see runners/study/identity.py

    def subgraph_requests(self, seed: int) -> list[SubgraphRequest]:
        """The subgraphs to cut for cheap trials."""
        return []

    def cheap_trials(self, search: Search, history: Sequence[Observation]) -> list[Proposal]:
        """The next round of subgraph trials, run side by side. Asked until it is empty."""
        return []

    @abstractmethod
    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        """The next trial on the full graph. Not asked once every configuration has had one."""
