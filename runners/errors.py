"""The error that is shown to users as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    valid = sorted(choices)
    close = get_close_matches(str(name).lower(), valid, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choose from: {', '.join(valid)}.")
