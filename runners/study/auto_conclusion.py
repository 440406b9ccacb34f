"""The end of a study of `algo=auto`: combine the members, export the winner, and rank them all."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from runners.algos.base import Algorithm
from runners.algos.model import Model
from runners.auto.allocator import leaders
from runners.auto.final import Finalist, final_for
from runners.auto.members import Member, MemberError
from runners.auto.signals import Signal, measured
from runners.errors import one_line
from runners.graphs.profile import FULL
from runners.parallel import together
from runners.process_state import limited_threads
from runners.study.ablation_fits import beside_ablations
from runners.study.auto_loop import AutoLoop
from runners.study.conclusion import (
    Baselines,
    Conclusion,
    export_error,
    export_settings,
    require_winner,
    score_baselines,
    write_model,
)
from runners.study.loop import Progress
from runners.study.result import COMBINATION, AutoSummary, Best, Standing, standing
from runners.tasks.base import Problem, Scores
from runners.workers.requests import Request

LAST_SHARE, LAST_SECONDS = 0.02, 0.3  # of a `time_budget`, kept for the summary and the page


@dataclass
class Exported:
    """`winner` names a member or the combination. `embedder` is whose vectors were written."""

    winner: str
    scores: Scores
    finalists: list[str]
    embedder: str | None = None
    combination: Scores | None = None
    seconds: float = 0.0
    signals: list[Signal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _NoExport(Exception):
    """The time ran out, or else the message says what failed."""


def run_auto(loop: AutoLoop) -> Conclusion:
    """Under a time budget each export may be cut off, so cheaper ones go before it."""
    seconds, exports = loop.budget.seconds, list[Exported]()
    deadline = seconds and loop.started + seconds * (1 - LAST_SHARE) - LAST_SECONDS
    baselines: Baselines = {}

    def export(finalists: Sequence[Finalist], last: bool = False) -> bool:
        try:
            with loop.folder.timing("export"):
                limit = deadline if exports else None
                exports.append(_export(loop, finalists, limit, baselines if last else None))
        except _NoExport as error:
            if str(error) and len(finalists) > 1:  # all members at once may not fit in memory
                loop.notes.append(f"The members could not be combined: {error}.")
                return export(finalists[:1], last)
            if str(error) or not exports:
                raise export_error(loop, str(error)) from None
            return False
        return True

    def export_first() -> None:
        require_winner(loop)
        loop.recall(None, [*leaders(loop.members, loop.full_trials)][:1])
        export(loop.finalists())

    loop.run(export_first)
    require_winner(loop)
    loop.observe(Progress("combining"))
    if not (finalists := loop.finalists()):
        raise export_error(loop, "no member's best trial could be run again")
    if exports and finalists[0].member.name != exports[-1].winner:
        export(finalists[:1])
    complete = export(finalists, last=True) and loop.finished and bool(baselines)
    if seconds and not complete:
        loop.notes.append(
            f"time_budget ended the study after {len(loop.full_trials)} of {loop.wanted} full "
            f"trials{', before the members were combined' * (len(exports[-1].finalists) == 1)}. "
            "Running it again goes on from here."
        )
    return _conclusion(loop, exports[-1], baselines, complete)


def _export(
    loop: AutoLoop,
    finalists: Sequence[Finalist],
    deadline: float | None,
    baselines: Baselines | None,
) -> Exported:
    """Into `baselines`, if it is given, go their scores, which are taken meanwhile."""
    study, threads, found = loop.study, loop.full_threads, list[Exported]()
    settings = export_settings(loop.budget, loop.folder.exported["request"])
    ranker = next((member for member in study.members if member.combines), None)

    def write(staged: Path) -> tuple[list[str], int]:
        call = partial(_finish, finalists, ranker, study.seed, threads, settings)
        # The costliest member has the most in its worker's caches.
        names = [finalist.member.name for finalist in finalists]
        fitting = [loop.fitting(call, name) for name in reversed(loop.costs) if name in names]
        request: Request[Any] = max(fitting, key=lambda each: each.gpu)
        requests = [replace(request, fatal=(OSError,), folder=staged.absolute())]
        if baselines is not None:
            requests.append(Request(FULL, partial(score_baselines, study.task.name, study.seed)))
        outcomes = beside_ablations(loop, requests, deadline)
        if not outcomes or outcomes[0].value is None:
            raise _NoExport(outcomes[0].reason if outcomes else "")
        found.append(outcomes[0].value)
        if baselines is not None:
            baselines.update(*(outcome.value or {} for outcome in outcomes[1:]))
        return found[0].notes, found[0].scores.test.items if found[0].scores.test else 0

    loop.folder.publish_export({"trial": len(loop.folder.trials)} | settings, write)
    return found[0]


def _finish(finalists: Sequence[Finalist], *others: Any) -> Exported:
    """Runs in a worker. A member whose last fit fails is passed over."""
    try:
        return _write_winner(finalists, *others)
    except MemberError as error:
        name, reason = error.args
        if len(finalists) == 1:
            raise RuntimeError(f"{name}: {reason}") from error
    found = _finish([each for each in finalists if each.member.name != name], *others)
    found.notes.append(f"{name} was passed over, since it failed in its last fit: {reason}")
    return found


def _write_winner(
    finalists: Sequence[Finalist],
    ranker: Member | None,
    seed: int,
    threads: int,
    settings: Mapping[str, Any],
    auto: Algorithm,
    problem: Problem,
    folder: Path,
) -> Exported:
    for finalist in finalists:
        finalist.member.algorithm.warm_up()
    with limited_threads(threads):  # also of what the members have just imported
        final = final_for(problem, ranker)(finalists, seed, threads, settings["top_links"])
        best, names = finalists[0], [finalist.member.name for finalist in finalists]
        found, start = Exported(names[0], best.evidence.scores, names), time.monotonic()

        @contextmanager
        def combining() -> Iterator[None]:
            try:
                yield
            except (ValueError, MemoryError) as error:
                found.notes.append(f"The members could not be combined: {one_line(error)}.")

        @combining()
        def find_signals() -> None:
            if found.combination:
                found.signals = measured(*final.signals(), _alone(finalists))

        with combining():
            if len(finalists) > 1 and final.can_combine:
                found.combination, found.seconds = final.combine(), time.monotonic() - start
        if found.combination and found.combination.val > found.scores.val:
            found.winner, found.scores = COMBINATION, found.combination
        combined = found.winner == COMBINATION
        fit = final.fit_combination if combined else partial(final.fit_single, best)
        _, (model, predictions, out_of_fold) = together(find_signals, fit, safe=final.may_overlap)
        if embedder := next((each for each in finalists if each.evidence.embeds), None):
            found.embedder = embedder.member.name
            found.notes.append(f"The embeddings are from {found.embedder}, the best with vectors.")
            if not predictions.vectors["embeddings"].size:
                fitted, vectors = final.embedder(embedder)
                model.embedder = fitted if isinstance(fitted, Model) else None
                predictions = replace(predictions, vectors={"embeddings": vectors})
        own = not all(finalist.member.built_in for finalist in finalists)
        written = folder, settings["formats"], problem, model, predictions, out_of_fold
        found.notes += write_model(*written, own)
    return found


def _alone(finalists: Sequence[Finalist]) -> dict[str, float]:
    """For each kind of evidence, the best score of a member that draws on nothing else."""
    kinds = ((each.member.algorithm.signals, each.evidence.scores.val) for each in finalists[::-1])
    return {signals[0]: score for signals, score in kinds if len(signals) == 1}


def _conclusion(
    loop: AutoLoop, exported: Exported, baselines: Baselines, complete: bool
) -> Conclusion:
    best, test = leaders(loop.members, loop.full_trials), exported.scores.test
    assert test is not None
    combined = exported.winner == COMBINATION
    params = {name: best[name].params for name in exported.finalists}
    winner = Best(
        algo=exported.winner,
        trial=0 if combined else best[exported.winner].trial,
        params=params if combined else params[exported.winner],
        val=exported.scores.val,
        test=test.value,
        test_se=test.se,
        test_items=test.items,
    )
    auto = AutoSummary(
        leaderboard=_leaderboard(loop, exported),
        signals=exported.signals,
        embeddings=exported.embedder,
        trials=loop.budget.trials if complete else -1,
    )
    if costly := [row["algo"] for row in auto["leaderboard"] if row["status"] == "too_costly"]:
        loop.notes.append(
            f"Left out for their estimated cost: {', '.join(costly)}. "
            "algo.max_seconds=null runs them."
        )
    return Conclusion(winner, baselines, auto)


def _leaderboard(loop: AutoLoop, exported: Exported) -> list[Standing]:
    best, rows = leaders(loop.members, loop.full_trials), []
    for name in loop.costs:
        trials = [trial for trial in loop.folder.trials if trial.algo == name]
        spent = round(sum(t.seconds for t in trials), 3), sum(t.graph == FULL for t in trials)
        if own := best.get(name):
            rows.append(standing(name, (own.val, own.val_se, own.test, own.test_se), *spent))
        else:
            why = "not_run" if any(m.name == name for m in loop.members) else "too_costly"
            rows.append(standing(name, (), *spent, trials[0].status if trials else why))
    if (found := exported.combination) and found.test:
        scores = found.val, found.val_se, found.test.value, found.test.se
        rows.append(standing(COMBINATION, scores, round(exported.seconds, 3), 0))
    return rows
