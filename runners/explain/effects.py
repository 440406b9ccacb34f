"""How each hyperparameter acts on the score, averaged over the others."""

from typing import Any

import numpy as np

from runners.arrays import Array
from runners.explain.findings import DIGITS, INTERVAL, Effect
from runners.explain.surface import Surface
from runners.tuners.space import Choice, Range

POINTS = 25
NEAR_PEAK = 0.1  # a score within this share of the curve's height counts as near its peak
SURE = 0.975  # high, because the peak and the trough are picked from the same curve
UNCLEAR = "No clear effect on its own."


def effect(surface: Surface, axis: int, dimension: Range | Choice) -> Effect:
    values = _values(dimension)
    units = np.array([dimension.encode(value) for value in values])
    changes = surface.basis.main_effect(surface.coefficients, axis, units)
    curves = surface.means[:, None] + changes
    lines = np.vstack([curves.mean(axis=0), np.quantile(curves, INTERVAL, axis=0)])
    mean, low, high = lines.clip(0, 1).round(DIGITS).tolist()
    return Effect(
        dimension.name,
        "choices" if isinstance(dimension, Choice) else "log" if dimension.log else "linear",
        values,
        mean,
        low,
        high,
        _describe(dimension, values, changes),
    )


def _values(dimension: Range | Choice) -> list[Any]:
    if isinstance(dimension, Choice):
        return list(dimension.choices)
    return list(dict.fromkeys(dimension.decode(unit) for unit in np.linspace(0, 1, POINTS)))


def _describe(dimension: Range | Choice, values: list[Any], changes: Array) -> str:
    mean = changes.mean(axis=0)
    peak, trough = mean.argmax(), mean.argmin()
    rises = changes[:, peak] - changes[:, trough]
    if np.mean(rises > 0) < SURE:
        return UNCLEAR
    near = np.flatnonzero(mean >= mean[peak] - NEAR_PEAK * np.ptp(mean))
    where = f"at {values[peak]}"
    if isinstance(dimension, Range) and len(near) > 1 and np.ptp(near) < len(near):
        where = f"from {_short(values[near[0]])} to {_short(values[near[-1]])}"
    return f"Best {where}. At {_short(values[trough])} the score is {rises.mean():.2g} lower."


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
