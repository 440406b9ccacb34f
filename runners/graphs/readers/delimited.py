"""Read delimited text as people save it, accounting for every line that is not a row."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.comments import HASHTAG, MARKED, comment_rows
from runners.graphs.readers.dialects import with_label_lists, without_attributes
from runners.graphs.readers.header import heads_edges, heads_nodes
from runners.graphs.readers.layout import find_layout, find_separator
from runners.graphs.readers.lines import (
    cells_of,
    join_quoted,
    ragged,
    read_lines,
    split_cells,
    widths,
)
from runners.graphs.readers.names import is_number, reads_as_header
from runners.graphs.readers.table import Strings, Table, TableOptions, flags, found_in, matches
from runners.graphs.wording import counted, examples, quoted

SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 200_000


def read_delimited(
    path: Path, options: TableOptions, known: Strings | None, label_lists: bool
) -> Table:
    lines = read_lines(path)
    top = _top(path, lines)
    lines, names = without_attributes(lines, top)
    lines = with_label_lists(lines, top) if label_lists else lines
    separator = find_separator(path, _top(path, lines), options.separator, known)
    text = _Text(path, lines, separator)
    header = False if names else options.header if known is None else None
    table = text.split(header, known)
    names = names or text.short_header or text.header_in_comment(table)
    table = text.without_comments(table, options.hashtags, known)
    if not names and len(table) and _has_header(table, options.header, known):
        names = table.row(0)
        table = text.without_header(table)
    if not len(table):
        raise _no_rows(path)
    if not names:
        text.check_titles(table)
    named = replace(table, names=names or table.names, has_header=bool(names))
    return replace(_without_empty_columns(named), decimal=options.decimal, notes=text.notes(table))


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path} has no rows: it is empty but for a header, comments or blank lines.")


def _top(path: Path, lines: pa.ChunkedArray) -> list[str]:
    """The first lines that are likely to be rows."""
    for start in range(0, len(lines), 10 * SAMPLE_LINES):
        block = lines[start : start + 20 * SAMPLE_LINES]
        plain = ~matches(block, rf'{MARKED}|^[\s\p{{Z}},;|"]*$')
        if len(places := _sampled(block, plain, matches(block, HASHTAG))):
            return block.take(places).to_pylist()
    raise _no_rows(path)


def _sampled(lines: Strings, plain: Array, hashtags: Array) -> Array:
    """Lines that start with a hashtag count only where there are hardly any others."""
    enough = plain.sum() >= min(3, hashtags.sum())
    places = np.flatnonzero(plain if enough else plain | hashtags)[:SAMPLE_LINES]
    sizes = np.cumsum([len(lines[place].as_py()) for place in places])
    return places[: max(15, np.searchsorted(sizes, SAMPLE_CHARACTERS))]


class _Text:
    """A file's lines, each of which ends as a row, a header, a title, a comment or a blank."""

    def __init__(self, path: Path, lines: pa.ChunkedArray, separator: str) -> None:
        self.path, self.separator = path, separator
        self.lines, self.joined_on = join_quoted(path, lines, separator)
        blank = rf'^(?:[\s\p{{Z}}{re.escape(separator)}]|"\s*")*$'
        unusual = matches(self.lines, f"{MARKED}|{blank}") & ~self.joined_on
        self.comments, self.hashtags = np.zeros((2, len(lines)), bool)
        self.comments[unusual] = matches(self.lines.filter(unusual), MARKED)
        self.hashtags[unusual] = matches(self.lines.filter(unusual), HASHTAG)
        self.blank = unusual & ~self.comments
        self.titles: list[int] = []
        self.short_header: list[str] = []
        self.header_line = 0
        self.repeated_headers = 0

    def line(self, index: int) -> str:
        return self.lines[int(index)].as_py()

    def split(self, header: bool | None, known: Strings | None) -> Table:
        """Every line that may be a row: comments with as many cells as a row are still in."""
        rows = ~(self.comments | self.blank | self.joined_on)
        places = _sampled(self.lines, rows, self.hashtags)
        sample = [self.line(place) for place in places]
        if not sample:
            raise _no_rows(self.path)
        layout = find_layout(sample, self.separator, header, known)
        limits.check_limit(self.path, layout.width, limits.MOST_COLUMNS, "columns")
        limits.check_limit(self.path, layout.width * int(rows.sum()), limits.MOST_CELLS, "cells")
        marked = self.lines.filter(self.comments)
        closed = np.asarray(pc.count_substring(marked, '"')) % 2 == 0
        rows[self.comments] = closed & (widths(marked, self.separator) == layout.width)
        self.titles = [place for place in places[: layout.start] if not self.comments[place]]
        start = places[layout.start]
        if layout.short_header:
            self.short_header = ["", *cells_of(sample[layout.start], self.separator)]
        if (
            layout.start
            or layout.short_header
            or reads_as_header(cells_of(sample[0], self.separator))
        ):
            rows[: start + layout.short_header] = False
        columns = split_cells(self.path, self.lines, rows, self.separator, layout.width)
        names = [str(i + 1) for i in range(layout.width)]
        numbers = np.flatnonzero(rows).astype(np.int32) + 1
        return Table(self.path, names, columns, numbers, separator=self.separator)

    def header_in_comment(self, table: Table) -> list[str]:
        """Column names in the comments at the top, as SNAP and NumPy write them."""
        plain = table.places[~self.comments[table.places - 1]]
        if len(plain) and reads_as_header(cells_of(self.line(plain[0] - 1), self.separator)):
            return []
        top = np.flatnonzero(self.comments[: plain[0] if len(plain) else None])[:SAMPLE_LINES]
        for index in top:
            for separator in (self.separator, " "):
                names = cells_of(self.line(index).lstrip(" #%"), separator)
                hashtag = any(name.startswith(("#", "%")) or ":" in name for name in names)
                if len(names) == len(table.names) and reads_as_header(names) and not hashtag:
                    self.header_line = index + 1
                    return names
        return []

    def without_comments(self, table: Table, hashtags: bool | None, known: Strings | None) -> Table:
        table = table.keep(table.places > self.header_line)
        marked = self.comments[table.places - 1]
        table = table.keep(~comment_rows(table, marked, hashtags, known))
        in_use = self.hashtags[table.places - 1].any()
        self.comments[table.places - 1] = False
        if in_use:  # then a hashtag line of another width is a broken row, and no comment
            first = table.places[0]
            for index in np.flatnonzero((self.comments & self.hashtags)[first:])[:1] + first:
                raise ragged(
                    self.path, index + 1, self.line(index), self.separator, len(table.names)
                )
        return table

    def without_header(self, table: Table) -> Table:
        """Files that were joined end to end repeat their header."""
        rows = ~_repeats_first_row(table)
        self.repeated_headers = len(table) - int(rows.sum()) - 1
        return table.keep(rows)

    def check_titles(self, table: Table) -> None:
        """With no header below it, an odd first line may be a broken row."""
        for index in self.titles:
            line = self.line(index)
            cells = [cell for cell in cells_of(line, self.separator) if cell]
            words = " " in line.strip() or is_number(table.cell(0, 0)) or line.startswith("sep=")
            prose = words and (len(cells) == 1 or abs(len(cells) - len(table.names)) > 1)
            if not prose or is_number(cells[0]) or found_in(cells[:1], table.columns[:2]):
                raise ragged(self.path, index + 1, line, self.separator, len(table.names))

    def notes(self, table: Table) -> list[str]:
        counts = {
            "comment line": int(self.comments.sum()),
            "blank line": int(self.blank.sum()),
            "repeated header": self.repeated_headers,
            "title line": len(self.titles),
        }
        skipped = ", ".join(counted(count, what) for what, count in counts.items() if count)
        titles = f" ({examples(map(self.line, self.titles), 2)})" if self.titles else ""
        notes = [f"skipped {skipped}{titles}."] if skipped else []
        if count := int(self.hashtags[table.places - 1].sum()):
            notes.append(f"read {counted(count, 'line')} starting with # or % as rows.")
        if count := int(self.joined_on.sum()):
            notes.append(f"kept {counted(count, 'line break')} inside quotes.")
        return [table.note(note) for note in notes]


