"""The charts of the pages: the best score so far, the effects, and the subgraphs' forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from eautogr.report.cases import Case, Tuner
from eautogr.report.names import TUNER_ORDER, display
from eautogr.report.svg import Chart, Series, chart
from runners.arrays import Array
from runners.explain.findings import Effect
from runners.graphs.profile import FULL
from runners.study.result import COMBINATION, StudyResult

MAX_STEPS = 60
MIN_SECONDS = 1e-3
# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, RED, GREEN, ORANGE, PURPLE, GREY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#777777",
)
TUNER_COLOURS = dict(zip(TUNER_ORDER, (RED, BLUE, GREEN, ORANGE, PURPLE, GREY), strict=True))
SPARE_COLOURS = ("#56b4e9", "#8c564b", "#6a3d9a", "#a3a300", "#e7298a", "#1b5e20")
TRIALS_LABEL = "Trials on the full graph"
SECONDS_LABEL = "Seconds, with subgraph trials and choosing"


@dataclass(frozen=True)
class Progress:
    """One entry for each full trial. `val` and `test` are those of the best-validation trial so
    far, and NaN until one has succeeded. `seconds` count all trials and all choosing up to then.

    Under `algo=auto` one more entry has the final model."""

    trials: Array
    seconds: Array
    val: Array
    test: Array


@dataclass(frozen=True)
class Curve:
    """A mean over runs, with one standard error to each side."""

    x: Array
    mean: Array
    low: Array
    high: Array


def progress(run: StudyResult) -> Progress:
    clocks = accumulate(trial.seconds + trial.choose_seconds for trial in run.trials)
    best_val = best_test = np.nan
    rows: list[tuple[float, ...]] = []
    for trial, clock in zip(run.trials, clocks, strict=True):
        if trial.graph != FULL:
            continue
        if trial.val is not None and trial.test is not None and not trial.val <= best_val:
            best_val, best_test = trial.val, trial.test
        rows.append((len(rows) + 1, max(clock, MIN_SECONDS), best_val, best_test))
    if "auto" in run.summary:
        combining = sum(row["seconds"] for row in run.leaderboard if row["algo"] == COMBINATION)
        rows.append((len(rows) + 1, rows[-1][1] + combining, run.best.val or 0, run.test))
    return Progress(*np.array(rows).T)


def by_trials(runs: Sequence[StudyResult]) -> Curve:
    steps = [progress(run) for run in runs]
    return _pooled(steps[0].trials, np.array([step.test for step in steps]))


def by_seconds(runs: Sequence[StudyResult]) -> Curve:
    """A run that has ended keeps its last score."""
    steps = [progress(run) for run in runs]
    start = max(step.seconds[~np.isnan(step.test)][0] for step in steps)
    times = np.unique(np.concatenate([step.seconds for step in steps]))
    times = times[times >= start]
    times = times[np.unique(np.linspace(0, len(times) - 1, MAX_STEPS).round().astype(int))]
    scores = [step.test[np.searchsorted(step.seconds, times, "right") - 1] for step in steps]
    return _pooled(times, np.array(scores))


def _pooled(x: Array, scores: Array) -> Curve:
    """From where every run has a score, so that each point is a mean of the same runs."""
    known = ~np.isnan(scores).any(axis=0)
    x, scores = x[known], scores[:, known]
    error = scores.std(axis=0, ddof=1) / np.sqrt(len(scores)) if len(scores) > 1 else 0.0
    mean = scores.mean(axis=0)
    return Curve(x, mean, np.maximum(mean - error, 0), np.minimum(mean + error, 1))


@dataclass(frozen=True)
class Figure:
    chart: Chart
    title: str = ""
    caption: str = ""


def colours(tuners: Sequence[Tuner]) -> dict[Tuner, str]:
    """A built-in tuner has the same colour in every report."""
    free = dict(TUNER_COLOURS)
    others = iter(SPARE_COLOURS * len(tuners))
    return {tuner: free.pop(tuner.name, "") or next(others) for tuner in tuners}


def run_curves(run: StudyResult) -> list[Figure]:
    steps, metric = progress(run), display(run.summary["metric"])
    numbers, each = np.array([(trial.trial, trial.val) for trial in run.full_trials], float).T
    if len(steps.val) > len(each):
        numbers, each = np.append(numbers, numbers[-1] + 1), np.append(each, np.nan)

    def over(x: np.ndarray) -> list[Series]:
        return [
            Series("steps", BLUE, x, steps.val, label="best validation so far"),
            Series("steps", RED, x, steps.test, label="its test score"),
            Series("dots", GREY, x, each, label="each trial, validation"),
        ]

    return [
        Figure(chart(over(numbers), "Trial", metric, "whole")),
        Figure(chart([*over(steps.seconds), Series("rug", GREY, [0])], SECONDS_LABEL, metric)),
    ]


def case_curves(case: Case, colour: dict[Tuner, str]) -> list[Figure]:
    metric = f"Test {display(case.summary['metric'])}"
    trials, seconds = [], []
    for tuner, runs in case.cells.items():
        a, b = by_trials(runs), by_seconds(runs)
        trials.append(Series("line", colour[tuner], a.x, a.mean, (a.low, a.high), tuner.label))
        seconds.append(Series("steps", colour[tuner], b.x, b.mean, (b.low, b.high), tuner.label))
    return [
        Figure(chart(trials, TRIALS_LABEL, metric, "whole")),
        Figure(chart(seconds, SECONDS_LABEL, metric, "log")),
    ]


def effect_charts(run: StudyResult) -> list[Figure]:
    """All on one vertical scale, so that a weak effect looks weak."""
    effects = run.explanation.effects
    extent = [bound for e in effects for bound in (max(min(e.low), 0), min(max(e.high), 1))]
    return [
        Figure(_effect(run, effect, extent), effect.param, effect.sentence) for effect in effects
    ]


def _effect(run: StudyResult, effect: Effect, extent: list[float]) -> Chart:
    listed = effect.scale == "choices"
    place = effect.values.index if listed else float
    scored = [trial for trial in run.trials if trial.val is not None]
    full = [(place(t.params[effect.param]), t.val) for t in scored if t.graph == FULL]
    cheap = [place(t.params[effect.param]) for t in scored if t.graph != FULL]
    # Format 1 stored bands that leave the metric's range.
    mean, low, high = np.clip([effect.mean, effect.low, effect.high], 0, 1)
    x = [place(value) for value in effect.values]
    tried, scores = np.array(full, float).T
    series = [
        Series("ranges" if listed else "line", BLUE, x, mean, (low, high)),
        Series("dots", GREY, tried + 0.15 * listed, scores),
        Series("rug", GREY, cheap, extent),
    ]
    metric = f"Validation {display(run.summary['metric'])}"
    if listed:
        return chart(series, effect.param, metric, [str(value) for value in effect.values])
    whole = all(isinstance(value, int) for value in effect.values)
    scale = "log" if effect.scale == "log" else "whole" if whole else "linear"
    return chart(series, effect.param, metric, scale)


def transfer_chart(run: StudyResult) -> list[Figure]:
    transfer = run.explanation.transfer
    if transfer is None or transfer.correlation is None:
        return []
    scores = {trial.trial: trial.val for trial in run.trials}
    outcomes = np.array([scores[number] for number in transfer.trials], float)
    metric = f"Validation {display(run.summary['metric'])}, full graph"
    dots = Series("dots", BLUE, transfer.forecast, outcomes)
    drawn = chart([dots], "Forecast gain over an average subgraph trial", metric)
    return [Figure(drawn, "A dot for each trial", "Good forecasts make them rise to the right.")]
