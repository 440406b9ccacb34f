"""The tables of one run, which its page and `eautogr explain` both show."""

from collections.abc import Mapping
from typing import Any

from eautogr.report.names import display, score, spaced
from eautogr.report.standing import error_of, items_text, plus_minus, verdict
from eautogr.report.table import Cell, Table, cells
from eautogr.terminal import duration, params_text, printable
from runners.study.result import COMBINATION, StudyResult, tuned_params
from runners.trial import Trial
from runners.wording import counted
from runners.workers import OK


def configuration(settings: Mapping[str, Any], trial: Trial) -> str:
    """The member, if the study has several, and the tuned hyperparameters."""
    return f"{printable(trial.algo)} {params_text(tuned_params(settings, trial))}".strip()


def winner_text(run: StudyResult) -> str:
    best = run.best
    if best.algo == COMBINATION:
        return f"the combination of {counted(len(best.params), 'algorithm')}"
    return f"{best.algo} {params_text(best.params)}".strip()


def best_text(run: StudyResult) -> str:
    return f"trial {run.best.trial}, " * bool(run.best.trial) + winner_text(run)


def leaderboard_table(run: StudyResult) -> Table:
    rows = [
        [
            Cell(text, bold=row["algo"] == run.best.algo)
            for text in (
                row["algo"],
                spaced(row["status"])
                if row["val"] is None
                else plus_minus(row["val"], row["val_se"]),
                plus_minus(row["test"], row["test_se"]),
                str(row["trials"] or "–"),
                duration(row["seconds"]) if row["seconds"] else "–",
            )
        ]
        for row in run.leaderboard
        if row["status"] != "baseline"
    ]
    header = ["Algorithm", "Validation", "Test", "Trials", "Time"]
    return Table("The algorithms, the best on validation first", header, "lrrrr", rows)


def scores_table(run: StudyResult) -> Table:
    summary = run.summary
    winner = f"{display(summary['algo'])}, {'the winner' if 'auto' in summary else 'best trial'}"
    scores = {None: run.test} | summary["baselines"]
    rows = [
        [
            Cell(spaced(name) if name else winner),
            Cell(
                plus_minus(value, error_of(summary, name).get("se")), value == max(scores.values())
            ),
            Cell(items_text(summary, name) or "–"),
        ]
        for name, value in scores.items()
    ]
    header = ["Method", f"Test {display(summary['metric'])}", "Scored on"]
    notes = [verdict(summary) + " ± is one standard error." * bool(error_of(summary))]
    return Table("Beside methods that need no tuning", header, "lrr", rows, notes=notes)


def trials_table(run: StudyResult) -> Table:
    best = run.best.trial
    rows = [
        [
            Cell(text, bold=trial.trial == best)
            for text in (
                str(trial.trial),
                expectation(trial),
                outcome(trial),
                plus_minus(trial.test, trial.test_se),
                duration(trial.seconds),
                configuration(run.summary["settings"], trial),
                why(trial),
            )
        ]
        for trial in run.full_trials
    ]
    header = ["Trial", "Expected", "Validation", "Test", "Time", "Configuration", "Why"]
    note = (
        "Expected: the tuner's forecast of the validation score ± one standard deviation, as "
        "recorded before the trial ran. Bold: the best on validation. No tuner sees a test score."
    )
    return Table("Why each full trial was chosen", header, "rrrrrll", rows, notes=[note])


def expectation(trial: Trial) -> str:
    return plus_minus(trial.predicted, trial.uncertainty)


def why(trial: Trial) -> str:
    reason = trial.reason and trial.reason.rstrip(".") + "."
    return f"{reason} ({trial.note})" if trial.note else reason


def outcome(trial: Trial) -> str:
    return score(trial.val) if trial.status == OK else spaced(trial.status)


def subgraphs_table(run: StudyResult) -> Table:
    rows = []
    for name, size in run.summary["subgraphs"].items():
        trials = [trial for trial in run.trials if trial.graph == name]
        scores = [trial.val for trial in trials if trial.val is not None]
        span = f"{min(scores):.3f} to {max(scores):.3f}" if scores else "–"
        seconds = duration(sum(trial.seconds for trial in trials))
        rows.append(
            cells(name, f"{size['nodes']:,}", f"{size['edges']:,}", len(trials), span, seconds)
        )
    header = ["Subgraph", "Nodes", "Edges", "Trials", "Validation", "Time"]
    notes = ["trials.csv has each of these trials, and why it was chosen."]
    return Table("The subgraphs", header, "lrrrrr", rows, notes=notes)


def phases_table(run: StudyResult) -> Table:
    phases, total = run.summary["phases"], run.summary["seconds"]
    rows = [
        cells(spaced(name), duration(seconds), f"{100 * seconds / max(total, 1e-9):.0f} %")
        for name, seconds in phases.items()
    ]
    footer = [cells("everything", duration(total), "")]
    return Table("What each phase cost", ["Phase", "Time", "Share"], "lrr", rows, footer)
