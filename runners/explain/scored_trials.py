"""The trials that have a validation score, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runners.arrays import Array
from runners.graphs.profile import FULL
from runners.trial import Trial
from runners.tuners.space import Space

MIN_ERROR = 1e-4
SAME_SPOT = 0.1  # trials closer than this share of every range count as one point


@dataclass(frozen=True)
class ScoredTrials:
    """A row for each trial. Tuners give a failed trial a made-up score; an explanation does not."""

    numbers: Array
    points: Array
    graphs: Array
    scores: Array
    errors: Array

    @classmethod
    def of(cls, space: Space, trials: Sequence[Trial]) -> "ScoredTrials":
        kept = [trial for trial in trials if trial.val is not None]
        points = np.array([space.encode(trial.params) for trial in kept])
        return cls(
            np.array([trial.trial for trial in kept], int),
            points.reshape(len(kept), len(space.dimensions)),
            np.array([trial.graph for trial in kept], str),
            np.array([trial.val for trial in kept], float),
            np.fmax(np.array([trial.val_se for trial in kept], float), MIN_ERROR),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Array) -> "ScoredTrials":
        return ScoredTrials(*(column[rows] for column in vars(self).values()))

    @property
    def on_full(self) -> Array:
        return self.graphs == FULL

    @property
    def same_graph(self) -> Array:
        return self.graphs[:, None] == self.graphs

    @property
    def centred(self) -> Array:
        """Each score less the mean on its graph."""
        same = self.same_graph
        return self.scores - same @ self.scores / same.sum(axis=1)

    @property
    def spots(self) -> int:
        """How many trials are not close to an earlier one."""
        close = np.abs(self.points[:, None] - self.points).max(axis=2) < SAME_SPOT
        return int(np.count_nonzero(~np.tril(close, -1).any(axis=1)))

    @property
    def width(self) -> float:
        """How widely the trials are spread over the ranges: 1 for uniform draws."""
        return float(self.points.std(axis=0).mean() * np.sqrt(12))

    @property
    def scatter(self) -> float:
        """How much scores on one graph differ, in units of their sampling error."""
        freedom = max(len(self) - len(set(self.graphs)), 1)
        return float(np.sqrt(((self.centred / self.errors) ** 2).sum() / freedom))

    def thinned(self, most: int) -> "ScoredTrials":
        """At most `most` trials, evenly spaced; subgraph trials give way first, down to a third."""
        full, cheap = np.flatnonzero(self.on_full), np.flatnonzero(~self.on_full)
        cheap = _spaced(cheap, max(most - len(full), most // 3))
        return self[np.concatenate([cheap, _spaced(full, most - len(cheap))])]


def _spaced(rows: Array, most: int) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]
