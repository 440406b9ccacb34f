"""After the search: run the winner's ablations, and explain the study with them."""

from dataclasses import replace
from functools import partial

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
from runners.workers.requests import Request


def explain_study(loop: TrialLoop, summary: Summary) -> Explanation:
    """Under `algo=auto` the best member is ablated. The summary gets the budget that was spent."""
    study, folder, number = loop.study, loop.folder, summary["best"]["trial"]
    winner = folder.trials[number - 1] if number else require_winner(loop)
    member = next(
        (each for each in study.members if study.is_auto and each.name == winner.algo), study
    )
    search = loop.search_of(member.algorithm, member.space, loop.graphs)
    summary["ablation_budget"] = loop.budget.ablations

    def fit(params: Params, seed: int) -> Trial | None:
        proposal = Proposal(params, f"Seed {seed}.")
        for known in folder.ablated:
            if (known.algo, known.params, known.reason) == (winner.algo, params, proposal.reason):
                return known
        loop.observe(Progress("ablations"))
        call = partial(_validated, winner.algo, params, seed, loop.full_threads)
        request = Request(FULL, call, loop.full_threads)
        with folder.timing("ablations"):
            for outcome in loop.pool.run([request], loop.budget.limits, loop.deadline):
                folder.record_ablated(as_trial(0, proposal, outcome, 0, winner.algo))
                return folder.ablated[-1]
        summary["ablation_budget"] = 0  # the time ran out, so the next run goes on with them
        return None

    own = [trial for trial in folder.trials if trial.algo == winner.algo]
    share, items = loop.budget.ablations, study.problem.validation_size
    ablations, retrained = ablate(search, member.algorithm, own, winner, share, fit, items)
    with folder.timing("explaining"):
        if "auto" in summary:
            found = Explanation("members", paragraph(summary["auto"]["signals"]))
        else:
            found = explain(study.space, loop.graphs, folder.trials, study.seed, ablations)
        found = replace(found, ablations=ablations, ablated=winner.trial, retrained=retrained)
        return with_ablations(found, search, winner, member.algorithm.check)


def _validated(
    member: str, params: Params, seed: int, threads: int, algorithm: Algorithm, problem: Problem
) -> Scores:
    """Runs in a worker."""
    if isinstance(algorithm, Auto):
        algorithm = algorithm.member(member).algorithm
        algorithm.warm_up()
    with limited_threads(threads):  # also of what a member has just imported
        return checked(problem.validated(Candidate(algorithm, params), seed, threads))
