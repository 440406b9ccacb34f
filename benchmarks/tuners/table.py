"""A case's stored trials, and the scale on which regret is measured."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.tuners.cases import Case
from eautogr.components import build_algorithm, build_space
from runners.algos.base import Algorithm
from runners.arrays import Array, Params, random_stream
from runners.graphs.profile import FULL
from runners.tuners.base import Observation
from runners.tuners.gaussian_process import squared_distances
from runners.tuners.space import Range, Space

MIN_AGREEMENT = 0.5
HIGHEST_FLOOR = 0.5


@dataclass(frozen=True, eq=False)
class StoredGraph:
    """A `Profile`, and the trials that were run on its graph. NaN scores are failures."""

    kind: str
    fraction: float
    nodes: int
    edges: int
    cut_seconds: float
    statistics: Array
    signature: Array
    configurations: list[Params]
    points: Array
    val: Array
    val_se: Array
    test: Array
    seconds: Array

    def nearest(self, point: Array, taken: list[int]) -> int:
        distances = ((self.points - point) ** 2).sum(axis=1)
        distances[taken] = np.inf
        return int(distances.argmin())

    def observation(self, name: str, row: int) -> Observation:
        if np.isnan(self.val[row]):
            return Observation(name, self.configurations[row], None)
        val, error = float(self.val[row]), float(self.val_se[row])
        return Observation(name, self.configurations[row], val, error)


class Table:
    def __init__(self, case: Case, space: Space, algorithm: Algorithm) -> None:
        self.case, self.space, self.algorithm = case, space, algorithm
        trials = _read(case.trials_file)
        self.graphs = {
            row["graph"]: _stored(space, row, [t for t in trials if t["graph"] == row["graph"]])
            for row in _read(case.graphs_file)
        }
        self.full = self.graphs[FULL]

    @classmethod
    def load(cls, case: Case) -> "Table":
        return cls(case, build_space(case.config), build_algorithm(case.config))

    @cached_property
    def _random_rows(self) -> Array:
        """The rows on which uniform draws land, so that the faces do not count for more."""
        draws = random_stream(0, "median").random((4000, len(self.space.dimensions)))
        return squared_distances(self.space.snap(draws), self.full.points).argmin(axis=1)

    @cached_property
    def best(self) -> float:
        return float(np.nanmax(self.full.test))

    @cached_property
    def median(self) -> float:
        return float(np.nanmedian(self.full.test[self._random_rows]))

    @cached_property
    def trial_seconds(self) -> float:
        """What a random trial on the full graph takes, on average."""
        return float(self.full.seconds[self._random_rows].mean())

    @cached_property
    def agreement(self) -> float:
        return float(spearmanr(self.full.val, self.full.test, nan_policy="omit").statistic)

    @cached_property
    def floor(self) -> float:
        """The regret after running every stored configuration."""
        return self.regret(list(range(len(self.full.val))))

    @property
    def is_noise(self) -> bool:
        """Validation says little of test, or even running the whole table leaves much regret."""
        return self.agreement < MIN_AGREEMENT or self.floor >= HIGHEST_FLOOR

    def regret(self, rows: list[int]) -> float:
        """Of the row with the best validation score: 0 is the best test score, 1 the median.

        With no scored row, a user would have to guess a configuration, which counts as 1.
        """
        if np.isnan(self.full.val[rows]).all():
            return 1.0
        chosen = rows[np.nanargmax(self.full.val[rows])]
        return float((self.best - self.full.test[chosen]) / (self.best - self.median))


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _stored(space: Space, graph: dict[str, str], trials: list[dict[str, str]]) -> StoredGraph:
    kinds = {d.name: int if isinstance(d, Range) and d.integer else float for d in space.dimensions}
    configurations = [
        {name: kind(trial[name]) for name, kind in kinds.items()} | space.fixed for trial in trials
    ]
    return StoredGraph(
        graph["kind"],
        float(graph["fraction"]),
        int(graph["nodes"]),
        int(graph["edges"]),
        float(graph["cut_seconds"]),
        np.array(graph["statistics"].split(), float),
        np.array(graph["signature"].split(), float),
        configurations,
        np.array([space.encode(params) for params in configurations]),
        *(
            np.array([float(trial[column] or "nan") for trial in trials])
            for column in ("val", "val_se", "test", "seconds")
        ),
    )
