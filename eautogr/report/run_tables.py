"""The tables of one run, which its page and `eautogr explain` both show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from eautogr.report.names import display, score, spaced
from eautogr.report.standing import error_of, items_text, plus_minus, verdict
from eautogr.report.table import Cell, Table, cells
from eautogr.terminal import duration, params_text, printable
from runners.explain.findings import SURE, Ablation
from runners.graphs.profile import FULL
from runners.study.result import COMBINATION, StudyResult, tuned_params
from runners.trial import Trial
from runners.wording import counted
from runners.workers import OK

REST = "the_rest"
PHASE_WORDS = {
    "loading": "reading and splitting the data",
    "choosing": "choosing trials",
    "export": "the final model and its files",
    REST: "starting workers, and the rest",
}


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
    note = "Each algorithm is at its best trial. The combination is a model of all their outputs."
    notes = [note] * any(row["algo"] == COMBINATION for row in run.leaderboard)
    return Table("The algorithms, the best on validation first", header, "lrrrr", rows, notes=notes)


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
    notes += [
        "A baseline has fixed settings, so it may differ from the algorithm of its name above."
    ] * ("auto" in summary)
    return Table("The winner and the baselines", header, "lrr", rows, notes=notes)


def ablations_table(run: StudyResult) -> Table:
    rows = [
        cells(
            f"{each.param}: {each.start} → {each.value}",
            score(each.val),
            "–" if each.change is None else f"{each.change:+.4f} ± {score(each.se)}",
            f"{each.work:.2f} ×",
            each.trial or "–",
            _reading(each),
        )
        for each in run.explanation.ablations
    ]
    header = ["Change", "Validation", "Difference", "Work", "From trial", "Reading"]
    note = (
        f"Each row changes one value of trial {run.explanation.ablated}, and scores that on the "
        "same validation items. ± is the error of the difference. Work is the estimated cost of "
        f"training, against that trial's. Worse and better take a difference of over {SURE} errors."
    )
    if (again := run.explanation.retrained) is not None:
        note += f" Trained with another seed, that trial scored {score(again)}."
    return Table("The ablations", header, "lrrrrl", rows, notes=[note]).without_empty_columns()


def _reading(ablation: Ablation) -> str:
    side = "better" if (ablation.change or 0) > 0 else "worse"
    hinted = abs(ablation.change or 0) > 2 * (ablation.se or 0)
    unclear = f"perhaps {side}" if hinted else "cannot tell"
    words = {"lower": side, "higher": side, "same": "as good", "unclear": unclear}
    return words.get(ablation.outcome, spaced(ablation.outcome))


def trials_table(run: StudyResult) -> Table:
    """Under `algo=auto` the members' own tables have the column for each hyperparameter."""
    note = "No tuner sees a test score. A heading sorts its column."
    note += " Bold: the winner." * bool(run.best.trial)
    if len(run.full_trials) < len(run.trials):
        note += " The missing numbers are trials on subgraphs."
    return _trials(run, "The trials on the whole data", run.full_trials, [note])


def further_trials_tables(run: StudyResult) -> list[Table]:
    """Of each member that had several trials, and those on subgraphs."""
    groups = defaultdict(list)
    for trial in run.trials:
        if trial.graph != FULL:
            groups["The trials on subgraphs" + f", of {trial.algo}" * bool(trial.algo)].append(
                trial
            )
        elif trial.algo:
            groups[f"The trials of {trial.algo}"].append(trial)
    return [_trials(run, title, trials, []) for title, trials in groups.items() if len(trials) > 1]


def _trials(run: StudyResult, title: str, trials: Sequence[Trial], notes: list[str]) -> Table:
    settings, mixed = run.summary["settings"], len({trial.algo for trial in trials}) > 1
    names = ["Algorithm", "Settings"] if mixed else [*tuned_params(settings, trials[0])]

    def row(trial: Trial) -> list[Cell]:
        tuned = tuned_params(settings, trial)
        texts = (
            *(trial.trial, "" if trial.graph == FULL else trial.graph, outcome(trial)),
            plus_minus(trial.test, trial.test_se),
            *([trial.algo, params_text(tuned)] if mixed else tuned.values()),
            *(f"{trial.seconds:.1f}", "" if trial.status == OK else trial.note),
        )
        return [Cell(str(text), bold=trial.trial == run.best.trial) for text in texts]

    header = ["Trial", "Subgraph", "Validation", "Test", *names, "Seconds", "Why it failed"]
    aligns = "rlrr" + "rl"[mixed] * len(names) + "rl"
    table = Table(title, header, aligns, [*map(row, trials)], notes=notes, sortable=True)
    return table.without_empty_columns()


def reasons_table(run: StudyResult) -> Table:
    rows = [cells(t.trial, expectation(t), outcome(t), why(t)) for t in run.full_trials]
    table = Table(
        "Why each trial was chosen", ["Trial", "Expected", "Validation", "Why"], "rrrl", rows
    )
    note = "Expected: the tuner's forecast of the validation score, made before the trial ran."
    notes = [note] * any(trial.predicted is not None for trial in run.full_trials)
    return replace(table, notes=notes).without_empty_columns()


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
        seconds = f"{sum(trial.seconds for trial in trials):.1f}"
        rows.append(
            cells(name, f"{size['nodes']:,}", f"{size['edges']:,}", len(trials), span, seconds)
        )
    header = ["Subgraph", "Nodes", "Edges", "Trials", "Validation", "Seconds"]
    return Table("The subgraphs", header, "lrrrrr", rows)


def phase_seconds(run: StudyResult) -> dict[str, float]:
    """They sum to the run's seconds. A phase of fits counts for no more than those took."""
    fits = {
        "full_trials": sum(trial.seconds for trial in run.full_trials),
        "subgraph_trials": sum(trial.seconds for trial in run.trials if trial.graph != FULL),
    }
    phases = {name: min(own, fits.get(name, own)) for name, own in run.summary["phases"].items()}
    return phases | {REST: max(run.summary["seconds"] - sum(phases.values()), 0)}


def rounded_parts(parts: Iterable[float], digits: int) -> list[str]:
    """The parts and then their sum, rounded so that they still add up."""
    totals = [round(total, digits) for total in accumulate(parts, initial=0.0)]
    return [f"{each:.{digits}f}" for each in (*(b - a for a, b in pairwise(totals)), totals[-1])]


def phases_table(run: StudyResult) -> Table:
    phases = phase_seconds(run)
    total = max(sum(phases.values()), 1e-9)
    shares = rounded_parts((100 * seconds / total for seconds in phases.values()), 0)
    names = [*(PHASE_WORDS.get(name, spaced(name)) for name in phases), "everything"]
    *rows, last = map(cells, names, rounded_parts(phases.values(), 1), shares)
    note = "Seconds by the clock, so trials that ran side by side count once."
    return Table("Where the time went", ["Phase", "Seconds", "%"], "lrr", rows, [last], [note])
