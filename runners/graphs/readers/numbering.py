"""Number the ids in an edge table's two columns: as one set of nodes, or as two sides."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.ends import Pair
from runners.graphs.readers.names import named_ends, two_kinds
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import Table, among, factorize, flags, matches
from runners.wording import counted, quoted

NO_ID = ["nan", "NaN", "NA", "N/A", "#N/A", "<NA>", "null", "NULL", "None", "\\N"]


def without_missing_ends(table: Table, ends: Pair) -> Table:
    """An end is missing if it is empty, or a word like `nan` among ids that are all numbers."""
    words, columns = table.options.missing_ids != "keep", [table.text(end) for end in ends]
    gaps = [among(cells, ["", *(NO_ID if words else [])]) for cells in columns]
    if not (gaps[0].any() or gaps[1].any()):
        return table
    ids = (pc.unique(cells.filter(~gap)) for cells, gap in zip(columns, gaps, strict=True))
    if not all(matches(own, r"^-?\d+(\.0)?$").all() for own in ids):
        gaps = [among(cells, [""]) for cells in columns]
    rows = gaps[0] | gaps[1]
    if rows.any() and (table.options.missing_ids != "skip" or rows.all()):
        row = int(rows.argmax())
        column = ends[0] if gaps[0][row] else ends[1]
        cell = table.text(column)[row].as_py()
        problem = f"holds {quoted(cell)} among numbers" if cell else "is empty or an unquoted NA"
        raise table.question(
            f"column {table.title(column)} {problem}, so the row seems to be no edge. Set "
            f"dataset.missing_ids=skip to pass over the {counted(int(rows.sum()), 'such row')}, "
            "or dataset.missing_ids=keep if the word is a node's id.",
            row,
        )
    if rows.any():
        table.notes.append(
            table.note(f"skipped {counted(int(rows.sum()), 'row')} without two ends.")
        )
    return table.keep(~rows)


def number_ends(table: Table, ends: Pair, bipartite: bool | None) -> tuple[Nodes, Array, Array]:
    """With `bipartite` None, the header or the ids must show whether there are two sides."""
    first, second = (_exact_ids(table, end) for end in ends)
    names = (
        (table.names[ends[0]], table.names[ends[1]]) if table.has_header else ("source", "target")
    )
    if bipartite or (bipartite is None and two_kinds(*names)):
        (left, sources), (right, targets) = _number_ids(first), _number_ids(second)
        nodes, targets = Nodes.two_sided(left, right, names), targets + len(left)
    else:
        first, second = _like(first, second), _like(second, first)
        ids, codes = _number_ids(pa.chunked_array(first.chunks + second.chunks))
        nodes, sources, targets = Nodes(ids), codes[: len(table)], codes[len(table) :]
        one_kind = table.has_header and named_ends(names)
        if bipartite is None and not one_kind and _two_sides_likely(ids, sources, targets, names):
            raise ask_for_sides(table, ends)
    for pattern, problem in (
        (r"\n", "an id runs on into the next line. Is a quote left open?"),
        (r"^\d[.,]\d+E\+\d\d$", "a spreadsheet has rounded an id. Save the column as text."),
    ):
        if table.unit == "line" and (broken := matches(nodes.ids, pattern)).any():
            raise table.error(int((broken[sources] | broken[targets]).argmax()), problem)
    return nodes, sources, targets


def ask_for_sides(table: Table, ends: Pair) -> Exception:
    return table.question(
        f"columns {table.title(ends[0])} and {table.title(ends[1])} may hold two kinds of node, "
        "numbered apart. Set dataset.bipartite=true if 7 in one is not 7 in the other, as with "
        "users and items, or else dataset.bipartite=false."
    )


def _two_sides_likely(
    ids: pa.Array, sources: Array, targets: Array, names: tuple[str, str]
) -> bool:
    """Sides that are numbered apart meet in loops by chance, and one side's ids stop earlier."""
    ordered = (sources <= targets).all() or (sources >= targets).all()
    if ordered or not pc.all(pc.ascii_is_decimal(ids)).as_py():
        return False
    order = np.argsort(np.asarray(ids.cast(pa.float64())), kind="stable")
    counts = [np.bincount(end, minlength=len(ids))[order] for end in (sources, targets)]
    loops, by_chance = int((sources == targets).sum()), counts[0] @ counts[1] / len(sources)
    if not by_chance or not by_chance / 2 - 3 <= loops <= 3 * by_chance + 3:
        return False
    if (
        all(re.search(r"(?i:\w[ _]id)$|[a-z]I[dD]$", name) for name in names)
        and len(set(names)) > 1
    ):
        return True  # names such as lender_id and project_id
    shorter, longer = sorted(map(np.trim_zeros, counts, "bb"), key=len)
    beyond = longer[len(shorter) :].sum()
    return (shorter > 0).mean() >= 0.8 and beyond >= max(4 if loops else 10, len(sources) / 20)


def _exact_ids(table: Table, column: int) -> pa.ChunkedArray:
    cells = table.columns[column]
    if pa.types.is_floating(cells.type):
        sizes = np.abs(np.asarray(cells))
        for row in np.flatnonzero(np.spacing(sizes) > 1)[:1]:
            raise table.error(row, "the id is too large for a float. Save ids as text or integers.")
    return table.text(column)


def _like(cells: pa.ChunkedArray, others: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas may turn one of two columns of whole numbers into `1.0`, `2.0`, …"""
    if not re.fullmatch(r"\d+\.0", cells[0].as_py()) or not matches(cells, r"^\d+\.0$").all():
        return cells
    return pc.utf8_slice_codeunits(cells, 0, -2) if matches(others, r"^\d+$").all() else cells


def _number_ids(cells: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """Like `factorize`. Ids that are plain, smallish whole numbers need no hash table."""
    if not pc.all(pc.ascii_is_decimal(cells[:1000])).as_py():
        return factorize(cells)
    numbers, start = np.empty(len(cells), np.int32), 0
    for chunk in cells.chunks:
        lengths = pc.binary_length(chunk).to_numpy()
        if (
            lengths.max(initial=0) > 9
            or not pc.all(pc.ascii_is_decimal(chunk), min_count=0).as_py()
        ):
            return factorize(cells)
        if (flags(pc.starts_with(chunk, "0")) & (lengths > 1)).any():  # 007 is not 7
            return factorize(cells)
        numbers[start : start + len(chunk)] = chunk.cast(pa.int32()).to_numpy()
        start += len(chunk)
    if numbers.max() > 4 * len(numbers):
        return factorize(cells)
    present = np.zeros(numbers.max() + 1, bool)
    present[numbers] = True
    index = np.cumsum(present, dtype=np.int32) - 1
    return pa.array(np.flatnonzero(present)).cast(pa.string()), index[numbers]
