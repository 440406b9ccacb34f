"""After the search: run the winner's ablations, and explain the study with them."""

from dataclasses import replace

from runners.auto.signals import paragraph
from runners.explain.claims import with_ablations
from runners.explain.explanation import explain
from runners.explain.findings import Explanation
from runners.study.ablation_fits import AblationFits
from runners.study.conclusion import require_winner
from runners.study.loop import TrialLoop
from runners.study.result import Summary


def explain_study(loop: TrialLoop, summary: Summary) -> Explanation:
    """Under `algo=auto` the best member is ablated. The summary gets the budget that was spent."""
    study, folder, number = loop.study, loop.folder, summary["best"]["trial"]
    winner = folder.trials[number - 1] if number else require_winner(loop)
    fits = AblationFits(loop, winner)
    ablations, retrained = fits.ablate(fits)
    # If the time ran out, the next run goes on with them.
    summary["ablation_budget"] = 0 if fits.cut_short else loop.budget.ablations
    with folder.timing("explaining"):
        if "auto" in summary:
            found = Explanation("members", paragraph(summary["auto"]["signals"]))
        else:
            found = explain(study.space, loop.graphs, folder.trials, study.seed, ablations)
        found = replace(found, ablations=ablations, ablated=winner.trial, retrained=retrained)
        return with_ablations(found, fits.search, winner, fits.algorithm.check)
