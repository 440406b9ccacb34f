"""What the ablations show, in sentences that someone can act on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, get_args

from runners.arrays import Params
from runners.explain.findings import Ablation, Claim, ClaimKind, Explanation, moving
from runners.explain.steps import Check, beyond, edge_of, sides
from runners.graphs.profile import FULL
from runners.trial import Trial
from runners.tuners.base import Search
from runners.tuners.space import Choice, Range
from runners.wording import listed

CHEAPER = 0.8  # the most work, as a share of the winner's, that counts as a saving


def with_ablations(
    explanation: Explanation, search: Search, winner: Trial, check: Check
) -> Explanation:
    """Add the claims, the most useful first. `check` refuses impossible values."""
    if not (ablations := explanation.ablations):
        return explanation
    claims: list[Claim] = []
    for dimension in search.space.dimensions:
        own = _by_side(dimension, [each for each in ablations if each.param == dimension.name])
        claims += _claims(own)
        claims += _wider(dimension, own, search, winner.params, check)
    kinds = get_args(ClaimKind)
    claims.sort(key=lambda claim: (kinds.index(claim.kind), -claim.size))
    remarks = [*_remarks(ablations, search, winner.params), *explanation.remarks]
    if explanation.verdict == "members" or explanation.shows_shares:
        return replace(explanation, claims=claims, remarks=remarks)
    return replace(explanation, sentence=_headline(ablations), claims=claims, remarks=remarks)


def _by_side(dimension: Range | Choice, own: Sequence[Ablation]) -> list[list[Ablation]]:
    """For each direction, from the winner outwards."""
    if not dimension.ordered:
        return [[each] for each in own]
    below = [each for each in reversed(own) if each.value < each.start]
    return [side for side in (below, [each for each in own if each.value > each.start]) if side]


def _claims(by_side: list[list[Ablation]]) -> Iterator[Claim]:
    own = [each for side in by_side for each in side]
    for each in own:
        if each.outcome == "lower":
            yield _claim("cost", each, f"{_change(each)} costs {_figure(each)}.")
    if gains := [each for each in own if each.outcome == "higher"]:
        best = max(gains, key=lambda each: each.change or 0)
        sentence = f"{_change(best)} gains {_figure(best)}."
        yield _claim("gain", best, sentence, {best.param: best.value})
    level = [each for side in by_side for each in takewhile(lambda a: a.outcome == "same", side)]
    if level and (least := min(level, key=lambda each: each.work)).work <= CHEAPER:
        sentence = (
            f"{_change(least)} saves {100 * min(1 - least.work, 0.99):.0f} % of the work, with no "
            f"measurable loss (at most {least.bound:.4f})."
        )
        claim = _claim("cheaper", least, sentence, {least.param: least.value})
        yield replace(claim, size=1 - least.work)
    elif level and not moving(own):
        widest, values = max(level, key=lambda each: each.bound), [each.value for each in level]
        sentence = (
            f"Changing {widest.param} from {widest.start} to {listed([*map(str, values)], 'or')} "
            f"moves the score by at most {widest.bound:.4f}."
        )
        if len(by_side) > 1 and level == own:
            sentence += " Finer tuning there will not pay."
        yield replace(_claim("level", widest, sentence), values=values)


def _wider(
    dimension: Range | Choice,
    by_side: list[list[Ablation]],
    search: Search,
    winner: Params,
    check: Check,
) -> Iterator[Claim]:
    """Where the score rises to an end of the range, and goes on rising."""
    name, own = dimension.name, [each for side in by_side for each in side]
    low, high = dimension.ends[0], dimension.ends[-1]
    for last in own if dimension.ordered else ():
        edge = edge_of(last, any(last is side[0] for side in by_side))
        if not (edge and low <= last.value <= high):
            continue
        at_edge, up = winner | {name: edge[0]}, edge[1]
        if (value := beyond(search, at_edge, dimension, up, check)) is None:
            continue
        if outward := next((each for each in own if each.value == value), None):
            rises = (outward.change or 0) > max(last.change or 0, 0) + (outward.se or 0)
            evidence = f"{value} gains {_figure(outward)}"
        else:  # a score that rises with the work is likely to go on rising; others often peak
            works = (search.work(params, FULL) for params in (at_edge, winner | {name: value}))
            rises = last.outcome == "lower" and next(works) <= CHEAPER * next(works)
            evidence = f"the step from {last.value} to {last.start} gained {_figure(last)}"
        entry: dict[str, Any] = {"high" if up else "low": value}
        if isinstance(dimension, Choice):
            entry = {"choices": sorted([*dimension.choices, value])}
        sentence = (
            f"Widen the range of {name} {'up' if up else 'down'} to {value}. The score still rises "
            f"at its end: {evidence}."
        )
        if rises:
            yield _claim("wider", last, sentence, {name: entry})


def _claim(kind: ClaimKind, of: Ablation, sentence: str, space: Params | None = None) -> Claim:
    return Claim(kind, of.param, [of.value], abs(of.change or 0), sentence, space or {})


def _change(ablation: Ablation) -> str:
    start, value = ablation.start, ablation.value
    numbers = {type(start), type(value)} <= {int, float}
    verb = ("Raising" if value > start else "Lowering") if numbers else "Changing"
    return f"{verb} {ablation.param} from {start} to {value}"


def _figure(ablation: Ablation) -> str:
    return f"{abs(ablation.change or 0):.4f} ± {ablation.se or 0:.4f}"


def _headline(ablations: Sequence[Ablation]) -> str:
    if names := moving(ablations):
        return f"Near the winner, the validation score depends on {listed(names)}."
    sentence = f"No change to the winner clearly moved its score ({len(ablations)} tried)."
    if names := [*dict.fromkeys(each.param for each in ablations if each.outcome == "unclear")]:
        sentence += f" The errors are too large to tell how much {listed(names, 'or')} matters."
    return sentence


def _remarks(ablations: Sequence[Ablation], search: Search, winner: Params) -> Iterator[str]:
    for each in ablations:
        if each.change is None:
            yield f"{_change(each)} gave no score: {each.note or each.outcome}."
    acting = {each.name for each in search.space.dimensions if any(sides(search, winner, each))}
    for name in search.space.names:
        if name not in acting:
            yield f"{name} has no effect beside the winner's other values."
    changed = {each.param for each in ablations}
    if left := [name for name in search.space.names if name in acting - changed]:
        yield (
            f"The ablation_budget ran out before it reached {listed(left)}. The same run with a "
            "higher one goes on from here."
        )
