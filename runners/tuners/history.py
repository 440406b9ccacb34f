"""What tuners read from the trials so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from runners.arrays import Array, Params
from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Proposal
from runners.tuners.space import Space

MAX_GP_TRIALS = 120


@dataclass(frozen=True)
class Samples:
    """Trials as arrays, a row each: the point in the unit cube, the graph, the score and its error.

    A failed trial takes the worst score of its graph, so that models steer away from it.
    Graphs on which every trial failed are left out.
    """

    points: Array
    graphs: Array
    scores: Array
    errors: Array
    failed: Array

    @classmethod
    def of(cls, space: Space, history: Sequence[Observation]) -> "Samples":
        worst: dict[str, float] = {}
        for trial in history:
            if trial.val is not None:
                worst[trial.graph] = min(trial.val, worst.get(trial.graph, trial.val))
        kept = [trial for trial in history if trial.graph in worst]
        points = np.array([space.encode(trial.params) for trial in kept])
        return cls(
            points.reshape(len(kept), len(space.dimensions)),
            np.array([trial.graph for trial in kept], str),
            np.array([worst[trial.graph] if trial.val is None else trial.val for trial in kept]),
            np.array([trial.val_se or 0.0 for trial in kept]),
            np.array([trial.val is None for trial in kept], bool),
        )

    @property
    def varied(self) -> bool:
        """Whether any two trials on one graph scored differently, so that a model can learn."""
        return any(np.ptp(self.scores[self.graphs == graph]) > 0 for graph in set(self.graphs))


def full_trials(history: Sequence[Observation]) -> list[Observation]:
    return [trial for trial in history if trial.graph == FULL]


def capped_history(history: Sequence[Observation]) -> list[Observation]:
    """A Gaussian process takes cubic time, so of many full trials it gets the latest and best."""
    full = [index for index, trial in enumerate(history) if trial.graph == FULL]
    older = sorted(full[: -MAX_GP_TRIALS // 2], key=lambda index: -(history[index].val or 0))
    dropped = set(older[MAX_GP_TRIALS // 2 :])
    return [trial for index, trial in enumerate(history) if index not in dropped]


def identity(space: Space, params: Params) -> tuple[Any, ...]:
    return tuple(params[name] for name in space.names)


def not_yet_run(
    space: Space, plan: Iterable[Proposal], history: Sequence[Observation]
) -> list[Proposal]:
    """The plan without repeats, and without the trials that the history already holds."""
    seen = {(trial.graph, identity(space, trial.params)) for trial in history}
    remaining = []
    for proposal in plan:
        key = proposal.graph, identity(space, proposal.params)
        if key not in seen:
            seen.add(key)
            remaining.append(proposal)
    return remaining
