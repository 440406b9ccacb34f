"""Search spaces, and their map to the unit cube in which tuners and explanations work."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from runners.arrays import Array, Params
from runners.errors import InputError, unknown

RANGE_KEYS = ("low", "high", "log", "type", "choices")
MAX_LISTED = 10_000  # configurations; a study has no more trials


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included."""

    name: str
    low: float
    high: float
    log: bool = False
    integer: bool = False

    ordered = True

    @property
    def count(self) -> float:
        return self.high - self.low + 1 if self.integer else math.inf

    @property
    def ends(self) -> tuple[Any, ...]:
        return self.decode(0.0), self.decode(1.0)

    def _scale(self, value: Any) -> Any:
        return np.log(value) if self.log else value

    def _span(self) -> tuple[float, float]:
        # So that the two ends are as likely as other integers.
        margin = 0.5 if self.integer else 0.0
        return self._scale(self.low - margin), self._scale(self.high + margin)

    def encode(self, values: Any) -> Any:
        start, stop = self._span()
        return (self._scale(values) - start) / (stop - start)

    def _values(self, units: Any) -> Any:
        start, stop = self._span()
        scaled = start + units * (stop - start)
        values = np.exp(scaled) if self.log else scaled
        return np.clip(np.rint(values) if self.integer else values, self.low, self.high)

    def decode(self, unit: float) -> Any:
        value = float(self._values(unit))
        if self.integer:
            return int(value)
        # Four digits within the range read well, and can be typed back in.
        digits = 4 + max(0, int(math.log10(max(abs(value) / (self.high - self.low), 1))))
        return min(max(float(f"{value:.{digits}g}"), float(self.low)), float(self.high))

    def snap(self, units: Array) -> Array:
        return self.encode(self._values(units))


@dataclass(frozen=True)
class Choice:
    """One of a list of values. A list of numbers is kept sorted, and models use its order."""

    name: str
    choices: tuple[Any, ...]

    @property
    def count(self) -> float:
        return len(self.choices)

    @property
    def ends(self) -> tuple[Any, ...]:
        return self.choices

    @property
    def ordered(self) -> bool:
        return all(_is_number(choice) for choice in self.choices)

    def positions(self, units: Any) -> Any:
        return np.clip(np.floor(units * self.count), 0, self.count - 1).astype(int)

    def encode(self, value: Any) -> float:
        return (self.choices.index(value) + 0.5) / self.count

    def decode(self, unit: float) -> Any:
        return self.choices[self.positions(unit)]

    def snap(self, units: Array) -> Array:
        return (self.positions(units) + 0.5) / self.count


@dataclass(frozen=True)
class Space:
    """The tuned `dimensions`, each one coordinate of the unit cube, and the `fixed` values."""

    dimensions: tuple[Range | Choice, ...]
    fixed: Params

    @classmethod
    def parse(cls, entries: Mapping[str, Any]) -> "Space":
        """From an algorithm's YAML: {low, high, log, type}, {choices}, a list, or one value."""
        parsed = {name: _parse_entry(name, entry) for name, entry in entries.items()}
        tuned = {name: item for name, item in parsed.items() if isinstance(item, Range | Choice)}
        fixed = {name: item for name, item in parsed.items() if name not in tuned}
        return cls(tuple(tuned.values()), fixed)

    @property
    def names(self) -> list[str]:
        return [dimension.name for dimension in self.dimensions]

    @property
    def count(self) -> float:
        """How many configurations there are."""
        return math.prod(dimension.count for dimension in self.dimensions)

    def holds(self, other: "Space") -> bool:
        """Whether it tunes and fixes the same hyperparameters, in ranges at least as wide."""
        same = self.names == other.names and self.fixed == other.fixed
        return same and all(map(_holds, self.dimensions, other.dimensions))

    def decode(self, point: Array) -> Params:
        tuned = {d.name: d.decode(unit) for d, unit in zip(self.dimensions, point, strict=True)}
        return tuned | self.fixed

    def encode(self, params: Params) -> Array:
        return np.array([d.encode(params[d.name]) for d in self.dimensions], float)

    def nearest(self, params: Params) -> Array:
        """The point closest to these numbers. An axis that they say nothing of gets its middle."""
        point = np.full(len(self.dimensions), 0.5)
        for axis, dimension in enumerate(self.dimensions):
            if (value := params.get(dimension.name)) is None:
                continue
            if isinstance(dimension, Range):
                point[axis] = dimension.encode(min(max(value, dimension.low), dimension.high))
            elif dimension.ordered:
                point[axis] = dimension.encode(min(dimension.choices, key=lambda c: abs(c - value)))
            elif value in dimension.choices:
                point[axis] = dimension.encode(value)
        return point

    def count_in_effect(self, in_effect: Callable[[Params], Params]) -> float:
        """As `count`, but in a small space configurations that act alike count once."""
        if self.count > MAX_LISTED:
            return self.count
        lists = (
            d.choices if isinstance(d, Choice) else range(int(d.low), int(d.high) + 1)
            for d in self.dimensions
        )
        listed = (dict(zip(self.names, each, strict=True)) | self.fixed for each in product(*lists))
        return len({tuple(map(in_effect(params).get, self.names)) for params in listed})

    def snap(self, points: Array) -> Array:
        """Move each row to the point of the configuration that it stands for."""
        snapped = np.empty(points.shape)
        for column, dimension in enumerate(self.dimensions):
            snapped[:, column] = dimension.snap(points[:, column])
        return snapped

    def model_inputs(self, points: Array) -> Array:
        """Rows of the cube as inputs for a regression: unordered choices become one-hot."""
        blocks = [np.empty((len(points), 0))]
        for dimension, units in zip(self.dimensions, points.T, strict=True):
            if isinstance(dimension, Choice) and _input_width(dimension) > 1:
                blocks.append(np.eye(len(dimension.choices))[dimension.positions(units)])
            else:
                blocks.append(units[:, None])
        return np.hstack(blocks)

    @property
    def input_owners(self) -> Array:
        """For each column of `model_inputs`, the index of its dimension."""
        widths = np.array([_input_width(dimension) for dimension in self.dimensions], int)
        return np.repeat(np.arange(len(widths)), widths)

    def extremes(self) -> Iterator[Params]:
        """Configurations that between them hold every choice and both ends of every range."""
        middle = self.decode(np.full(len(self.dimensions), 0.5))
        for dimension in self.dimensions:
            yield from (middle | {dimension.name: value} for value in dimension.ends)
        yield middle


