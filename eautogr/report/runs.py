"""A finished run, as the report sees it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runners.errors import InputError
from runners.explain.findings import Explanation, read_explanation
from runners.graphs.profile import FULL
from runners.study.identity import upgraded
from runners.study.store import SUMMARY_FILE, read_summary, require_known_format
from runners.study.trials_file import read_trials
from runners.trial import OK, Trial, best_trial
from runners.tuners.space import Space

PAGE = "report.html"
NUMBER = (int, float)
SUMMARY_SHAPE: dict[str, Any] = {
    **dict.fromkeys(("study", "dataset", "algo", "task", "tuner", "metric"), str),
    **dict.fromkeys(("format", "seed", "trials"), int),
    "best": {"test": NUMBER},
    "baselines": [NUMBER],
    "phases": [NUMBER],
    "subgraphs": [{"nodes": int, "edges": int}],
    "seconds": NUMBER,
    "versions": dict,
    "settings": {"algo": {"space": dict}}
    | dict.fromkeys(("dataset", "task", "tuner", "inputs"), dict),
}
ERRORS_SHAPE = {
    "best": {"test": NUMBER, "test_se": NUMBER, "test_items": int},
    "items": str,
    "baseline_errors": [{"se": NUMBER, "items": int}],
}
# A record leaves these out: they speak of the user's own files, and only a run's page needs them.
FOLDER_SHAPE = {"data": list, "split": list, "notes": list}


@dataclass(frozen=True)
class Run:
    """`folder` is None for a run that was read from a record."""

    summary: dict[str, Any]
    trials: list[Trial]
    explanation: Explanation
    folder: Path | None = None

    @property
    def best(self) -> Trial:
        best = best_trial(self.trials)
        assert best is not None  # `checked` refuses a run without one
        return best

    @property
    def test(self) -> float:
        return self.best.test or 0.0

    @property
    def settings(self) -> dict[str, Any]:
        return upgraded(self.summary["settings"])

    @property
    def repeat(self) -> tuple[int, int]:
        """Seed and fold: all that may differ between the runs of one cell."""
        return self.summary["seed"], self.summary["settings"]["task"].get("fold") or 0

    @property
    def key(self) -> tuple[str, int]:
        """The same for two copies of a run."""
        return self.summary["study"], self.summary["trials"]

    @property
    def space(self) -> Space:
        return Space.parse(self.summary["settings"]["algo"]["space"])

    @property
    def full_trials(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.graph == FULL]


def read_run(folder: Path, explain: Callable[[Path], Explanation] = read_explanation) -> Run:
    summary = read_summary(folder)
    check_summary(summary, folder / SUMMARY_FILE, SUMMARY_SHAPE | FOLDER_SHAPE)
    trials = read_trials(folder)
    # While a study is being extended, its newest trials are not yet in the summary.
    newer = [trial for trial in trials if trial.graph == FULL][summary["trials"] :]
    trials = trials[: len(trials) - len(newer)]
    return checked(Run(summary, trials, explain(folder), folder), folder)


def check_summary(summary: Any, source: Path, shape: dict[str, Any] = SUMMARY_SHAPE) -> None:
    if _has_shape(summary, {"format": int}):
        require_known_format(summary["format"], source)
        shape = shape | (ERRORS_SHAPE if summary["format"] > 1 else {})
    if not _has_shape(summary, shape):
        raise InputError(f"{source} is not a run's summary, or is damaged.")


def checked(run: Run, source: Path) -> Run:
    """Refuse a run whose trials are not those that its summary speaks of."""
    full, names = run.full_trials, set(run.space.names)
    scores = [(trial.val, trial.test) for trial in full if trial.status == OK]
    if (
        len(full) != run.summary["trials"]
        or not scores
        or not all(score is not None and math.isfinite(score) for pair in scores for score in pair)
        or not all(names <= set(trial.params) for trial in run.trials)
    ):
        raise InputError(f"The trials in {source} do not match its summary.")
    return run


def _has_shape(value: Any, shape: Any) -> bool:
    """A list as `shape` stands for a mapping whose values all have the shape in it."""
    if isinstance(shape, list):
        return isinstance(value, dict) and all(_has_shape(v, *shape) for v in value.values())
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    return isinstance(value, dict) and all(_has_shape(value.get(k), s) for k, s in shape.items())
