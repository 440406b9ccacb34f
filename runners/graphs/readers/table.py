"""A table as it was read: its columns, and where in the file each row stood."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.options import Options
from runners.wording import counted, examples, quoted

Strings: TypeAlias = pa.Array | pa.ChunkedArray
SHOWN_COLUMNS = 10
BETWEEN_ITEMS = "\x1f"  # joins the items of a list, and is in none of them
PADDING = " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff"


class Vectors(NamedTuple):
    """Sparse rows. Their columns have `names`, or else count by position."""

    matrix: csr_array
    names: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """
    names: the header's cells; without a header, the positions from "1".
    columns: trimmed text from a text file; other formats keep their types.
    places: the number of each row in the file, counted in `unit`s.
    vectors: features that came as a matrix. The last column holds each row's index in it.
    """

    path: Path
    names: list[str]
    columns: list[pa.ChunkedArray]
    places: Array
    options: Options
    separator: str | None = None
    unit: str = "line"
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    vectors: Vectors | None = None

    def __len__(self) -> int:
        return len(self.places)

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that is there, in any case or spacing."""
        for name in names:
            exact = [i for i, own in enumerate(self.names) if own == name]
            found = exact or [i for i, own in enumerate(self.names) if fold(own) == fold(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.path} has {len(found)} columns named {quoted(name)}. Rename them."
                )
            if found:
                return found[0]
        return None

    def locate(self, name: str | int) -> int | None:
        """The column that a user means by a name, or by a position from 1."""
        found = self.find(str(name))
        if found is None and str(name).isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        return found

    def column(self, name: str | int, option: str) -> int:
        found = self.locate(name)
        if found is None:
            raise InputError(f"{self.path} has no column {quoted(name)} ({option}). {self.choices}")
        return found

    @property
    def choices(self) -> str:
        if self.has_header:
            return f"It has {examples(self.names, 20) or 'none'}."
        return f"It has no header, so its columns are named 1 to {len(self.names)}."

    def title(self, column: int) -> str:
        name = self.names[column]
        return quoted(name) if self.has_header and name else str(column + 1)

    def text(self, column: int) -> pa.ChunkedArray:
        """The cells as trimmed text; a missing one is empty."""
        cells = self.columns[column]
        if self.unit == "line" and not is_list(cells):
            return cells
        if pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):  # whole numbers, which would be written like 1e+15
                cells = pc.if_else(pc.is_nan(cells), None, cells).cast(pa.int64())
        try:
            if is_list(cells):
                cells = pc.binary_join(cells.cast(pa.list_(pa.string())), BETWEEN_ITEMS)
            return pc.utf8_trim(cells.cast(pa.string()), PADDING).fill_null("")
        except pa.ArrowException:
            raise InputError(
                f"{self.path}: column {self.title(column)} holds {cells.type}, not text or numbers."
            ) from None

    def ids(self, column: int) -> pa.ChunkedArray:
        cells = self.text(column)
        if (row := pc.index(cells, "").as_py()) >= 0:
            raise self.error(row, f"column {self.title(column)} is empty, where an id belongs.")
        return cells

    def cell(self, row: int, column: int) -> str:
        value = self.columns[column][int(row)].as_py()
        return "" if value is None else str(value)

    def row(self, row: int) -> list[str]:
        return [self.cell(row, column) for column in range(len(self.columns))]

    def keep(self, rows: Array) -> "Table":
        """The rows that a boolean mask marks."""
        if rows.all():
            return self
        start = int(rows.argmax())
        if rows[start:].all():  # a slice copies nothing
            columns = [cells[start:] for cells in self.columns]
        else:
            columns = [cells.filter(rows) for cells in self.columns]
        return replace(self, columns=columns, places=self.places[rows])

    def select(self, columns: list[int]) -> "Table":
        names, cells = [self.names[i] for i in columns], [self.columns[i] for i in columns]
        return replace(self, names=names, columns=cells)

    def take(self, rows: Array) -> "Table":
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, places=self.places[rows])

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {self.places[row]}: {message}")

    def question(self, message: str, row: int | None = None) -> InputError:
        """An error for a file that can be read in several ways. It shows the first rows."""
        titles = [self.title(column) for column in range(len(self.names))]
        rows = [titles, *([quoted(c, 24) for c in self.row(i)] for i in range(min(len(self), 3)))]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)][:SHOWN_COLUMNS]
        more = " …" * (len(titles) > SHOWN_COLUMNS)
        shown = "".join("\n  " + "  ".join(map(str.ljust, r, widths)).rstrip() + more for r in rows)
        message += f"\nIts columns and first rows are:{shown}"
        return InputError(f"{self.path}: {message}") if row is None else self.error(row, message)

    def note(self, message: str) -> str:
        return f"{self.path.name}: {message}"

    def set_aside_note(self, columns: Iterable[int], reason: str) -> list[str]:
        titles = [self.title(column) for column in columns]
        shown = ", ".join(titles[:8] + ["…"] * (len(titles) > 8))
        message = f"set aside {counted(len(titles), 'column')} ({shown}): {reason}."
        return [self.note(message)] if titles else []

    def unused_note(self, used: Collection[int | None], reason: str = "unused") -> list[str]:
        return self.set_aside_note((i for i in range(len(self.names)) if i not in used), reason)


def fold(name: str) -> str:
    return re.sub(r"[\s_.~:-]+", "", name.casefold())


def factorize(cells: Strings) -> tuple[pa.Array, Array]:
    """The distinct values in order of appearance, and each cell's index among them."""
    encoded = pc.dictionary_encode(cells)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def flags(values: Strings) -> Array:
    """Arrow booleans as a writable NumPy mask."""
    return np.array(values.to_numpy(zero_copy_only=False), bool)


def matches(cells: Strings, pattern: str) -> Array:
    return flags(pc.match_substring_regex(cells, pattern))


def among(cells: Strings, values: Strings | list[str]) -> Array:
    value_set = pa.array(values, pa.string()) if isinstance(values, list) else values
    return flags(pc.is_in(cells, value_set=value_set))


def positions(cells: Strings, values: Strings | list[str]) -> Array:
    """The index of each cell among the values, or -1."""
    value_set = pa.array(values, pa.string()) if isinstance(values, list) else values
    return np.asarray(pc.index_in(cells, value_set=value_set).fill_null(-1))


def found_in(values: Iterable[str], columns: Iterable[Strings]) -> set[str]:
    """Those of a few values that stand in any of the columns."""
    wanted = pa.array(list(values), pa.string())
    hits = (pc.unique(cells.filter(pc.is_in(cells, value_set=wanted))) for cells in columns)
    return {value for hit in hits for value in hit.to_pylist()}


def is_list(cells: Strings) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
