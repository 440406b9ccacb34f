"""Work out from a text's first lines how its cells are separated."""

import re
from collections import Counter

import numpy as np

from runners.errors import InputError
from runners.graphs.readers.names import is_number
from runners.graphs.readers.options import SEPARATORS
from runners.graphs.readers.table import Strings, found_in
from runners.graphs.readers.text import Text, cells_of
from runners.wording import quoted

Cells = list[list[str]]


def find_separator(text: Text, given: str | None, known: Strings | None = None) -> str:
    """`given` binds an edge file. A table about `known` nodes takes it only if it fits."""
    if fixed := text.separator or (known is None and given):
        return fixed.replace("::", "\t")
    marks = [given or "\t", *SEPARATORS.values()]
    split = {mark: [cells_of(line, mark) for line in text.top] for mark in marks}
    usable = [mark for mark, rows in split.items() if np.mean([len(r) > 1 for r in rows]) > 0.5]
    # In a very short file, titles may outnumber the rows.
    usable = usable or [mark for mark, rows in split.items() if len(rows[-1]) > 1] or ["\t"]
    if known is not None:
        hits = {mark: len(found_in((row[0] for row in split[mark]), [known])) for mark in usable}
        usable = [mark for mark in usable if hits[mark] >= max(hits.values()) / 2]
    if given in usable or len(usable) == 1:
        return usable[0]
    even = {mark: usual_width(split[mark])[1] for mark in usable}
    best, *others = sorted((mark for mark in usable if mark != " "), key=lambda mark: -even[mark])
    for other in others:
        if all(row[0].endswith(other) for row in split[best]):  # a tab after each comma
            return other
    if even.get(" ", 0) >= even[best] and _spaces_fit_better(split[" "], best, split[best]):
        return " "
    for other in others:
        ids = [cell for row in split[best] for cell in row[:2] if not is_number(cell)]
        inside = any(re.search(rf"{re.escape(other)}\S", cell) for cell in ids)
        if inside and best != "\t" and even[other] == even[best]:
            raise InputError(
                f"{text.path}: both {best!r} and {other!r} could separate the cells of lines like "
                f"{quoted(text.top[-1])}. Set dataset.separator."
            )
    return best


def _spaces_fit_better(spaced: Cells, mark: str, rows: Cells) -> bool:
    """Spaces are common inside cells, so they separate only where `mark` plainly does not."""
    if mark == "\t":  # tabs that line up the columns, or tabs and spaces mixed
        pairs = zip(rows, spaced, strict=True)
        lined_up = all(len(row) == 1 or list(filter(None, row)) == words for row, words in pairs)
        return rows != spaced and (lined_up or all(is_number(c) for row in spaced for c in row))
    both_ends = {row[0] for row in spaced} & {row[1] for row in spaced if len(row) > 1}
    marked = [cell for row in spaced for cell in row if mark in cell]
    decimals = usual_width(spaced)[0] > 2 and all(re.fullmatch(r"-?\d+,\d+", c) for c in marked)
    return decimals or any(mark in node.strip(mark) for node in both_ends)  # ids such as (0,1)


def usual_width(rows: Cells) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it. Of equals, the lower rows' wins."""
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, len(rows))
