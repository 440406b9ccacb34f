"""Whether the hyperparameters measurably move the full-graph score, and how to say so."""

import numpy as np

from runners.arrays import Array
from runners.explain.evidence import Evidence
from runners.explain.findings import Verdict
from runners.explain.surface import Surface
from runners.tuners.space import Space

FEWEST_TO_RANK, FEWEST_FOR_NOISE = 3, 5  # trials on the full graph
SURE = 0.9
# In units of the noise. At a spread of 0.5, good and bad configurations are two errors apart.
MEASURABLE, RULED_OUT = 0.5, 2.0


def can_judge(space: Space, evidence: Evidence) -> bool:
    return evidence.on_full.sum() >= min(FEWEST_TO_RANK, space.count)


def judge(space: Space, evidence: Evidence, surface: Surface) -> Verdict:
    """Noise is a finding too: it takes trials that rule out a clear effect."""
    full = evidence[evidence.on_full]
    spread = surface.spread / np.maximum(surface.noise, np.median(full.errors))
    least, likely, most = np.quantile(spread, [1 - SURE, 0.5, SURE])
    if least > MEASURABLE:
        enough = len(evidence) >= min(len(space.dimensions) + FEWEST_TO_RANK, space.count)
        return "ranked" if enough else "too_few"
    enough = len(full) >= min(FEWEST_FOR_NOISE, space.count)
    return "noise" if enough and likely < MEASURABLE and most < RULED_OUT else "too_few"


def ranked_sentence(names: list[str], shares: Array) -> str:
    """`shares` are posterior draws × hyperparameters."""
    if len(names) == 1:
        return f"{names[0]}, the only hyperparameter tuned, measurably changes the score."
    first, second = np.argsort(-typical(shares), kind="stable")[:2]
    chance = np.mean(shares.argmax(axis=1) == first)
    if chance >= SURE:
        return f"{names[first]} matters most."
    if chance >= 0.6:
        return (
            f"{names[first]} probably matters most (a {chance:.0%} chance), then {names[second]}."
        )
    return (
        f"Tuning matters, but the trials leave open what matters most: {names[first]} leads "
        f"{names[second]} with a {chance:.0%} chance of being first."
    )


def typical(shares: Array) -> Array:
    """The medians, scaled to sum to 1. A mean would credit an inert one with its long tail."""
    medians = np.median(shares, axis=0)
    return medians / medians.sum()


def noise_sentence(full: Evidence) -> str:
    return f"Tuning makes no measurable difference here, so nothing is ranked. {_scatter(full)}"


def too_few_sentence(full: Evidence) -> str:
    return (
        f"Too few trials to tell what matters, so nothing is ranked. {_scatter(full)} "
        "More trials would tell more."
    )


def _scatter(full: Evidence) -> str:
    if len(full) < 2:
        return f"{'One' if len(full) else 'No'} trial has a score on the full graph."
    low, high = f"{full.scores.min():.4f}", f"{full.scores.max():.4f}"
    scored = f"all scored {low}" if low == high else f"scored {low} to {high}"
    return (
        f"The {len(full)} full-graph trials {scored} on validation, "
        f"with a sampling error of {np.median(full.errors):.4f}."
    )
