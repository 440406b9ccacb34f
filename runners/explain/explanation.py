"""Explain a study from its validation scores, whichever tuner ran it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from runners.arrays import Array, random_stream
from runners.explain.basis import Basis
from runners.explain.effects import edge_remark, effect
from runners.explain.findings import INTERVAL, Effect, Explanation, Importance, Verdict
from runners.explain.scored_trials import ScoredTrials
from runners.explain.surface import fit_surface
from runners.explain.transfer import transfer
from runners.explain.verdict import (
    MIN_FOR_NOISE,
    can_judge,
    explores,
    judge,
    ranked_sentence,
    typical,
    unranked_sentence,
)
from runners.graphs.profile import Profile
from runners.trial import Trial, best_trial
from runners.tuners.hyperdeco import hyperdeco_importance
from runners.tuners.space import Space


def explain(
    space: Space, graphs: Mapping[str, Profile], trials: Sequence[Trial], seed: int
) -> Explanation:
    if not space.dimensions:
        return Explanation("untuned", "Every hyperparameter was fixed, so nothing is ranked.")
    scored = ScoredTrials.of(space, trials)
    paper = hyperdeco_importance(space, graphs, [trial.observation for trial in trials], seed)
    importance = [Importance(name, _round(x)) for name, x in zip(space.names, paper, strict=True)]
    full, cheap = scored[scored.on_full], scored[~scored.on_full]
    transferred = transfer(space, scored)
    effects: list[Effect] = []
    remarks = []
    verdict: Verdict = "too_few"
    if can_judge(space, scored):
        surface = fit_surface(Basis(space), scored, random_stream(seed, "explanation"))
        explored = explores(space, full, transferred, cheap)
        verdict = judge(space, scored, surface, explored)
        if not explored and (len(cheap) or len(full) >= MIN_FOR_NOISE):
            remarks.append(_coverage_remark(verdict, cheap))
    if verdict == "ranked":
        shares = surface.basis.shares(surface.coefficients)
        order = np.argsort(-typical(shares), kind="stable")
        sentence = ranked_sentence(space.names, shares)
        importance = _with_shares(importance, shares)
        importance = [importance[axis] for axis in order]
        effects = [effect(surface, axis, space.dimensions[axis]) for axis in order]
    else:
        sentence = unranked_sentence(verdict, space, full)
    if verdict != "noise":
        remarks += _edge_remarks(space, trials, effects)
    remarks += _failure_remarks(trials)
    return Explanation(verdict, sentence, importance, effects, transferred, remarks)


def _with_shares(importance: list[Importance], shares: Array) -> list[Importance]:
    middle = typical(shares)
    low, high = np.quantile(shares, INTERVAL, axis=0)
    bounds = zip(importance, middle, np.minimum(low, middle), np.maximum(high, middle), strict=True)
    return [replace(row, share=_round(m), low=_round(a), high=_round(b)) for row, m, a, b in bounds]


def _edge_remarks(space: Space, trials: Sequence[Trial], effects: list[Effect]) -> list[str]:
    best = best_trial(trials)
    if best is None:
        return []
    curves = {curve.param: curve for curve in effects}
    remarks = (edge_remark(d, best.params[d.name], curves.get(d.name)) for d in space.dimensions)
    return [remark for remark in remarks if remark]


def _coverage_remark(verdict: Verdict, cheap: ScoredTrials) -> str:
    start = "The full-graph trials keep to one part of the search space"
    if len(cheap) and verdict != "too_few":
        return f"{start}, so this rests mostly on the subgraph trials."
    return f"{start}. To learn what matters in all of it, run more trials with tuner=random."


def _failure_remarks(trials: Sequence[Trial]) -> list[str]:
    failed = sum(trial.val is None for trial in trials)
    if not failed:
        return []
    return [f"{failed} of {len(trials)} trials have no score; shares and effects leave them out."]


def _round(value: float) -> float:
    """To so many digits that the shares still sum to 1."""
    return round(float(value), 10)
