"""Counts and users' text, as they stand in messages and notes."""

from collections.abc import Iterable
from itertools import islice


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 edge`, `1,200 edges`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(text: object, width: int = 60) -> str:
    """In quotes, cut to `width`, with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def examples(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted."""
    first = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most] + ["…"] * (len(first) > most))