def _holds(wide: Range | Choice, narrow: Range | Choice) -> bool:
    if isinstance(wide, Range) and isinstance(narrow, Range):
        same_kind = (wide.log, wide.integer) == (narrow.log, narrow.integer)
        return same_kind and wide.low <= narrow.low and narrow.high <= wide.high
    return type(wide) is type(narrow) and set(narrow.ends) <= set(wide.ends)


def _input_width(dimension: Range | Choice) -> int:
    one_hot = not dimension.ordered and dimension.count > 2
    return int(dimension.count) if one_hot else 1


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _parse_entry(name: str, entry: Any) -> Any:
    if isinstance(entry, list):
        return _parse_choices(name, entry)
    if not isinstance(entry, Mapping):
        return entry
    for key in entry:
        if key not in RANGE_KEYS:
            raise unknown(f"key of algo.space.{name}", key, RANGE_KEYS)
    if "choices" in entry:
        return _parse_choices(name, entry["choices"])
    return _parse_range(name, entry)


def _parse_choices(name: str, choices: Any) -> Any:
    if not isinstance(choices, list) or not choices:
        raise InputError(f"algo.space.{name}.choices needs a list of values, such as [4,8].")
    if any(isinstance(choice, list | Mapping) for choice in choices):
        raise InputError(f"algo.space.{name}.choices holds numbers, words or booleans, not lists.")
    distinct = list(dict.fromkeys(choices))
    if all(_is_number(choice) for choice in distinct):
        distinct.sort()
    return Choice(name, tuple(distinct)) if len(distinct) > 1 else distinct[0]


def _parse_range(name: str, entry: Mapping[str, Any]) -> Any:
    key = f"algo.space.{name}"
    low, high, log = entry.get("low"), entry.get("high"), entry.get("log", False)
    if low is None or high is None or not (_is_number(low) and _is_number(high)):
        raise InputError(f"{key} needs numbers for low and high, not {low!r} and {high!r}.")
    whole = type(low) is int and type(high) is int
    kind = entry.get("type", "int" if whole else "float")
    if kind not in ("int", "float"):
        raise unknown(f"{key}.type", kind, ("int", "float"))
    if kind == "int" and not whole:
        raise InputError(f"{key} is a range of whole numbers, but runs from {low} to {high}.")
    if not isinstance(log, bool):
        raise InputError(f"{key}.log is true or false, not {log!r}.")
    if low > high:
        raise InputError(f"{key} is an empty range: low ({low}) is above high ({high}).")
    if log and low <= 0:
        raise InputError(f"{key} has a log scale, so low must be above 0, not {low}.")
    return Range(name, low, high, log, kind == "int") if low < high else low
