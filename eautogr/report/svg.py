"""Lay out a small chart for the pages' SVG. Every run draws some; matplotlib is slow to load."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from runners.arrays import Array

WIDTH, HEIGHT = 360, 236
LEFT, RIGHT, TOP, BOTTOM = 54, 346, 10, 194
MAX_LABEL = 44  # characters across the x axis


@dataclass(frozen=True)
class Series:
    """`band` is a lower and an upper line. `ranges` draws it as a whisker at each dot."""

    kind: Literal["line", "steps", "dots", "ranges", "rug"]
    colour: str
    x: ArrayLike
    y: ArrayLike = ()
    band: tuple[ArrayLike, ArrayLike] | None = None
    label: str = ""


@dataclass(frozen=True)
class Scale:
    """Maps values to pixels. `ticks` are values with their labels."""

    low: float
    high: float
    start: float
    stop: float
    log: bool
    ticks: list[tuple[float, str]]

    def __call__(self, values: ArrayLike) -> Array:
        warp = np.log if self.log else np.asarray
        share = (warp(values) - warp(self.low)) / (warp(self.high) - warp(self.low))
        return np.round(self.start + share * (self.stop - self.start), 1)


@dataclass(frozen=True)
class Mark:
    """A series in pixels, as SVG paths."""

    series: Series
    line: str = ""
    area: str = ""
    dots: list[tuple[float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    x: Scale
    y: Scale
    marks: list[Mark]


def chart(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    scale: Literal["linear", "whole", "log"] | Sequence[str] = "linear",
) -> Chart:
    """A list as `scale` names the positions 0, 1, 2, …"""
    xs = np.concatenate([np.ravel(each.x) for each in series])
    ys = np.concatenate([np.ravel(line) for s in series for line in (s.y, *(s.band or ()))])
    if isinstance(scale, str):
        x = _scale(xs, LEFT, RIGHT, scale)
    else:
        ticks = [(float(place), _cut(name, len(scale))) for place, name in enumerate(scale)]
        x = Scale(-0.5, len(scale) - 0.5, LEFT, RIGHT, False, ticks[:: 1 + len(ticks) // 12])
    y = _scale(ys, BOTTOM, TOP, "linear")
    if np.nanmin(ys) >= 0 and np.nanmax(ys) <= 1:  # no score lies outside these, so no tick does
        y = replace(y, ticks=[tick for tick in y.ticks if 0 <= round(tick[0], 9) <= 1])
    return Chart(x_label, y_label, x, y, [_mark(each, x, y) for each in series])


def _cut(name: str, count: int) -> str:
    room = max(MAX_LABEL // count, 4)
    return name if len(name) <= room else name[: room - 1] + "…"


def _scale(values: Array, start: float, stop: float, kind: str) -> Scale:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if kind == "log":
        margin = (high / low) ** 0.04 if high > low else 2.0
        low, high = low / margin, high * margin
        return Scale(low, high, start, stop, True, log_ticks(low, high))
    margin = 0.04 * (high - low) or (0.5 if kind == "whole" else 0.01)
    low, high = low - margin, high + margin
    return Scale(low, high, start, stop, False, _even_ticks(low, high, kind == "whole"))


def _even_ticks(low: float, high: float, whole: bool = False) -> list[tuple[float, str]]:
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * m for m in (1, 2, 5, 10) if (high - low) / (power * m) <= 6)
    step = max(step, 1) if whole else step
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(place * step, f"{place * step:.{digits}f}") for place in places]


def log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Round values with plain labels, as many as can be read."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in ((1,), (1, 3), (1, 2, 5)):
        values = [m * 10.0**p for p in powers for m in multiples if low <= m * 10.0**p <= high]
        if len(values) >= 3:
            return [(value, f"{value:g}") for value in values[:: 1 + len(values) // 7]]
    return _even_ticks(low, high)


def _mark(series: Series, x: Scale, y: Scale) -> Mark:
    xs = x(series.x)
    if series.kind == "rug":
        return Mark(series, line="".join(f"M{at},{BOTTOM}v-6" for at in np.unique(xs)))
    known = ~np.isnan(np.asarray(series.y, float))
    xs, ys = xs[known], y(series.y)[known]
    low, high = (y(line)[known] for line in series.band or (series.y, series.y))
    dots = list(zip(xs.tolist(), ys.tolist(), strict=True))
    if series.kind in ("dots", "ranges"):
        whiskers = (f"M{at},{a}V{b}" for at, a, b in zip(xs, low, high, strict=True) if a != b)
        return Mark(series, line="".join(whiskers), dots=dots)
    if series.kind == "steps":
        xs = xs.repeat(2)[1:]
        ys, low, high = (line.repeat(2)[:-1] for line in (ys, low, high))
    area = _path(np.append(xs, xs[::-1]), np.append(low, high[::-1])) if series.band else ""
    return Mark(series, _path(xs, ys), area, dots[-1:] if len(dots) == 1 else [])


def _path(xs: Array, ys: Array) -> str:
    return "M" + "L".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True))
