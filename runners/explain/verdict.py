"""Whether the hyperparameters measurably move the full-graph score, and how to say so."""

import numpy as np

from runners.arrays import Array
from runners.explain.findings import Transfer, Verdict
from runners.explain.scored_trials import ScoredTrials
from runners.explain.surface import Surface
from runners.tuners.space import Space

MIN_TO_RANK, MIN_FOR_NOISE = 3, 5  # trials on the full graph
SURE, LIKELY = 0.85, 0.6
# The score's standard deviation over the space, in units of the noise.
MEASURABLE = 0.5  # good and bad configurations are then about two errors apart
CLEAR = 2.0
# The trials' scatter, in units of their sampling error.
BY_CHANCE = 1.4  # ten scores of pure noise exceed this once in 25 times
QUIET = 0.7
# Trials explore the space if they spread at least this share as widely as uniform draws.
WIDE = 0.75
# The full trials keep to one plateau if the subgraphs' forecasts for them have a mean above
# FAVOURED and a spread below NARROW, in standard deviations of the subgraph scores.
FAVOURED, NARROW = 0.25, 0.5


def can_judge(space: Space, scored: ScoredTrials) -> bool:
    return scored.on_full.sum() >= min(MIN_TO_RANK, space.count)


def explores(
    space: Space, full: ScoredTrials, transfer: Transfer | None, cheap: ScoredTrials
) -> bool:
    """Whether the full trials sample the space, or keep to one spot or one plateau of it.

    A tuner that follows the subgraphs well picks only configurations that are equally good.
    """
    if transfer and transfer.forecast:
        gains = np.array(transfer.forecast) / cheap.centred.std()
        # Forecasts from subgraphs that barely differ may be chance, and must agree more closely.
        if gains.mean() > FAVOURED and gains.std() < (NARROW if _differ(cheap) else gains.mean()):
            return False
    return _in_many_spots(space, full) and full.width >= WIDE


def judge(space: Space, scored: ScoredTrials, surface: Surface, explored: bool) -> Verdict:
    """Noise is a finding too: it takes trials that would have shown a clear effect."""
    full, cheap = scored[scored.on_full], scored[~scored.on_full]
    spread = surface.spread / np.maximum(surface.noise, np.median(full.errors))
    measurable = np.mean(spread > MEASURABLE) >= (LIKELY if _differ(full) else SURE)
    if measurable or (_differ(cheap) and not explored):
        enough = len(scored) >= min(len(space.dimensions) + MIN_TO_RANK, space.count)
        return "ranked" if enough else "too_few"
    if explored:
        ruled_out = full.scatter < QUIET or np.mean(spread < CLEAR) >= SURE
    else:
        ruled_out = _in_many_spots(space, cheap) and scored.scatter < QUIET
    flat = not _differ(full) or np.median(spread) < MEASURABLE
    enough = len(full) >= min(MIN_FOR_NOISE, space.count)
    return "noise" if enough and flat and ruled_out else "too_few"


def _differ(scored: ScoredTrials) -> bool:
    return scored.scatter >= BY_CHANCE


def _in_many_spots(space: Space, scored: ScoredTrials) -> bool:
    """Enough to show a slope in every direction."""
    return len(scored) > 0 and scored.spots > len(space.dimensions)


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


def unranked_sentence(verdict: Verdict, space: Space, full: ScoredTrials) -> str:
    if verdict == "noise":
        return f"Tuning makes no measurable difference here, so nothing is ranked. {_scatter(full)}"
    advice = " More trials would tell more." * (len(full) < space.count)
    return f"Too few trials to tell what matters, so nothing is ranked. {_scatter(full)}{advice}"


def _scatter(full: ScoredTrials) -> str:
    if len(full) < 2:
        return f"{'One' if len(full) else 'No'} trial has a score on the full graph."
    low, high = f"{full.scores.min():.4f}", f"{full.scores.max():.4f}"
    scored = f"all scored {low}" if low == high else f"scored {low} to {high}"
    return (
        f"The {len(full)} full-graph trials {scored} on validation, "
        f"with a sampling error of {np.median(full.errors):.4f}."
    )
