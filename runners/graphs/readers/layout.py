"""Work out from a file's first lines how its cells are separated and where its table starts."""

import re
from collections import Counter
from typing import NamedTuple

from runners.errors import InputError
from runners.graphs.readers.names import is_gap, is_id_name, is_number, reads_as_header
from runners.graphs.readers.options import SEPARATORS
from runners.graphs.readers.table import Strings, found_in
from runners.graphs.readers.text import Row, Text, cells_of
from runners.wording import quoted

MAX_TITLE_LINES = 10

Cells = list[list[str]]


class Layout(NamedTuple):
    """
    start: how many of the sampled rows stand above the table.
    short_header: the header names all columns but the first, as R writes it.
    """

    width: int
    start: int
    short_header: bool = False


def find_separator(text: Text, given: str | None, known: Strings | None = None) -> str:
    """`given` binds an edge file. A table about `known` nodes takes it only if it fits."""
    if fixed := text.separator or (known is None and given):
        return fixed
    lines = [row.line for row in text.sample()]
    marks = dict.fromkeys([given or "\t", *SEPARATORS.values()])
    split = {mark: [cells_of(line, mark) for line in lines] for mark in marks}
    usable = [mark for mark in marks if 2 * sum(len(row) > 1 for row in split[mark]) > len(lines)]
    # In a very short file, titles may outnumber the rows.
    usable = usable or [mark for mark in marks if len(split[mark][-1]) > 1] or ["\t"]
    if known is not None:
        hits = {mark: len(found_in((row[0] for row in split[mark]), [known])) for mark in usable}
        usable = [mark for mark in usable if hits[mark] >= max(hits.values()) / 2]
    if given in usable or len(usable) == 1:
        return given if given in usable else usable[0]
    best, *others = sorted(set(usable) - {" "}, key=lambda m: (-_even(split[m]), usable.index(m)))
    for other in others:
        if all(row[0].endswith(other) for row in split[best]):
            return other
    if " " in usable and _spaces_fit_better(split[" "], best, split[best]):
        return " "
    for other in others:
        cells = (cell for row in split[best] for cell in row[:2])
        tied = best != "\t" and _even(split[other]) == _even(split[best])
        if tied and any(re.search(rf"{re.escape(other)}\S", c) and not is_number(c) for c in cells):
            raise InputError(
                f"{text.path}: both {best!r} and {other!r} could separate the cells of lines like "
                f"{quoted(lines[-1])}. Set dataset.separator."
            )
    return best


def _spaces_fit_better(spaced: Cells, mark: str, rows: Cells) -> bool:
    """Spaces are common inside cells, so they separate only where `mark` plainly does not."""
    if _even(spaced) < _even(rows):
        return False
    if mark == "\t":  # tabs that line up the columns, or tabs and spaces mixed
        pairs = zip(rows, spaced, strict=True)
        lined_up = all(len(row) == 1 or list(filter(None, row)) == words for row, words in pairs)
        return lined_up or all(is_number(cell) for row in spaced for cell in row)
    both_ends = {row[0] for row in spaced} & {row[1] for row in spaced if len(row) > 1}
    if any(mark in node.strip(mark) for node in both_ends):  # ids such as (0,1)
        return True
    marked = (cell for row in spaced for cell in row if mark in cell)
    return _usual_width(spaced) >= 3 and all(re.fullmatch(r"[+-]?\d+,\d+", c) for c in marked)


def _usual_width(rows: Cells) -> int:
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return counts.most_common(1)[0][0] if counts else 1


def _even(rows: Cells) -> int:
    """How many rows have the usual width."""
    width = _usual_width(rows)
    return sum(len(row) == width for row in rows)


def _filled_width(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def find_layout(sample: list[Row], header: bool | None, known: Strings | None) -> Layout:
    rows = [row.cells for row in sample]
    nodes = None if known is None else found_in((row[0] for row in rows), [known])
    named = None if header is False else _named_header(rows, nodes)
    if named is None and header is not False and known is None:
        named = _header_over_numbers(sample, 0 if header else 2)
    body = rows[named + 1 :] if named is not None and named + 1 < len(rows) else rows
    width = min(_usual_width(body), max(2, *map(_filled_width, rows[named:])))
    if _lacks_first_name(sample[named or 0], rows[(named or 0) + 1 :], width):
        return Layout(width, named or 0, short_header=True)
    if named is not None:
        return Layout(max(_filled_width(rows[named]), min(len(rows[named]), width)), named)
    top = enumerate(rows[: MAX_TITLE_LINES + 1])
    return Layout(width, next((i for i, row in top if not _is_title(row, width, nodes)), 0))


def _named_header(rows: Cells, nodes: set[str] | None) -> int | None:
    """The row of familiar column names, if only strangers to the table stand above it."""
    width = _usual_width(rows)
    for i, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        prose = len(row) > width + 1 and len(rows) > i + 1
        keyed = i and nodes and is_id_name(row[0]) and len(row) > 1 and not any(map(is_number, row))
        if (reads_as_header(row) or keyed) and not prose:
            below = {cell for later in rows[i + 1 :] if later != row for cell in later[:2]}
            above = {earlier[0] for earlier in rows[:i]}
            strangers = not ((above | set(row)) - {""}) & below and not above & (nodes or set())
            if not i or (strangers and not any(map(is_number, above))):
                return i
    return None


def _header_over_numbers(sample: list[Row], first_column: int) -> int | None:
    """The row, below titles in prose, with a word above a column of numbers."""
    rows = [row.cells for row in sample]
    for i in range(1, min(MAX_TITLE_LINES + 1, len(rows) - 2)):
        row, below = rows[i], rows[i + 1 :]
        ids = {cell for later in below for cell in later[:2]}
        prose = " " in sample[i - 1].line.strip() and not is_number(rows[i - 1][0])
        if not prose or ids & {earlier[0] for earlier in rows[: i + 1]}:
            break
        words = not any(is_number(cell) or is_gap(cell) for cell in row)
        if words and all(len(later) == len(row) for later in below):
            columns = list(zip(*below, strict=True))[first_column:]
            if any(all(map(is_number, cells)) for cells in columns):
                return i
    return None


def _lacks_first_name(top: Row, body: Cells, width: int) -> bool:
    """R quotes its names, and its row names are distinct."""
    fits = len(top.cells) == width - 1 > 1 and len({row[0] for row in body}) == len(body)
    return fits and not any(map(is_number, top.cells)) and top.line.startswith('"')


def _is_title(row: list[str], width: int, nodes: set[str] | None) -> bool:
    counts = len(row) == 2 < width and all(map(str.isdecimal, row))  # as above word2vec's vectors
    if width == 1 or (nodes is not None and row[0] in nodes and not counts):
        return False
    if len(row) < width or _filled_width(row) > width:
        return True
    # One cell, padded by a spreadsheet. In a table of nodes it may be a node without a label.
    return _filled_width(row) == 1 and (nodes is None or " " in row[0])