def _repeats_first_row(table: Table) -> Array:
    same = flags(pc.equal(table.columns[0], table.columns[0][0]))
    for cells in table.columns[1:]:
        if not same[1:].any():
            break
        same &= flags(pc.equal(cells, cells[0]))
    return same


def _has_header(table: Table, given: bool | None, known: Strings | None) -> bool:
    """`given` binds an edge file; for a table of known nodes it only settles a doubt."""
    if given is not None and known is None:
        return given
    first = table.row(0)
    is_first = np.arange(len(table)) == 0
    body = table.keep(~(_repeats_first_row(table) if reads_as_header(first) else is_first))
    verdict = heads_edges(first, body) if known is None else heads_nodes(first, body, known)
    if verdict is None and given is None:
        raise table.error(
            0,
            f"{quoted(str(table.separator).join(first))} could be a header or the first row. "
            "Set dataset.header=true or dataset.header=false.",
        )
    return bool(given if verdict is None else verdict)


def _without_empty_columns(table: Table) -> Table:
    """Spreadsheets leave columns without name or content, to the left as well."""
    kept = [
        i
        for i, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
        if name or pc.any(pc.not_equal(cells, "")).as_py()
    ]
    return replace(
        table, names=[table.names[i] for i in kept], columns=[table.columns[i] for i in kept]
    )
