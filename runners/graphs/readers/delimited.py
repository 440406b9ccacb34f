"""Read a table from text as people save it, accounting for every line that is not a row."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from runners.graphs.readers import limits
from runners.graphs.readers.cells import RaggedError, split_cells
from runners.graphs.readers.comments import header_in_comments, without_comments
from runners.graphs.readers.header import has_header, repeats_first_row
from runners.graphs.readers.layout import find_layout, find_separator
from runners.graphs.readers.names import is_number, reads_as_header
from runners.graphs.readers.options import Options
from runners.graphs.readers.parquet import read_parquet
from runners.graphs.readers.table import Strings, Table, flags, found_in
from runners.graphs.readers.text import HASHTAG, MARKED, SAMPLE_ROWS, Row, Text, no_rows, read_text
from runners.wording import counted, examples


def read_table(
    path: Path, options: Options, known: Strings | None = None, sheet_key: str | None = "sheet"
) -> Table:
    """A table from text, a workbook or Parquet."""
    if limits.file_kind(path) == "parquet":
        return read_parquet(path, options)
    return read_delimited(read_text(path, options, sheet_key), options, known)


def read_delimited(
    text: Text, options: Options, known: Strings | None = None, names: list[str] | None = None
) -> Table:
    """A table of edges or, given the `known` ids, a table that says something about them.

    `names` are the columns' names where the format fixes them.
    """
    # dataset.header binds an edge file. For the other tables it only settles a doubt.
    header = False if names else options.header if known is None else None
    separator = find_separator(text, options.separator, known)
    sample = text.sample(separator)
    width, start, short_header = find_layout(sample, header, known)
    first, titles = sample[start], [r for r in sample[:start] if not re.match(MARKED, r.line)]
    in_comment, above = (
        header_in_comments(text, separator, width) if header is not False else ([], 0)
    )
    above = max([above, *(row.place for row in titles)])
    if short_header or (header is not False and reads_as_header(first.cells)):
        above = max(above, first.place - 1 + short_header)
    columns, places, left_out = split_cells(text, separator, width, above)
    numbers = [str(i + 1) for i in range(width)]
    table = Table(text.path, numbers, columns, places, options, separator, has_header=False)
    table, blanks = _without_blank_rows(table)
    comments = [row for row in left_out if re.match(MARKED, row.line)]
    table, skipped, hashtags = without_comments(text, table, known)
    # Where hashtags are ids, a line with one and too few or many cells is a broken row.
    for row in comments if hashtags else []:
        if re.match(HASHTAG, row.line) and row.place > table.places[0]:
            raise RaggedError(text, row, separator, width)
    names, repeats = ["", *first.cells] if short_header else names, 0
    if not names and len(table) and has_header(table, known, header, bool(in_comment)):
        names, rows = table.row(0), ~repeats_first_row(table)  # as in files joined end to end
        table, repeats = table.keep(rows), int((~rows).sum()) - 1
    if not len(table):
        raise no_rows(text.path)
    if names := names or in_comment:
        table = replace(table, names=names, has_header=True)
    for row in titles:
        if not names and not _is_plainly_title(row, table):
            raise RaggedError(text, row, separator, width)
    counts = {
        "comment line": len(comments) + skipped,
        "blank line": blanks + sum(not any(row.cells) for row in left_out),
        "repeated header": repeats,
        "title line": len(titles),
    }
    notes = list(text.notes)
    if listed := ", ".join(counted(count, what) for what, count in counts.items() if count):
        shown = f" ({examples((row.line for row in titles), 2)})" if titles else ""
        notes.append(f"skipped {listed}{shown}.")
    if hashtags:
        notes.append(f"read {counted(hashtags, 'line')} starting with # or % as data.")
    table = _with_gaps_of_r(text, table) if known is None and b'"' in text.content else table
    # Spreadsheets leave columns without name or content, to the left as well.
    kept = [i for i, name in enumerate(table.names) if name or pc.max(table.columns[i]).as_py()]
    return replace(table.select(kept), notes=list(map(table.note, notes)))


def _without_blank_rows(table: Table) -> tuple[Table, int]:
    blank = np.ones(len(table), bool)
    for cells in table.columns:
        if blank.any():
            blank &= flags(pc.equal(cells, ""))
    return table.keep(~blank), int(blank.sum())


def _is_plainly_title(row: Row, table: Table) -> bool:
    """With no header below it, an odd first line may be a broken row."""
    cells, numbers = list(filter(None, row.cells)), is_number(table.cell(0, 0))
    counts_rows = len(table) > 3 and str(len(table)) in cells and all(map(str.isdecimal, cells))
    if counts_rows or row.line.startswith("sep="):  # the latter is Excel's hint
        return True
    odd_width = len(cells) == 1 or abs(len(cells) - len(table.names)) > 1
    prose = (numbers or " " in row.line.strip()) and odd_width
    prose |= numbers and not any(map(is_number, cells))
    return prose and not is_number(cells[0]) and not found_in(cells[:1], table.columns[:2])


def _with_gaps_of_r(text: Text, table: Table) -> Table:
    """R puts all text in quotes, so a bare NA in such a column is an empty cell."""
    columns, top = list(table.columns), text.lines_at(table.places[:SAMPLE_ROWS])
    for i, cells in enumerate(table.columns if table.options.missing_ids != "keep" else []):
        pairs = zip(cells[:SAMPLE_ROWS].to_pylist(), top, strict=True)
        if all(cell == "NA" or f'"{cell}"' in line for cell, line in pairs):
            gaps = flags(pc.equal(cells, "NA"))
            gaps[gaps] = ['"NA"' not in line for line in text.lines_at(table.places[gaps])]
            columns[i] = pc.if_else(gaps, "", cells) if gaps.any() else cells
    return replace(table, columns=columns)
