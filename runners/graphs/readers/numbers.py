"""Numbers as people write them: with decimal commas, thousands marks, currency or per cent."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.table import Table, factorize, matches
from runners.wording import quoted

_FORM = r"^[+-]?(([1-9]\d{{0,2}}({group}\d{{3}})+|\d+)({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?$"
_POINT, _COMMA = _FORM.format(group=",", mark=r"\."), _FORM.format(group=r"\.", mark=",")
_PLAINER = [
    ("−", "-"),
    (r"\p{Z}*[$€£¥%]\p{Z}*", ""),
    (r"^\((.*)\)$", r"-\1"),
    (r"[\p{Z}'’](\d{3})\b", r"\1"),
]


def read_numbers(table: Table, column: int) -> Array:
    """A float for each row, NaN where the cell holds no number."""
    cells = table.columns[column]
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return np.array(cells.cast(pa.float64(), safe=False))
    cells = table.text(column)
    given = table.options.decimal
    if table.separator != ";" and given != "comma":
        with suppress(pa.ArrowInvalid):
            return np.array(cells.cast(pa.float64()))
    written, codes = factorize(cells)
    values = pc.utf8_normalize(written, "NFKD")
    for pattern, replacement in _PLAINER:
        values = pc.replace_substring_regex(values, pattern, replacement)
    point, comma = matches(values, _POINT), matches(values, _COMMA)
    doubtful = point & comma & matches(values, "[.,]")
    if doubtful.any():
        decimal = given or _decimal_mark(values, point, comma, table.separator)
        if decimal is None:
            row = int(doubtful[codes].argmax())
            raise table.error(
                row,
                f"{quoted(table.cell(row, column))} could be a decimal or a count of thousands. "
                "Set dataset.decimal=comma or dataset.decimal=point, for the decimal mark.",
            )
        point &= ~doubtful | (decimal == "point")
    as_point = pc.replace_substring(values, ",", "")
    as_comma = pc.replace_substring(pc.replace_substring(values, ".", ""), ",", ".")
    plain = pc.if_else(point, as_point, pc.if_else(comma, as_comma, "nan"))
    numbers = np.array(pc.utf8_ltrim(plain, "+").cast(pa.float64()))
    return np.where(matches(written, "%"), numbers / 100, numbers)[codes]


def _decimal_mark(
    values: pa.Array, point: Array, comma: Array, separator: str | None
) -> str | None:
    """What the mark in `1,234` or `1.234` is, by the column's other numbers or the separator."""
    by_point, by_comma = (point & ~comma).any(), (comma & ~point).any()
    if by_point != by_comma:
        return "point" if by_point else "comma"
    if by_point:
        return None
    if matches(values.filter(point), ",").any():
        return "comma" if separator == ";" else None
    # Files with semicolons come from where 950 and 1.234 are both whole numbers.
    return None if separator == ";" and matches(values, r"^[+-]?\d{2,3}$").any() else "point"
