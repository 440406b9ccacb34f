"""Is a table's first row a header? Each judge answers None where the file cannot tell."""

import re

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers import names
from runners.graphs.readers.names import is_date, is_gap, is_number, reads_as_header
from runners.graphs.readers.table import Strings, Table, flags, fold, found_in
from runners.wording import quoted

SAMPLE_ROWS = 1000


def has_header(table: Table, known: Strings | None, given: bool | None, in_comment: bool) -> bool:
    """With a header `in_comment`, only clear evidence makes the first row another."""
    first, doubt = table.row(0), "could be a header or the first row"
    if not in_comment and given is not None:
        return given
    if not in_comment and set(map(fold, table.options.column_names)) & set(map(fold, first)):
        return True
    is_first = np.arange(len(table)) == 0
    body = table.keep(~(repeats_first_row(table) if reads_as_header(first) else is_first))
    verdict = heads_edges(first, body) if known is None else heads_nodes(first, body, known)
    if _counts_nodes_and_edges(first, body) and known is None:
        verdict, doubt = None, "could count the nodes and edges, as a header, or be the first edge"
    if verdict is None and not in_comment and table.options.header is None:
        line = quoted(str(table.separator).join(first))
        raise table.question(f"{line} {doubt}. Set dataset.header=true or dataset.header=false.", 0)
    return bool(table.options.header and not in_comment if verdict is None else verdict)


def repeats_first_row(table: Table) -> Array:
    same = np.ones(len(table), bool)
    for cells in table.columns:
        if same[1:].any():
            same &= flags(pc.equal(cells, cells[0]))
    return same


def _counts_nodes_and_edges(first: list[str], body: Table) -> bool:
    """Such as `12 24` above 24 edges, or above 48 if each is listed both ways."""
    sizes = [int(cell) for cell in first if cell.isdecimal()]
    edges = [size for size in sizes[:3] if len(body) in (size, 2 * size)]
    if not edges or len(body) < 4 or len(sizes) < 2:
        return False
    sizes.remove(edges[-1])
    ids = {cell for cells in body.columns[:2] for cell in pc.unique(cells).to_pylist()}
    largest = max(map(int, ids)) if all(map(str.isdecimal, ids)) else 0
    return sizes[0] == len(ids) or sizes[0] >= max(largest, len(ids))


def heads_edges(first: list[str], body: Table) -> bool | None:
    """An edge's ends are mostly seen again, and look like the other ids; names do neither."""
    if len(first) == 1:
        return False
    indexed = not first[0] and len(first) > 2  # above the row numbers that pandas and R write
    if indexed and _counts_up(first[1:]) and all(_sample(body, 0)):
        return True
    ends = names.named_ends(first) or ((1, 2) if indexed else (0, 1))
    ids = [first[i] for i in ends]
    if any(_names_numbers(first, body, i) for i in range(len(first)) if i not in ends):
        both_nodes = len(found_in(ids, [body.columns[i] for i in ends])) == 2
        return None if both_nodes and not reads_as_header(first) else True
    if _counts_up(first):
        cells = [cell for i in ends for cell in _sample(body, i)]
        return bool(cells) and not any(map(is_number, cells))
    if not is_number(first[0]) and _second_row_heads(body):
        return True if reads_as_header(first) else None
    if any(map(is_number, ids)):
        return False
    seen = found_in(ids, [body.columns[i] for i in ends])
    shapes = {_shape(cell) for i in ends for cell in _sample(body, i)}
    alike = [cell for cell in ids if _shape(cell) != cell and _shape(cell) in shapes]
    if reads_as_header(first):
        standard = [cell.lower() for cell in ids] == ["source", "target"] and len(seen) < 2
        return True if standard or not (seen or alike) else None
    if seen or alike:
        return False
    numbered = indexed and all(_sample(body, 0))
    return True if numbered or any(_names_numbers(first, body, i) for i in ends) else None


def heads_nodes(first: list[str], body: Table, known: Strings) -> bool | None:
    """For a table about the `known` nodes, whose first row most often names one or does not."""
    if len(first) == 1:  # one label for each node
        return _names_numbers(first, body, 0) or fold(first[0]) in names.LABEL_NAMES
    nodes = found_in(first, [known])
    others = range(1, len(first))
    if reads_as_header(first) and not {first[0], first[1]} <= nodes - {"id", "label"}:
        return True
    if first[0] in nodes and (is_number(first[0]) or not found_in(first[:1], body.columns[:1])):
        return False
    if any(_names_numbers(first, body, i) for i in others):
        return True
    numbered = len(first) > 3 and _counts_up(first[1:])
    if first[0] not in nodes and (not first[0] or names.is_id_name(first[0]) or numbered):
        return True
    if any(_fits_column(first, body, i) or first[i] in nodes for i in others):
        return False
    return None if first[0] in nodes else not is_number(first[0])


def _second_row_heads(body: Table) -> bool:
    """Then the first may be a title that happens to have as many cells as a row."""
    if len(body) < 3:
        return False
    rest = body.keep(np.arange(len(body)) > 0)
    return all(_names_numbers(body.row(0), rest, i) for i in (0, 1))


def _sample(body: Table, column: int) -> list[str]:
    return body.columns[column][:SAMPLE_ROWS].to_pylist()


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)


def _names_numbers(first: list[str], body: Table, column: int) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    name = first[column]
    if is_gap(name) or name.lower() in ("none", "inf", "-inf") or not re.search(r"[^\W\d]", name):
        return False
    if is_number(name) or is_date(name):
        return False
    cells = [cell for cell in _sample(body, column) if not is_gap(cell)]
    return bool(cells) and all(is_number(cell) or is_date(cell) for cell in cells)


def _counts_up(cells: list[str]) -> bool:
    """`0,1,2`: what pandas calls columns without names."""
    return cells == [str(i) for i in range(len(cells))]


def _fits_column(first: list[str], body: Table, column: int) -> bool:
    cell = first[column]
    return is_gap(cell) or is_number(cell) or bool(found_in([cell], [body.columns[column]]))
