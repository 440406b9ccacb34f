"""`eautogr explain`: a run's explanation in plain words."""

import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from eautogr.progress import RunView, explanation_view
from eautogr.report import run_tables
from eautogr.report.advice import Adviser
from eautogr.report.names import display, score
from eautogr.report.standing import score_text
from eautogr.report.table import to_terminal
from eautogr.terminal import console, printable
from runners.errors import InputError, unknown
from runners.study.result import StudyResult, read_result
from runners.study.store import STUDY_FILE, SUMMARY_FILE
from runners.wording import counted

KEYS = (
    *("ablation_budget", "threads", "cluster", "isolate"),
    *("trial_timeout", "trial_memory", "time_budget"),
    *("data_dir", "device"),
)


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "eautogr explain",
        description="Say what mattered in a run and what to try next, why each trial was chosen, "
        "how well the subgraphs predicted the full graph, and where the time went.",
        epilog="The run's report.html shows the same with charts.",
    )
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder that `eautogr run` wrote")
    parser.add_argument(
        "keys",
        nargs="*",
        metavar="ablation_budget=N",
        help="first change the winner in more ways, for up to N times the work of the search",
    )
    options = parser.parse_intermixed_args(arguments)
    folder = options.run.expanduser()
    _require_one_run(folder)
    run, terminal = read_result(folder), console()
    if options.keys:
        if run.summary.get("keys", {}) is None:
            raise InputError(
                "This study holds Python objects. Repeat its call of eautogr.tune, with the same "
                "out and a higher ablation_budget."
            )
        run = _with_more_ablations(folder.absolute(), options.keys)
    for part in _account(run, terminal.width):
        terminal.print(part, "", soft_wrap=isinstance(part, str))
    return 0


def _with_more_ablations(folder: Path, words: list[str]) -> StudyResult:
    from eautogr.config import compose_job
    from eautogr.job import Job

    started = time.monotonic()
    for key in (word.partition("=")[0] for word in words):
        if key not in KEYS:
            raise unknown("key for explain", key, KEYS)
    job = Job(
        compose_job([str(folder / "config.yaml"), "time_budget=null", *words])
        | {"out": str(folder)}
    )
    job.budget = replace(job.budget, search=False)
    return job.run_alone(started, RunView(console()))


def _require_one_run(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one that `eautogr run` printed.")
    inside = sorted(path.parent for path in folder.glob(f"*/{SUMMARY_FILE}"))
    if inside and not (folder / STUDY_FILE).exists():
        raise InputError(
            f"{folder} holds {counted(len(inside), 'run')}. Name one, such as {inside[0]}, "
            "or compare them with `eautogr report`."
        )


def _account(run: StudyResult, width: int) -> Iterator[RenderableType]:
    explanation = run.explanation
    yield _result(run)
    if "auto" in run.summary:
        yield to_terminal(run_tables.leaderboard_table(run), width)
    yield explanation_view(adviser := Adviser(run))
    if explanation.ablations:
        yield to_terminal(run_tables.ablations_table(run), width)
    steps = adviser.steps(("gain", "wider", "cheaper"))
    lines = (
        f"  {line}"
        for each in steps
        for line in (each.sentence, each.command and f"  {each.command}")
        if line
    )
    yield printable(
        "\n".join(["What to try next", *lines, "To rerun the winner", f"  {adviser.rerun}", ""])
    )
    if explanation.effects:
        effects = [f"{effect.param}: {effect.sentence}" for effect in explanation.effects]
        yield _section("How each hyperparameter acts, averaged over the others", effects)
    yield _section("Why each full trial was chosen", list(_trial_lines(run)))
    if explanation.transfer:
        title = "How well the subgraphs predicted the full graph"
        yield _section(title, [explanation.transfer.sentence])
        yield to_terminal(run_tables.subgraphs_table(run), width)
    yield to_terminal(run_tables.scores_table(run), width)
    yield to_terminal(run_tables.phases_table(run), width)


def _result(run: StudyResult) -> Group:
    summary, best = run.summary, run.best
    algo, dataset, task, tuner, metric = (
        display(summary[key]) for key in ("algo", "dataset", "task", "tuner", "metric")
    )
    return _section(
        f"{algo} on {dataset}: {task}, tuner {tuner}, seed {summary['seed']}",
        [
            f"Best on validation: {run_tables.best_text(run)}",
            f"Its {metric} is {score(best.val)} on validation, {score_text(summary)} on test.",
        ],
    )


def _trial_lines(run: StudyResult) -> Iterator[str]:
    for trial in run.full_trials:
        tried = run_tables.configuration(run.summary["settings"], trial)
        best = " (best)" * (trial.trial == run.best.trial)
        expected = f"Expected {run_tables.expectation(trial)}. " * (trial.predicted is not None)
        yield f"Trial {trial.trial}{best}: {tried}"
        yield f"    {run_tables.why(trial)} {expected}Outcome: {run_tables.outcome(trial)}."


def _section(title: str, lines: list[str]) -> Group:
    """A line's leading spaces indent all that it wraps into."""
    body = [
        Padding.indent(Text(printable(line.lstrip())), 2 + len(line) - len(line.lstrip()))
        for line in lines
    ]
    return Group(Text(printable(title), "bold"), *body)
