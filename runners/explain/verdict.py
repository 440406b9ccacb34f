"""Whether the hyperparameters measurably move the full-graph score, and how to say so."""

import numpy as np

from runners.arrays import Array
from runners.explain.evidence import Evidence
from runners.explain.findings import Verdict
from runners.explain.surface import Surface
from runners.tuners.space import Space

FEWEST_TO_RANK, FEWEST_FOR_NOISE = 3, 5  # trials on the full graph
SURE, LIKELY = 0.85, 0.6
# The score's standard deviation over the space, in units of the noise.
MEASURABLE = 0.5  # good and bad configurations are then about two errors apart
CLEAR = 2.0
# The trials' scatter, in units of their sampling error.
BY_CHANCE = 1.4  # ten scores of pure noise exceed this once in 25 times
QUIET = 0.6
WIDE = 0.75  # of the width of uniform draws


def can_judge(space: Space, evidence: Evidence) -> bool:
    return evidence.on_full.sum() >= min(FEWEST_TO_RANK, space.count)


def covers(space: Space, evidence: Evidence) -> bool:
    """Whether the trials lie in enough places to show a slope in every direction."""
    return evidence.spots > len(space.dimensions)


def judge(space: Space, evidence: Evidence, surface: Surface) -> Verdict:
    """Noise is a finding too: it takes trials that would have shown a clear effect."""
    full = evidence[evidence.on_full]
    spread = surface.spread / np.maximum(surface.noise, np.median(full.errors))
    by_chance = full.scatter < BY_CHANCE
    if np.mean(spread > MEASURABLE) >= (SURE if by_chance else LIKELY):
        enough = len(evidence) >= min(len(space.dimensions) + FEWEST_TO_RANK, space.count)
        return "ranked" if enough else "too_few"
    enough = len(full) >= min(FEWEST_FOR_NOISE, space.count) and covers(space, evidence)
    flat = by_chance or np.median(spread) < MEASURABLE
    if full.width >= WIDE:
        ruled_out = min(full.scatter, evidence.scatter) < QUIET or np.mean(spread < CLEAR) >= SURE
    else:  # a tuner that stays on one plateau sees flat scores too, so the subgraphs must agree
        ruled_out = evidence.scatter < QUIET
    return "noise" if enough and flat and ruled_out else "too_few"


def ranked_sentence(names: list[str], shares: Array) -> str:
    """`shares` are posterior draws × hyperparameters."""
    if len(names) == 1:
        return f"{names[0]}, the only hyperparameter tuned, measurably changes the score."
    first, second = np.argsort(-typical(shares), kind="stable")[:2]
    chance = np.mean(shares.argmax(axis=1) == first)
    if chance >= 0.9:
        return f"{names[first]} matters most."
    if chance >= LIKELY:
        return f"{names[first]} probably matters most ({100 * chance:.0f} % likely)."
    return (
        f"Tuning matters. The trials leave open whether {names[first]} or {names[second]} "
        "matters most."
    )


def typical(shares: Array) -> Array:
    """The medians, scaled to sum to 1. A mean would credit an inert one with its long tail."""
    medians = np.median(shares, axis=0)
    return medians / medians.sum()


def unranked_sentence(verdict: Verdict, space: Space, full: Evidence) -> str:
    if verdict == "noise":
        return f"Tuning makes no measurable difference here, so nothing is ranked. {_scatter(full)}"
    advice = " More trials would tell more." * (len(full) < space.count)
    return f"Too few trials to tell what matters, so nothing is ranked. {_scatter(full)}{advice}"


def _scatter(full: Evidence) -> str:
    if len(full) < 2:
        return f"{'One' if len(full) else 'No'} trial has a score on the full graph."
    low, high = f"{full.scores.min():.4f}", f"{full.scores.max():.4f}"
    scored = f"all scored {low}" if low == high else f"scored {low} to {high}"
    return (
        f"The {len(full)} full-graph trials {scored} on validation, "
        f"with a sampling error of {np.median(full.errors):.4f}."
    )
