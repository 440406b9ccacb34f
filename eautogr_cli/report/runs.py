"""A finished run, as the report sees it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runners.errors import InputError
from runners.explain.files import read_explanation
from runners.explain.findings import Explanation
from runners.graphs.profile import FULL
from runners.store import FORMAT, SUMMARY_FILE, read_summary, read_trials
from runners.trial import Trial
from runners.tuners.space import Space

NUMBER = (int, float)
SUMMARY_SHAPE = {
    **dict.fromkeys(("study", "dataset", "algo", "task", "tuner", "metric"), str),
    **dict.fromkeys(("format", "seed", "trials"), int),
    "baselines": [NUMBER],
    "phases": [NUMBER],
    "seconds": NUMBER,
    "settings": {"algo": {"space": dict}}
    | dict.fromkeys(("dataset", "task", "tuner", "inputs"), dict),
    "best": {"trial": int, "params": dict, "val": NUMBER, "test": NUMBER},
}


@dataclass(frozen=True)
class Run:
    """`folder` is None for a run that was read from a record."""

    summary: dict[str, Any]
    trials: list[Trial]
    explanation: Explanation
    folder: Path | None = None

    @property
    def test(self) -> float:
        """Of the trial with the best validation score."""
        return self.summary["best"]["test"]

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


def read_run(folder: Path) -> Run:
    summary = read_summary(folder)
    check_summary(summary, folder / SUMMARY_FILE)
    return checked(Run(summary, read_trials(folder), read_explanation(folder), folder), folder)


def check_summary(summary: Any, source: Path) -> None:
    if _has_shape(summary, {"format": int}) and summary["format"] != FORMAT:
        raise InputError(f"{source} has format {summary['format']}, not {FORMAT}. Upgrade eautogr.")
    if not _has_shape(summary, SUMMARY_SHAPE):
        raise InputError(f"{source} is not a run's summary, or is damaged.")


def checked(run: Run, source: Path) -> Run:
    """Refuse a run whose trials are not those that its summary speaks of."""
    best = run.summary["best"]["trial"]
    winners = [t for t in run.full_trials if t.trial == best and t.test is not None]
    if len(run.full_trials) != run.summary["trials"] or not winners:
        raise InputError(
            f"The trials in {source} do not match its summary. Run its study again to finish it."
        )
    return run


def _has_shape(value: Any, shape: Any) -> bool:
    """A list as `shape` stands for a mapping whose values all have the shape in it."""
    if isinstance(shape, list):
        return isinstance(value, dict) and all(_has_shape(v, *shape) for v in value.values())
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    return isinstance(value, dict) and all(_has_shape(value.get(k), s) for k, s in shape.items())
