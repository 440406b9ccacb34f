"""Run the fits that ablations need, side by side where they can be known beforehand.

`ablate` asks for one fit at a time, by the answers so far. It is therefore rehearsed with made-up
answers. What it asks for whether the open changes hold or fall is run ahead.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

from runners.algos.base import Algorithm, Candidate
from runners.arrays import Params
from runners.auto.members import Auto
from runners.explain.ablations import ablate
from runners.explain.findings import Ablation
from runners.graphs.profile import FULL
from runners.process_state import limited_threads
from runners.study.loop import Progress, TrialLoop, as_trial, checked
from runners.tasks.base import Problem, Scores, may_overlap
from runners.trial import Trial, best_trial
from runners.tuners.base import Proposal
from runners.workers.pool import START_SECONDS
from runners.workers.requests import Limits, Outcome, Request

Wish = tuple[Params, int]  # with the seed


class AblationFits:
    """Call it for a fit. One that ran ahead is recorded only once it is asked for."""

    def __init__(self, loop: TrialLoop, winner: Trial) -> None:
        study, self.loop, self.winner, self.cut_short = loop.study, loop, winner, False
        member = next((m for m in study.members if study.is_auto and m.name == winner.algo), study)
        self.algorithm = member.algorithm
        self.search = loop.search_of(member.algorithm, member.space, loop.graphs)
        self._trials = [trial for trial in loop.folder.trials if trial.algo == winner.algo]

    def ablate(
        self, fit: Callable[[Params, int], Trial | None]
    ) -> tuple[list[Ablation], float | None]:
        share, items = self.loop.budget.ablations, self.loop.study.problem.validation_size
        return ablate(self.search, self.algorithm, self._trials, self.winner, share, fit, items)

    def __call__(self, params: Params, seed: int) -> Trial | None:
        loop, folder = self.loop, self.loop.folder
        if found := self._among(folder.ablated, params, seed):
            return found
        if not self._among(loop.ahead, params, seed):
            loop.observe(Progress("ablations"))
            with folder.timing("ablations"):
                self.run(self.certain() or [(params, seed)], [], loop.budget.limits, loop.deadline)
        if found := self._among(loop.ahead, params, seed):
            folder.record_ablated(found)
        self.cut_short |= found is None
        return found

    def run(
        self,
        wishes: Sequence[Wish],
        others: Sequence[Request[Any]],
        limits: Limits,
        deadline: float | None,
    ) -> list[Outcome[Any]]:
        """Returns the outcomes of the `others`, which go first."""
        loop, algo = self.loop, self.winner.algo
        calls = (partial(_validated, algo, *wish, loop.full_threads) for wish in wishes)
        requests = [*others, *(loop.fitting(call, algo) for call in calls)]
        outcomes = list(loop.pool.run(requests, limits, deadline))
        for outcome, wish in zip(outcomes[len(others) :], wishes, strict=False):
            loop.ahead.append(as_trial(0, _proposal(*wish), outcome, 0, algo))
        return outcomes[: len(others)]

    def certain(self) -> list[Wish]:
        """None, unless another worker would pay."""
        if not self._worth_workers():
            return []
        level, falling = map(self._rehearsed, (self.winner.val, -1.0))
        return [wish for wish in level if wish in falling]

    def _worth_workers(self) -> bool:
        """One must start, and repeat what the first full trial has left in another's caches."""
        first, *later = (trial.seconds for trial in self._trials if trial.graph == FULL)
        usual = median(later or [first])
        return self.loop.workers > 1 and usual > max(START_SECONDS / 3, first - usual)

    def _rehearsed(self, val: float | None) -> list[Wish]:
        """The open fits, if each change were to score `val`."""
        asked, known = [], [*self.loop.folder.ablated, *self.loop.ahead]

        def guess(params: Params, seed: int) -> Trial:
            if found := self._among(known, params, seed):
                return found
            asked.append((params, seed))
            retrained = params == self.winner.params
            return self.winner if retrained else replace(self.winner, params=params, val=val)

        self.ablate(guess)
        return asked

    def _among(self, fits: Sequence[Trial], params: Params, seed: int) -> Trial | None:
        wanted = self.winner.algo, params, _proposal(params, seed).reason
        return next((fit for fit in fits if (fit.algo, fit.params, fit.reason) == wanted), None)


def beside_ablations(
    loop: TrialLoop, requests: Sequence[Request[Any]], deadline: float | None = None
) -> list[Outcome[Any]]:
    """The outcomes of an export's requests. Ablations run meanwhile, unless they have limits."""
    winner = best_trial(loop.folder.trials)
    assert winner is not None
    free = loop.deadline is None and loop.budget.limits == Limits()
    fits = AblationFits(loop, winner)
    wishes = fits.certain() if free and may_overlap(loop.graphs[FULL]) else []
    return fits.run(wishes, requests, Limits(), deadline)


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
