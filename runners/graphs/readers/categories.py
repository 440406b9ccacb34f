"""Words that stand for a class or a category, and words that stand for none."""

import re
import unicodedata
from collections.abc import Sequence

from runners.graphs.readers.names import is_gap, is_number


def gap_mask(values: Sequence[str], missing: Sequence[str] | None) -> list[bool]:
    """Which of a column's distinct values mean "unknown": those in `missing`, or the usual ones."""
    if missing is not None:
        return [not value or _whole(value) in missing for value in values]
    others = [value for value in values if not is_gap(value) and value.lower() != "none"]
    codes = bool(others) and all(re.fullmatch("[A-Z]{2}", value) for value in others)
    numbers = all(map(is_number, others))

    def is_missing(value: str) -> bool:
        if value == "NA" and codes:  # North America or Namibia, beside EU or FR
            return False
        if value == "-" and "+" in others:
            return False
        return is_gap(value) or (numbers and value.lower() == "none")

    return [is_missing(value) for value in values]


def spelling_key(value: str) -> str:
    """`Sport` is `sport` and `1.0` is `1`; but case tells apart short codes such as `Aa`, `aa`."""
    value = " ".join(unicodedata.normalize("NFC", value).split())
    return _whole(value.casefold() if len(value) > 2 or value.lower() == "no" else value)


def spellings(values: Sequence[str]) -> dict[str, str]:
    """The one name for each of the distinct values."""
    names: dict[str, str] = {}
    for value in sorted(values, key=lambda value: (value.isupper(), value)):
        names.setdefault(spelling_key(value), _whole(value))
    return {value: names[spelling_key(value)] for value in values}


def _whole(value: str) -> str:
    """pandas writes a column of whole numbers with gaps as `1.0`."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", value)
