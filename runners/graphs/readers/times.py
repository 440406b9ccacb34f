"""The time of each row, from numbers or dates."""

import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, factorize, matches
from runners.wording import quoted

_YEAR_LAST = r"^(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})\b,?"


def read_times(table: Table, column: int) -> Array:
    """Numbers as they are, and dates as seconds since 1970. A time without a zone is UTC."""
    times = _times(table, column, table.options.time_format)
    for row in np.flatnonzero(~np.isfinite(times))[:1]:
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} in column {table.title(column)} is no time like "
            "the others. Write numbers or dates like 2024-03-31, or set dataset.time_format "
            "(such as %d/%m/%Y).",
        )
    return times


def _times(table: Table, column: int, time_format: str | None) -> Array:
    kind = table.columns[column].type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _seconds(table.columns[column])
    if time_format is None:
        with suppress(pa.ArrowInvalid):
            return _seconds(table.text(column).cast(pa.timestamp("us")))
        if np.isfinite(read_numbers(table.keep(np.arange(len(table)) == 0), column)[0]):
            return read_numbers(table, column)
    values, codes = factorize(table.text(column))
    if time_format is not None:
        return _parse(values, time_format)[codes]
    year_last = matches(values, _YEAR_LAST)
    if not year_last.any():
        return _plain_dates(values)[codes]
    day_first, month_first = (_plain_dates(_reordered(values, o)) for o in (r"\2-\1", r"\1-\2"))
    misses = np.isnan(day_first).sum(), np.isnan(month_first).sum()
    dotted = matches(values.filter(year_last), r"^\d+\.").all()  # never written month first
    if misses[0] == misses[1] == 0 and not dotted and (day_first != month_first).any():
        row = int((day_first != month_first)[codes].argmax())
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} could have the day or the month first. Write dates "
            "like 2024-03-31, or set dataset.time_format (such as %d/%m/%Y or %m/%d/%Y).",
        )
    return (day_first if dotted or misses[0] <= misses[1] else month_first)[codes]


def _seconds(dates: pa.ChunkedArray) -> Array:
    microseconds = dates.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return np.array(microseconds.cast(pa.float64(), safe=False)) / 1e6


def _reordered(values: pa.Array, month_and_day: str) -> pa.Array:
    """Dates with the year in front, and in full: 69 to 99 are of the 1900s, as in strptime."""
    values = pc.replace_substring_regex(values, _YEAR_LAST, rf"\3-{month_and_day}")
    values = pc.replace_substring_regex(values, r"^(69|[7-9]\d)(-\d)", r"19\1\2")
    return pc.replace_substring_regex(values, r"^(\d\d-\d)", r"20\1")


def _plain_dates(values: pa.Array) -> Array:
    """Dates that can be read in one way only: the year is first, or the month is a word."""
    times = _parse(values, "ISO8601")
    has_year = matches(values, r"\b\d{4}\b|^\d{1,2}[- ][A-Za-z]{3}[- ]\d\d\b")
    rest = np.isnan(times) & has_year & ~matches(values, r"^\d{4}-(1[3-9]|[2-9]\d)")
    rest &= matches(values, r"^\d{4}\D|[A-Za-z]{3}")
    times[rest] = _parse(values.filter(rest), "mixed")
    times[~matches(values, r"\d")] = np.nan  # pandas would take "now" and "today"
    return times


def _parse(values: pa.Array, time_format: str) -> Array:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(
                values.to_pandas(), format=time_format, errors="coerce", utc=True
            )
    except ValueError as error:
        raise InputError(f"dataset.time_format is not usable: {error}.") from None
    return np.array((dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), float)
