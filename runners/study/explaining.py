"""After the search: run the winner's ablations, and explain the study with them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

from runners.algos.base import Algorithm, Candidate
from runners.arrays import Params
from runners.auto.members import Auto
from runners.auto.signals import paragraph
from runners.explain.ablations import ablate
from runners.explain.claims import with_ablations
from runners.explain.explanation import explain
from runners.explain.findings import Explanation
from runners.graphs.profile import FULL
from runners.process_state import limited_threads
from runners.study.conclusion import require_winner
from runners.study.loop import Progress, TrialLoop, as_trial, checked
from runners.study.result import Summary
from runners.tasks.base import Problem, Scores
from runners.trial import Trial
from runners.tuners.base import Proposal
from runners.workers.pool import START_SECONDS


def explain_study(loop: TrialLoop, summary: Summary) -> Explanation:
    """Under `algo=auto` the best member is ablated. The summary gets the budget that was spent."""
    study, folder, number = loop.study, loop.folder, summary["best"]["trial"]
    winner = folder.trials[number - 1] if number else require_winner(loop)
    member = next(
        (each for each in study.members if study.is_auto and each.name == winner.algo), study
    )
    search = loop.search_of(member.algorithm, member.space, loop.graphs)
    summary["ablation_budget"] = loop.budget.ablations

    own = [trial for trial in folder.trials if trial.algo == winner.algo]
    ablated = partial(
        ablate,
        *(search, member.algorithm, own, winner, loop.budget.ablations),
        items=study.problem.validation_size,
    )
    fits = _Fits(loop, winner, ablated if _worth_workers(loop, own) else None)
    ablations, retrained = ablated(fits)
    if fits.cut_short:  # the next run goes on with them
        summary["ablation_budget"] = 0
    with folder.timing("explaining"):
        if "auto" in summary:
            found = Explanation("members", paragraph(summary["auto"]["signals"]))
        else:
            found = explain(study.space, loop.graphs, folder.trials, study.seed, ablations)
        found = replace(found, ablations=ablations, ablated=winner.trial, retrained=retrained)
        return with_ablations(found, search, winner, member.algorithm.check)


def _worth_workers(loop: TrialLoop, trials: Sequence[Trial]) -> bool:
    """Another worker must start, and repeat what the first full trial has left in its caches."""
    first, *later = (trial.seconds for trial in trials if trial.graph == FULL)
    usual = median(later or [first])
    return loop.budget.threads > 1 and usual > max(START_SECONDS, first - usual)


class _Fits:
    """Gives `ablate` its fits, which it asks for one at a time, by the answers so far.

    With the `ablated` function, it looks ahead: the fits that would be asked for whether the open
    ones hold or fall run side by side. A fit is recorded only once it is asked for.
    """

    def __init__(self, loop: TrialLoop, winner: Trial, ablated: Callable[..., Any] | None) -> None:
        self.loop, self.winner, self.ablated = loop, winner, ablated
        self.ahead: list[Trial] = []
        self.cut_short = False

    def __call__(self, params: Params, seed: int) -> Trial | None:
        loop, folder, algo = self.loop, self.loop.folder, self.winner.algo
        if found := self._among(folder.ablated, params, seed):
            return found
        if not self._among(self.ahead, params, seed):
            loop.observe(Progress("ablations"))
            wanted = self._certain() or [(params, seed)]
            calls = (partial(_validated, algo, *each, loop.full_threads) for each in wanted)
            requests = [loop.fitting(call, algo) for call in calls]
            with folder.timing("ablations"):
                outcomes = loop.pool.run(requests, loop.budget.limits, loop.deadline)
                for outcome, each in zip(outcomes, wanted, strict=False):
                    self.ahead.append(as_trial(0, _proposal(*each), outcome, 0, algo))
        if found := self._among(self.ahead, params, seed):
            folder.record_ablated(found)
        self.cut_short |= found is None
        return found

    def _among(self, fits: Sequence[Trial], params: Params, seed: int) -> Trial | None:
        wanted = self.winner.algo, params, _proposal(params, seed).reason
        return next((fit for fit in fits if (fit.algo, fit.params, fit.reason) == wanted), None)

    def _certain(self) -> list[tuple[Params, int]]:
        level, falling = map(self._asked_for, (self.winner.val, -1.0))
        return [each for each in level if each in falling]

    def _asked_for(self, val: float | None) -> list[tuple[Params, int]]:
        """The open fits, if each change were to score `val`."""
        asked, known = [], [*self.loop.folder.ablated, *self.ahead]

        def guess(params: Params, seed: int) -> Trial:
            if found := self._among(known, params, seed):
                return found
            asked.append((params, seed))
            retrained = params == self.winner.params
            return self.winner if retrained else replace(self.winner, params=params, val=val)

        if self.ablated:
            self.ablated(guess)
        return asked


def _proposal(params: Params, seed: int) -> Proposal:
    return Proposal(params, f"Seed {seed}.")


def _validated(
    member: str, params: Params, seed: int, threads: int, algorithm: Algorithm, problem: Problem
) -> Scores:
    """Runs in a worker."""
    if isinstance(algorithm, Auto):
        algorithm = algorithm.member(member).algorithm
        algorithm.warm_up()
    with limited_threads(threads):  # also of what a member has just imported
        return checked(problem.validated(Candidate(algorithm, params), seed, threads))
