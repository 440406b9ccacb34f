"""Checks of the values in a tuner's YAML."""

import math

from runners.errors import InputError, whole_number


def whole(name: str, value: int) -> int:
    return whole_number(f"tuner.{name}", value)


def non_negative(name: str, value: float) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise InputError(f"tuner.{name} takes a number from 0 up, not {value!r}.")
    return value


def fraction(name: str, value: float) -> float:
    if type(value) not in (int, float) or not 0 < value < 1:
        raise InputError(f"tuner.{name} takes a fraction between 0 and 1, not {value!r}.")
    return value
