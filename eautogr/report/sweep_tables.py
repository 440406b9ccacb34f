"""The tables that a sweep's page shows for each case."""

import os
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from eautogr.report.cases import GRAPH_TASK, VERDICT_WORDS, Case
from eautogr.report.names import score, spaced
from eautogr.report.run_tables import configuration
from eautogr.report.standing import score_text
from eautogr.report.table import Cell, Table, cells
from eautogr.terminal import duration
from runners.study.result import StudyResult
from runners.study.store import PAGE


def costs_table(case: Case) -> Table:
    phases = list(dict.fromkeys(name for run in case.runs for name in run.summary["phases"]))
    rows = []
    for tuner, runs in case.cells.items():
        means = [fmean(run.summary["phases"].get(name, 0) for run in runs) for name in phases]
        total = fmean(run.summary["seconds"] for run in runs)
        rows.append(cells(tuner.label, *map(duration, [*means, total])))
    header = ["Tuner", *(spaced(name).capitalize() for name in phases), "Everything"]
    return Table("What each phase cost, on average", header, "l" + "r" * (len(phases) + 1), rows)


def runs_table(case: Case, out: Path) -> Table:
    """Each run links to its own page, by a path from `out`."""
    rows = []
    for tuner, runs in case.cells.items():
        for run in runs:
            best, transfer = run.best, run.explanation.transfer
            seed, fold = run.repeat
            rows.append(
                [
                    Cell(tuner.label, link=_link(run, out)),
                    *cells(
                        f"{seed}, fold {fold}" if case.task == GRAPH_TASK else seed,
                        score(best.val),
                        score_text(run.summary),
                        configuration(run.summary["settings"], best),
                        _finding(run),
                        "–"
                        if not transfer or transfer.correlation is None
                        else transfer.correlation,
                    ),
                ]
            )
    header = [
        "Tuner",
        "Seed",
        "Validation",
        "Test",
        "Best configuration",
        "Matters most",
        "Transfer",
    ]
    note = "Transfer: rank correlation of the subgraphs' forecasts with the full-graph scores."
    return Table("The runs", header, "lrrrllr", rows, notes=[note])


def _finding(run: StudyResult) -> str:
    explanation = run.explanation
    if explanation.verdict == "ranked":
        return explanation.importance[0].param
    return VERDICT_WORDS[explanation.verdict]


def _link(run: StudyResult, out: Path) -> str:
    if run.folder is None or not (run.folder / PAGE).exists():
        return ""
    path = Path(os.path.relpath(run.folder.resolve() / PAGE, out.resolve()))
    return quote(path.as_posix(), errors="surrogateescape")
