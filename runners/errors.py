"""The error that is shown to users as a message, without a traceback."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

LONGEST_REASON = 500


class InputError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    valid = sorted(choices)
    close = get_close_matches(str(name).lower(), valid, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choose from: {', '.join(valid)}.")


def one_line(error: BaseException) -> str:
    """What went wrong, and where."""
    if isinstance(error, InputError):
        return str(error)[:LONGEST_REASON]
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"{type(error).__name__}: {str(error)[:LONGEST_REASON]} ({place})"


@contextmanager
def blaming(component: object, method: str) -> Iterator[None]:
    """Report a fault in a method that may be the user's own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        name = type(component).__name__
        raise InputError(f"{name}.{method}() failed: {one_line(error)}") from error
