"""Work out from a file's first lines how its cells are separated and where its table starts."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from runners.errors import InputError
from runners.graphs.readers.cells import cells_of
from runners.graphs.readers.names import is_gap, is_id_name, is_number, reads_as_header
from runners.graphs.readers.table import Strings, found_in
from runners.wording import quoted

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_SPELLINGS = {"\\t": "\t", "tabs": "\t", "spaces": " ", "whitespace": " ", **SEPARATORS}
MOST_TITLE_LINES = 10

Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    """
    start: how many of the sampled lines stand above the table.
    short_header: the header names all columns but the first, as R writes it.
    """

    width: int
    start: int
    short_header: bool = False


def separator_named(name: str, option: str) -> str:
    separator = _SPELLINGS.get(str(name).lower(), str(name))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(
            f"{option} is {quoted(name)}; give one character, or one of: {', '.join(SEPARATORS)}."
        )
    return separator


def find_separator(path: Path, sample: list[str], given: str | None, known: Strings | None) -> str:
    """`given` binds an edge file. A table about `known` nodes takes it only if it fits."""
    if given is not None:
        given = separator_named(given, "dataset.separator")
        if known is None:
            return given
    marks = dict.fromkeys([given or "\t", *SEPARATORS.values()])
    split = {mark: [cells_of(line, mark) for line in sample] for mark in marks}
    last = sample[-1]  # in a very short file, titles may outnumber the rows
    usable = [mark for mark in marks if _share_split(split[mark]) > 0.5]
    usable = usable or [mark for mark in marks if len(cells_of(last, mark)) > 1]
    if not usable:
        raise InputError(
            f"{path} seems to have one column, in lines like {quoted(last)}; it needs two or more. "
            "Set dataset.separator if they are there."
        )
    if known is not None:
        hits = {mark: len(found_in((row[0] for row in split[mark]), [known])) for mark in usable}
        usable = [mark for mark in usable if hits[mark] >= max(hits.values()) / 2]
    return given if given in usable else _likeliest(path, {mark: split[mark] for mark in usable})


def _likeliest(path: Path, split: dict[str, Rows]) -> str:
    spaced = split.pop(" ", None)
    if not split:
        return " "
    best, *others = sorted(split, key=lambda mark: -_evenness(split[mark]))
    for other in others:
        if all(row[0].endswith(other) for row in split[best]):
            return other
    if spaced and _spaces_fit_better(spaced, best, split[best]):
        return " "
    for other in others:
        cells = (cell for row in split[best] for cell in row[:2])
        tied = best != "\t" and _evenness(split[other]) == _evenness(split[best])
        if tied and any(re.search(rf"{re.escape(other)}\S", c) and not is_number(c) for c in cells):
            raise InputError(
                f"{path}: both {best!r} and {other!r} could separate the cells of lines like "
                f"{quoted(best.join(split[best][-1]))}. Set dataset.separator."
            )
    return best


def _spaces_fit_better(spaced: Rows, mark: str, rows: Rows) -> bool:
    """Spaces are common inside cells, so they separate only where `mark` plainly does not."""
    if _evenness(spaced) < _evenness(rows):
        return False
    if mark == "\t":  # tabs that line up the columns, or tabs and spaces mixed
        numbers = all(is_number(cell) for row in spaced for cell in row)
        lined_up = all(
            len(row) == 1 or [cell for cell in row if cell] == words
            for row, words in zip(rows, spaced, strict=True)
        )
        return numbers or lined_up
    both_ends = {row[0] for row in spaced} & {row[1] for row in spaced if len(row) > 1}
    if any(mark in node.strip(mark) for node in both_ends):  # ids such as (0,1)
        return True
    decimals = all(
        re.fullmatch(r"[+-]?\d+,\d+", cell) for row in spaced for cell in row if mark in cell
    )
    return decimals and _usual_width(spaced) >= 3


def _share_split(rows: Rows) -> float:
    return sum(len(row) > 1 for row in rows) / len(rows)


def _usual_width(rows: Rows) -> int:
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return counts.most_common(1)[0][0] if counts else 2


def _evenness(rows: Rows) -> int:
    width = _usual_width(rows)
    return sum(len(row) == width for row in rows)


def _filled_width(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def find_layout(
    sample: list[str], separator: str, header: bool | None, known: Strings | None
) -> Layout:
    rows = [cells_of(line, separator) for line in sample]
    nodes = None if known is None else found_in((row[0] for row in rows), [known])
    named = None if header is False else _named_header(rows, nodes)
    if named is None and header is not False and known is None:
        named = _header_over_numbers(sample, rows, 0 if header else 2)
    body = rows[named + 1 :] if named is not None and named + 1 < len(rows) else rows
    width = max(2, min(_usual_width(body), max(map(_filled_width, rows[named:]))))
    if named is not None:
        if _lacks_first_name(sample[named], rows[named], body, width):
            return Layout(width, named, short_header=True)
        return Layout(max(_filled_width(rows[named]), min(len(rows[named]), width)), named)
    if _lacks_first_name(sample[0], rows[0], rows[1:], width):
        return Layout(width, 0, short_header=True)
    top = enumerate(rows[: MOST_TITLE_LINES + 1])
    return Layout(width, next((i for i, row in top if not _is_title(row, width, nodes)), 0))


def _named_header(rows: Rows, nodes: set[str] | None) -> int | None:
    """The row of familiar column names, if only strangers to the table stand above it."""
    width = _usual_width(rows)
    for i, row in enumerate(rows[: MOST_TITLE_LINES + 1]):
        prose = len(row) > width + 1 and len(rows) > i + 1
        keyed = i and nodes and is_id_name(row[0]) and len(row) > 1 and not any(map(is_number, row))
        if (reads_as_header(row) or keyed) and not prose:
            below = {cell for later in rows[i + 1 :] if later != row for cell in later[:2]}
            above = {earlier[0] for earlier in rows[:i]}
            strangers = not ((above | set(row)) - {""}) & below and not above & (nodes or set())
            if not i or (strangers and not any(map(is_number, above))):
                return i
    return None


def _header_over_numbers(sample: list[str], rows: Rows, first_column: int) -> int | None:
    """The row, below titles in prose, with a word above a column of numbers."""
    for i in range(1, min(MOST_TITLE_LINES + 1, len(rows) - 2)):
        if " " not in sample[i - 1].strip() or is_number(rows[i - 1][0]):
            break
        row, below = rows[i], rows[i + 1 :]
        ids = {cell for later in below for cell in later[:2]}
        if ids & {earlier[0] for earlier in rows[: i + 1]}:
            break
        words = not any(is_number(cell) or is_gap(cell) for cell in row)
        if words and all(len(later) == len(row) for later in below):
            columns = list(zip(*below, strict=True))[first_column:]
            if any(all(map(is_number, cells)) for cells in columns):
                return i
    return None


def _lacks_first_name(line: str, names: list[str], body: Rows, width: int) -> bool:
    """R quotes its names, and its row names are distinct."""
    firsts = [row[0] for row in body]
    fits = len(names) == width - 1 > 1 and len(set(firsts)) == len(firsts)
    return fits and not any(map(is_number, names)) and line.startswith('"')


def _is_title(row: list[str], width: int, nodes: set[str] | None) -> bool:
    if nodes is not None and row[0] in nodes:
        return False
    if len(row) < width or _filled_width(row) > width:
        return True
    # One cell, padded by a spreadsheet. In a table of nodes it may be a node without a label.
    return _filled_width(row) == 1 and (nodes is None or " " in row[0])
