"""What a study is, how much it may spend, and how it tells of its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from runners.algos.base import Algorithm
from runners.tasks.base import ExportOptions, Problem
from runners.trial import Trial
from runners.tuners.base import Tuner
from runners.tuners.space import Space
from runners.workers.worker import Limits


@dataclass(frozen=True)
class Study:
    """`settings` is its identity: all that decides the trials and their scores."""

    settings: dict[str, Any]
    data: Any
    problem: Problem
    algorithm: Algorithm
    space: Space
    tuner: Tuner

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])


@dataclass(frozen=True)
class Budget:
    """What may change between runs of one study.

    trials: on the full graph.
    seconds: for this run's trials. It binds once there is a result to end with.
    """

    trials: int = 10
    threads: int = 1
    seconds: float | None = None
    limits: Limits = field(default_factory=Limits)
    export: ExportOptions = field(default_factory=ExportOptions)


@dataclass(frozen=True)
class Progress:
    """`done` of `total` steps of a phase. `trial` has just ended, if one has."""

    phase: str
    done: int = 0
    total: int = 1
    seconds_left: float | None = None
    trial: Trial | None = None


Observer = Callable[[Progress], None]
