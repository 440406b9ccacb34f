"""How each hyperparameter acts on the score, and which ranges may be too narrow."""

from typing import Any

import numpy as np

from runners.arrays import Array
from runners.explain.findings import DIGITS, INTERVAL, Effect
from runners.explain.surface import Surface
from runners.tuners.space import Choice, Range

POINTS = 25
EDGE = 0.02  # a value this close to an end of its range, as a share of it, lies on the edge
NEAR_PEAK = 0.1  # a score within this share of the curve's height counts as near its peak
# Posterior probabilities for "best" and "probably best". They are high, because the peak and the
# trough are picked from the same curve.
SURE, PROBABLE = 0.975, 0.9
UNCLEAR = "No clear effect on its own."


def effect(surface: Surface, axis: int, dimension: Range | Choice) -> Effect:
    values = _values(dimension)
    units = np.array([dimension.encode(value) for value in values])
    changes = surface.basis.main_effect(surface.coefficients, axis, units)
    curves = surface.means[:, None] + changes
    lines = np.vstack([curves.mean(axis=0), np.quantile(curves, INTERVAL, axis=0)])
    mean, low, high = lines.round(DIGITS).tolist()
    return Effect(
        dimension.name,
        "choices" if isinstance(dimension, Choice) else "log" if dimension.log else "linear",
        values,
        mean,
        low,
        high,
        _describe(dimension, values, changes),
    )


def edge_remark(dimension: Range | Choice, best: Any, curve: Effect | None) -> str | None:
    """For a best value at an end of its range. The curve tells whether going further may pay."""
    if dimension.count <= 2 or (isinstance(dimension, Choice) and not dimension.ordered):
        return None
    ends = dimension.ends[0], dimension.ends[-1]
    gaps = [abs(dimension.encode(best) - dimension.encode(end)) for end in ends]
    if min(gaps) > EDGE:
        return None
    upper = gaps[1] < gaps[0]
    remark = (
        f"The best {dimension.name}, {best}, lies on the {'upper' if upper else 'lower'} edge of "
        f"its range ({ends[0]} to {ends[1]})."
    )
    if curve is None or curve.sentence == UNCLEAR:
        return remark
    at_edge = curve.mean[-1 if upper else 0]
    if max(curve.mean) - at_edge > NEAR_PEAK * np.ptp(curve.mean):
        return f"{remark} Its effect curve peaks elsewhere, so a wider range may not help."
    key = "choices" if isinstance(dimension, Choice) else "high" if upper else "low"
    return f"{remark} A wider range may score higher: see algo.space.{dimension.name}.{key}."


def _values(dimension: Range | Choice) -> list[Any]:
    if isinstance(dimension, Choice):
        return list(dimension.choices)
    return list(dict.fromkeys(dimension.decode(unit) for unit in np.linspace(0, 1, POINTS)))


def _describe(dimension: Range | Choice, values: list[Any], changes: Array) -> str:
    mean = changes.mean(axis=0)
    peak, trough = mean.argmax(), mean.argmin()
    rises = changes[:, peak] - changes[:, trough]
    chance = np.mean(rises > 0)
    if chance < PROBABLE:
        return UNCLEAR
    near = np.flatnonzero(mean >= mean[peak] - NEAR_PEAK * np.ptp(mean))
    where = f"at {values[peak]}"
    if isinstance(dimension, Range) and len(near) > 1 and np.ptp(near) < len(near):
        where = f"from {_short(values[near[0]])} to {_short(values[near[-1]])}"
    return (
        f"{'Best' if chance >= SURE else 'Probably best'} {where}. "
        f"At {_short(values[trough])} the score is {rises.mean():.2g} lower."
    )


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
