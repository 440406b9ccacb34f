"""Checks of the values in a tuner's YAML."""

import math

from runners.errors import InputError


def whole(name: str, value: int, least: int = 1) -> int:
    if type(value) is not int or value < least:
        raise InputError(f"tuner.{name} takes a whole number from {least} up, not {value!r}.")
    return value


def non_negative(name: str, value: float) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise InputError(f"tuner.{name} takes a number from 0 up, not {value!r}.")
    return value


def fraction(name: str, value: float) -> float:
    if type(value) not in (int, float) or not 0 < value < 1:
        raise InputError(f"tuner.{name} takes a fraction between 0 and 1, not {value!r}.")
    return value
