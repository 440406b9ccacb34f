"""Graph classification: accuracy with the folds pooled, beside the baselines and the talk."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from eautogr.report.cases import Case, Tuner
from eautogr.report.comparison import MARKS_NOTE, baseline_mark
from eautogr.report.names import display, mean_and_spread, spaced
from eautogr.report.node_tables import variant_marks, variant_notes
from eautogr.report.published import talk_accuracy
from eautogr.report.table import Cell, Table, cells
from runners.study.result import StudyResult
from runners.wording import counted


def graph_table(cases: Sequence[Case]) -> Table:
    baselines = list(dict.fromkeys(name for case in cases for name in case.baselines))
    marked = zip(cases, variant_marks(cases), strict=True)
    rows = []
    for _, of_dataset in groupby(marked, key=lambda pair: pair[0].dataset):
        entries = [(case, mark, tuner) for case, mark in of_dataset for tuner in case.cells]
        for case, mark, tuner in entries:
            rivals = [c.scores(t) for c, _, t in entries if _splits(c, t) == _splits(case, tuner)]
            leads = len(rivals) > 1 and fmean(case.scores(tuner)) >= max(map(fmean, rivals))
            rows.append(_row(case, mark, tuner, leads, baselines))
    metrics = ", ".join(dict.fromkeys(display(case.summary["metric"]) for case in cases))
    scores = "Accuracy" if metrics == "accuracy" else "Score"
    header = ["Data set", "Model", "Configuration", "Folds", scores, "Published"]
    return Table(
        "Graph classification",
        [*header, *(spaced(name).capitalize() for name in baselines)],
        "lll" + "r" * (3 + len(baselines)),
        rows,
        notes=[
            f"Test {metrics} in percent: mean ± standard deviation over the folds. A tuned "
            "configuration is chosen anew in each fold, on validation data. Bold: the highest mean "
            "among models tested on the same folds. Baselines are on the row's folds.",
            MARKS_NOTE.format("the model"),
            *variant_notes(cases),
            "Published: the slides of Tzeng and Wu (ICML 2019), on other folds and model sizes, "
            "and with copies of a graph free to cross the folds.",
        ],
    )


def _row(case: Case, mark: str, tuner: Tuner, leads: bool, baselines: Sequence[str]) -> list[Cell]:
    runs = case.cells[tuner]
    tuned = f"tuned: {tuner.label}, {counted(case.summary['trials'], 'trial')}"
    seeds, folds = ({run.repeat[part] for run in runs} for part in (0, 1))
    count = str(len(folds))
    if len(seeds) > 1:
        whole = len(runs) == len(seeds) * len(folds)
        count = f"{count} × {len(seeds)} seeds" if whole else f"{len(runs)} in {len(seeds)} seeds"
    published = talk_accuracy(case.summary)
    metric = "" if case.summary["metric"] == "accuracy" else f" ({display(case.summary['metric'])})"
    return [
        *cells(display(case.dataset) + metric, display(case.algo) + mark),
        *cells(tuned if runs[0].space.dimensions else "fixed", count),
        Cell(_percent(case.scores(tuner)), bold=leads),
        Cell("–" if published is None else f"{100 * published:.1f}", faint=True),
        *(_baseline(runs, name) for name in baselines),
    ]


def _baseline(runs: Sequence[StudyResult], name: str) -> Cell:
    scores = [run.summary["baselines"][name] for run in runs if name in run.summary["baselines"]]
    return Cell(baseline_mark(runs, name) + _percent(scores))


def _percent(scores: Sequence[float]) -> str:
    return mean_and_spread([100 * score for score in scores], 1)


def _splits(case: Case, tuner: Tuner) -> tuple[object, ...]:
    settings = case.runs[0].settings
    problem = settings["dataset"], settings["task"] | {"fold": None}, settings["inputs"]
    return *problem, [run.repeat for run in case.cells[tuner]]
