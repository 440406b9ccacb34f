"""Tell comments from rows whose first id starts with `#` or `%`."""

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.names import is_number
from runners.graphs.readers.table import Strings, Table, among, matches
from runners.wording import quoted

MARKED = r"^ *[#%]"
HASHTAG = r"^ *[#%][^\s#%]"


def comment_rows(
    table: Table, marked: Array, hashtags: bool | None, known: Strings | None
) -> Array:
    """Which rows are comments, of the `marked` ones that have as many cells as any other row."""
    comments = marked.copy()
    if not marked.any():
        return comments
    doubtful, plain = table.keep(marked), table.keep(~marked)
    firsts = doubtful.columns[0]
    nodes = plain.columns[:2] + ([] if known is None else [known])
    tight = matches(firsts, HASHTAG)
    if hashtags is not None:
        comments[marked] = ~((tight | _in_any(firsts, nodes)) & hashtags)
        return comments
    rows = _in_any(firsts, nodes)
    if (tight & ~rows).any():
        in_use = rows.any() or _has_hashtags(doubtful.keep(tight), nodes)
        if in_use or _are_rows(doubtful.keep(tight), plain, nodes):
            rows |= tight
    comments[marked] = ~rows
    return comments


def _in_any(cells: Strings, columns: list[Strings]) -> Array:
    wanted = pc.unique(cells)
    present = [own.filter(pc.is_in(own, value_set=wanted)) for own in columns]
    return np.any([among(cells, pc.unique(own)) for own in present], axis=0)


def _has_hashtags(doubtful: Table, nodes: list[Strings]) -> bool:
    return any(matches(cells, HASHTAG).any() for cells in [doubtful.columns[1], *nodes])


def _are_rows(doubtful: Table, plain: Table, nodes: list[Strings]) -> bool:
    """For a file in which no other id is a hashtag."""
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
