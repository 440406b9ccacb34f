"""The charts of the pages: what each one shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eautogr.report.cases import Case, Tuner
from eautogr.report.curves import by_seconds, by_trials, progress
from eautogr.report.names import TUNER_ORDER, display
from eautogr.report.svg import Chart, Series, chart
from runners.explain.findings import Effect
from runners.graphs.profile import FULL
from runners.study.result import StudyResult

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
    each = np.array([trial.val for trial in run.full_trials], float)

    def over(x: np.ndarray) -> list[Series]:
        return [
            Series("steps", BLUE, x, steps.val, label="best validation so far"),
            Series("steps", RED, x, steps.test, label="its test score"),
            Series("dots", GREY, x, each, label="each trial, validation"),
        ]

    return [
        Figure(chart(over(steps.trials), TRIALS_LABEL, metric, "whole")),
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
    extent = [bound for e in effects for bound in (min(e.low), max(e.high))]
    return [
        Figure(_effect(run, effect, extent), effect.param, effect.sentence) for effect in effects
    ]


def _effect(run: StudyResult, effect: Effect, extent: list[float]) -> Chart:
    listed = effect.scale == "choices"
    place = effect.values.index if listed else float
    scored = [trial for trial in run.trials if trial.val is not None]
    full = [(place(t.params[effect.param]), t.val) for t in scored if t.graph == FULL]
    cheap = [place(t.params[effect.param]) for t in scored if t.graph != FULL]
    x, band = [place(value) for value in effect.values], (effect.low, effect.high)
    tried, scores = np.array(full, float).T
    series = [
        Series("ranges" if listed else "line", BLUE, x, effect.mean, band),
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
    return [Figure(chart([dots], "Forecast gain over an average subgraph trial", metric))]
