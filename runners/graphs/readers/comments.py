"""Tell comments from a header, and from rows whose first id starts with `#` or `%`."""

import re

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.names import is_id_name, is_number, named_ends, reads_as_header
from runners.graphs.readers.table import Strings, Table, among, flags, matches
from runners.graphs.readers.text import HASHTAG, MARKED, Text, cells_of
from runners.wording import quoted


def header_in_comments(text: Text, separator: str, width: int) -> tuple[list[str], int]:
    """Column names in the comments at the top, as SNAP and NumPy write them, and their line."""
    for place, line in enumerate(text.top_comments(), 1):
        for names in (cells_of(line.lstrip(" #%"), mark) for mark in (separator, " ")):
            remark = any(re.search(r"^[#%]|:( |$)", name) for name in names)
            fits = len(names) == width and not remark and reads_as_header(names)
            if fits and (named_ends(names) or is_id_name(names[0])):
                return names, place
    return [], 0


def without_comments(text: Text, table: Table, known: Strings | None) -> tuple[Table, int, int]:
    """Judge the marked lines that have as many cells as a row. Counts those skipped and kept."""
    marked = flags(pc.less(table.columns[0], "&"))  # a quick first test: # and % sort before &
    marked[marked] = [bool(re.match(MARKED, line)) for line in text.lines_at(table.places[marked])]
    if not marked.any():
        return table, 0, 0
    doubtful, plain = table.keep(marked), table.keep(~marked)
    nodes = plain.columns[:2] + ([] if known is None else [known])
    tight, rows = matches(doubtful.columns[0], HASHTAG), _in_any(doubtful.columns[0], nodes)
    if table.options.hashtags is not None:
        rows = (tight | rows) & table.options.hashtags
    elif (tight & ~rows).any():
        tags = doubtful.keep(tight)
        in_use = any(matches(cells, HASHTAG).any() for cells in [*tags.columns[1:2], *nodes])
        rows |= tight & (rows.any() or in_use or _are_rows(tags, plain, nodes))
    marked[marked] = ~rows
    return table.keep(~marked), int(marked.sum()), int((rows & tight).sum())


def _in_any(cells: Strings, columns: list[Strings]) -> Array:
    wanted = pc.unique(cells)
    present = [own.filter(pc.is_in(own, value_set=wanted)) for own in columns]
    return np.any([among(cells, pc.unique(own)) for own in present], axis=0)


def _are_rows(doubtful: Table, plain: Table, nodes: list[Strings]) -> bool:
    """For a file in which no other id is a hashtag."""
    if len(doubtful.columns) == 1:
        return False
    bare = pc.utf8_ltrim(doubtful.columns[0], "#%")
    unsure = _in_any(bare, nodes)  # rows that were commented out?
    linked = _in_any(doubtful.columns[1], nodes)
    others = plain.columns[0][:1000].to_pylist()
    numbers = bool(others) and all(map(is_number, others[1:] or others))
    if numbers and (matches(bare, r"^\d+$") | ~matches(doubtful.columns[1], r"^\d+$")).all():
        return False
    if len(doubtful) > len(plain) and not numbers:
        return True
    if doubtful.separator == " " or doubtful.places[0] < plain.places[0]:  # or a few words?
        unsure |= not linked.any() or (numbers and len(doubtful) < len(plain))
    if unsure.any():
        row = int(unsure.argmax())
        raise doubtful.error(
            row,
            f"{quoted(doubtful.cell(row, 0))} could start a comment or be an id. Set "
            "dataset.hashtags=true to read such lines as rows, or false to skip them.",
        )
    return True
