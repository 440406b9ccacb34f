"""Which columns of a table hold the ends of its edges, and numbering the ids in them."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.names import is_date, is_id_name, is_number, named_ends
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import Table, factorize, flags, matches


def end_columns(
    table: Table, source: str | None, target: str | None, taken: Collection[int | None] = ()
) -> tuple[int, int]:
    """The columns of the two ends: as the user says, or by their names, or the first two."""
    given = [
        None if name is None else table.column(name, f"dataset.{end}_column")
        for end, name in (("source", source), ("target", target))
    ]
    if given[0] is not None and given[0] == given[1]:
        raise InputError("dataset.source_column and dataset.target_column name the same column.")
    named = named_ends(table.names) if table.has_header else None
    if named and (set(named) & set(taken) or any(_holds_values(table, i) for i in named)):
        named = None
    spare = [i for i, name in enumerate(table.names) if name and i not in (*given, *taken)]
    choices = iter(
        [i for i in named or () if i in spare] + [i for i in spare if i not in (named or ())]
    )
    first, second = (next(choices, None) if column is None else column for column in given)
    if first is None or second is None:
        raise InputError(f"{table.path} needs a column for each end of an edge. {table.choices}")
    if not named and given == [None, None] and len(spare) > 2:
        _check_first_two(table, spare)
    return first, second


def _check_first_two(table: Table, spare: list[int]) -> None:
    advice = "dataset.source_column and dataset.target_column"
    wide = len(spare) >= max(len(table), 5) or (
        len(spare) == len(table) and not _varied(table, spare)
    )
    if table.names[1:] == _sample(table, 0) or (wide and all(map(is_number, table.row(0)[1:]))):
        raise InputError(
            f"{table.path} looks like a matrix. Write a row for each edge, or save it as .mtx or "
            f".npz. If its rows are edges, set {advice}."
        )
    if _doubtful(table, spare):
        raise InputError(
            f"{table.path}: it is not clear which columns hold the ends of an edge. Set {advice}. "
            f"{table.choices}"
        )


def _varied(table: Table, columns: list[int]) -> bool:
    return len({cell for column in columns for cell in _sample(table, column)}) > 2


def _sample(table: Table, column: int) -> list[str]:
    return [table.cell(row, column) for row in range(min(len(table), 200))]


def _holds_values(table: Table, column: int) -> bool:
    return len(table.names) > 2 and all(map(is_date, _sample(table, column)))


def _doubtful(table: Table, spare: list[int]) -> bool:
    """Whether the first two columns look like anything but ids: `id,a,b` or `Ann,knows,Bob`."""
    first, second, third = (_sample(table, column) for column in spare[:3])
    if any(_holds_values(table, column) for column in spare[:2]):
        return True
    if is_id_name(table.names[spare[0]]) or table.names[spare[0]].lower().startswith("edge"):
        return len(set(first)) == len(first)
    words = not any(map(is_number, second))
    return words and bool(set(first) & set(third)) and not set(second) & {*first, *third}


def number_ends(table: Table, ends: tuple[int, int], bipartite: bool) -> tuple[Nodes, Array, Array]:
    first, second = (table.ids(column) for column in ends)
    if bipartite:
        (left, sources), (right, targets) = _number_ids(first), _number_ids(second)
        names = (table.names[ends[0]], table.names[ends[1]])
        nodes = Nodes.two_sided(left, right, names if table.has_header else ("source", "target"))
        targets = targets + len(left)
    else:
        first, second = _like(first, second), _like(second, first)
        ids, codes = _number_ids(pa.chunked_array(first.chunks + second.chunks))
        nodes, sources, targets = Nodes(ids), codes[: len(table)], codes[len(table) :]
    broken = flags(pc.match_substring(nodes.ids, "\n"))
    if table.unit == "line" and broken.any():
        row = int((broken[sources] | broken[targets]).argmax())
        raise table.error(row, "an id runs on into the next line. Is a quote left open?")
    return nodes, sources, targets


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
