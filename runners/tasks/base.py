"""What the trial loop needs of a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from runners.arrays import Params
from runners.graphs.profile import Profile, SubgraphRequest
from runners.tasks.metrics import Estimate


@dataclass(frozen=True)
class Scores:
    """Fractions, higher is better. `val_se` is the sampling error of `val`.

    A subgraph has no test data. `note` names a choice made on validation data, if any.
    """

    val: float
    val_se: float
    test: Estimate | None = None
    note: str = ""


@dataclass(frozen=True)
class ExportOptions:
    """
    formats: of the embeddings, among csv, word2vec and npz.
    top_links: new links predicted for each node.
    """

    formats: Sequence[str] = ("csv",)
    top_links: int = 10


class Problem(Protocol):
    """A data set with its split. It is pickled once for each worker process."""

    @property
    def metric(self) -> str: ...

    @property
    def test_items(self) -> tuple[int, str]:
        """How many items a test score counts, and whether they are nodes, edges or graphs."""

    @property
    def profile(self) -> Profile:
        """Describes what training may see."""

    def describe(self) -> list[str]:
        """The split, in a line or two."""

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> Sequence["Problem | None"]:
        """A cheap problem for each request, from training data alone; None where none is useful."""

    def warm_up(self) -> None:
        """Compile what scoring needs. Each worker calls it once, off the trial clock."""

    def evaluate(self, algorithm: Any, params: Params, seed: int, threads: int) -> Scores: ...

    def baselines(self) -> dict[str, Estimate]:
        """Test scores of methods that need no tuning."""

    def export(
        self,
        algorithm: Any,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        """Write the winner's embeddings, predictions and model. Returns notes for the user."""


class Task(Protocol):
    """A dataclass of settings, made from `conf/task/NAME.yaml`."""

    def metric_for(self, data: Any) -> str:
        """The metric that was asked for, or else the default for this data."""

    def prepare(self, data: Any, algorithm: Any, seed: int) -> Problem:
        """Split the data. Raises `InputError` if the data or the algorithm do not suit the task."""
