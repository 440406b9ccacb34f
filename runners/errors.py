"""The error that is shown to users as a message, without a traceback."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

MAX_REASON = 500


class InputError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    valid = sorted(choices)
    close = get_close_matches(str(name).lower(), valid, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choose from: {', '.join(valid)}.")


def whole_number(key: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """The value of a setting, if it is a whole number within these bounds."""
    if type(value) is not int or value < least or (most is not None and value > most):
        span = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{key} is a whole number {span}, not {value!r}.")
    return value


def non_negative(key: str, value: Any) -> None:
    if type(value) not in (int, float) or not 0 <= value < float("inf"):
        raise InputError(f"{key} takes a number from 0 up, not {value!r}.")


def true_or_false(key: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{key} is true or false, not {value!r}.")


def one_line(error: BaseException) -> str:
    """What went wrong, and the last place outside any library."""
    if isinstance(error, InputError):
        return str(error)[:MAX_REASON]
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frames[-1], *(each for each in frames if "site-packages" not in each.filename)][-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
    return f"{type(error).__name__}: {str(error)[:MAX_REASON]} ({place})"


@contextmanager
def reporting_errors(component: object, method: str) -> Iterator[None]:
    """Report a fault in a method that may be the user's own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        name = getattr(component, "__name__", type(component).__name__)
        raise InputError(f"{name}.{method}() failed: {one_line(error)}") from error
