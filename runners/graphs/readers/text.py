"""Sort the lines of a text file into rows, titles, comments and blanks."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.cells import cells_of, ragged, split_cells, widths
from runners.graphs.readers.comments import HASHTAG, MARKED, comment_rows
from runners.graphs.readers.dialects import (
    with_label_lists,
    without_attributes,
    without_double_colons,
)
from runners.graphs.readers.layout import find_layout, find_separator
from runners.graphs.readers.lines import join_quoted, read_lines, starts_plainly
from runners.graphs.readers.names import is_id_name, is_number, named_ends, reads_as_header
from runners.graphs.readers.table import Strings, Table, found_in, matches
from runners.wording import counted, examples

SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 200_000


class Text:
    """
    names: the columns' names, where they are known without judging the first row.
    """

    def __init__(
        self, path: Path, separator: str | None, known: Strings | None, label_lists: bool
    ) -> None:
        lines = read_lines(path)
        top = _top(path, lines)
        lines, self.names = without_attributes(lines, top)
        lines = without_double_colons(lines, top)
        lines = with_label_lists(lines, top) if label_lists else lines
        self._path, self._known = path, known
        self._separator = find_separator(path, _top(path, lines), separator, known)
        self._lines, self._joined_on = join_quoted(path, lines, self._separator)
        self._blank, self._comments, self._hashtags = np.zeros((3, len(lines)), bool)
        unusual = ~starts_plainly(self._lines, self._separator) & ~self._joined_on
        texts = self._lines.filter(unusual)
        blank = rf'^(?:[\s\p{{Z}}\x{{feff}}{re.escape(self._separator)}]|"\s*")*$'
        self._blank[unusual], self._comments[unusual] = (
            matches(texts, blank),
            matches(texts, MARKED),
        )
        self._marked = np.flatnonzero(self._comments), self._lines.filter(self._comments)
        self._hashtags[self._comments] = matches(self._marked[1], HASHTAG)
        self._titles: dict[int, str] = {}

    def split(self, header: bool | None) -> Table:
        """Every line that may be a row: comments with as many cells as a row are still in."""
        rows = ~(self._comments | self._blank | self._joined_on)
        places = _sampled(self._lines, rows, self._hashtags)
        sample = [self._lines[place].as_py() for place in places]
        if not sample:
            raise no_rows(self._path)
        layout = find_layout(sample, self._separator, False if self.names else header, self._known)
        limits.check_limit(self._path, layout.width, limits.MAX_COLUMNS, "columns")
        limits.check_limit(self._path, layout.width * int(rows.sum()), limits.MAX_CELLS, "cells")
        closed = np.asarray(pc.count_substring(self._marked[1], '"')) % 2 == 0
        rows[self._comments] = closed & (widths(self._marked[1], self._separator) == layout.width)
        above = zip(places[: layout.start], sample, strict=False)
        self._titles = {place: line for place, line in above if not self._comments[place]}
        rows[: max(self._titles, default=-1) + 1] = False
        first = cells_of(sample[layout.start], self._separator)
        if layout.short_header:
            self.names = ["", *first]
        if layout.short_header or (header is not False and reads_as_header(first)):
            rows[: places[layout.start] + layout.short_header] = False
        blocks, self._lines = self._lines.chunks, None
        columns = split_cells(self._path, blocks, rows, self._separator, layout.width)
        names = [str(i + 1) for i in range(layout.width)]
        numbers = np.flatnonzero(rows).astype(np.int32) + 1
        return Table(self._path, names, columns, numbers, separator=self._separator)

    def header_in_comment(self, table: Table) -> tuple[list[str], int]:
        """Column names in the comments at the top, as SNAP and NumPy write them, and their line."""
        rows = ~self._comments[table.places - 1]
        end = table.places[rows.argmax()] if rows.any() else np.inf
        places, lines = self._marked[0][:SAMPLE_LINES], self._marked[1][:SAMPLE_LINES]
        for place, line in zip(places[places < end], lines.to_pylist(), strict=False):
            for separator in (self._separator, " "):
                names = cells_of(line.lstrip(" #%"), separator)
                if len(names) == len(table.names) and _are_names(names):
                    return names, place + 1
        return [], 0

    def without_comments(self, table: Table, hashtags: bool | None) -> Table:
        if not self._comments.any():
            return table
        marked = self._comments[table.places - 1]
        table = table.keep(~comment_rows(table, marked, hashtags, self._known))
        self._comments[table.places - 1] = False
        if self._hashtags[table.places - 1].any():
            # Hashtags are ids here, so a line with one and too few or many cells is a broken row.
            places, lines = self._marked
            broken = (self._comments & self._hashtags)[places] & (places >= table.places[0])
            for i in np.flatnonzero(broken)[:1]:
                raise self._ragged(table, places[i], lines[i].as_py())
        return table

    def check_titles(self, table: Table) -> None:
        """With no header below it, an odd first line may be a broken row."""
        for place, line in self._titles.items():
            if line.startswith("sep="):  # Excel's hint
                continue
            cells = [cell for cell in cells_of(line, self._separator) if cell]
            words = " " in line.strip() or is_number(table.cell(0, 0))
            prose = words and (len(cells) == 1 or abs(len(cells) - len(table.names)) > 1)
            prose |= is_number(table.cell(0, 0)) and not any(map(is_number, cells))
            if not prose or is_number(cells[0]) or found_in(cells[:1], table.columns[:2]):
                raise self._ragged(table, place, line)

    def _ragged(self, table: Table, place: int, line: str) -> InputError:
        return ragged(self._path, place + 1, line, self._separator, len(table.names))

    def notes(self, table: Table, repeated_headers: int) -> list[str]:
        counts = {
            "comment line": int(self._comments.sum()),
            "blank line": int(self._blank.sum()),
            "repeated header": repeated_headers,
            "title line": len(self._titles),
        }
        skipped = ", ".join(counted(count, what) for what, count in counts.items() if count)
        titles = f" ({examples(self._titles.values(), 2)})" if self._titles else ""
        notes = [f"skipped {skipped}{titles}."] if skipped else []
        if count := int(self._hashtags[table.places - 1].sum()):
            notes.append(f"read {counted(count, 'line')} starting with # or % as data.")
        if count := int(self._joined_on.sum()):
            notes.append(f"kept {counted(count, 'line break')} inside quotes.")
        return [table.note(note) for note in notes]


def _are_names(cells: list[str]) -> bool:
    if any(cell.startswith(("#", "%")) or ":" in cell for cell in cells):
        return False
    return reads_as_header(cells) and (named_ends(cells) is not None or is_id_name(cells[0]))


def no_rows(path: Path) -> InputError:
    return InputError(f"{path} has no rows: it is empty but for a header, comments or blank lines.")


def _top(path: Path, lines: pa.ChunkedArray) -> list[str]:
    """The first lines that are likely to be rows."""
    for start in range(0, len(lines), 10 * SAMPLE_LINES):
        block = lines[start : start + 20 * SAMPLE_LINES]
        plain = ~matches(block, rf'{MARKED}|^[\s\p{{Z}},;|"]*$')
        if len(places := _sampled(block, plain, matches(block, HASHTAG))):
            return block.take(places).to_pylist()
    raise no_rows(path)


def _sampled(lines: Strings, plain: Array, hashtags: Array) -> Array:
    """Lines that start with a hashtag count only where there are hardly any others."""
    enough = plain.sum() >= min(3, hashtags.sum())
    places = np.flatnonzero(plain if enough else plain | hashtags)[:SAMPLE_LINES]
    sizes = np.cumsum([len(lines[place].as_py()) for place in places])
    return places[: max(15, np.searchsorted(sizes, SAMPLE_CHARACTERS))]
