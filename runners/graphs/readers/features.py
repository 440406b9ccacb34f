"""Node features from a table. A schema records the encoding, so that it can be applied again.

A number column is `{"column", "kind": "number", "fill", "centre", "scale"}` and becomes one
feature. A category column is `{"column", "kind": "category", "values"}` and becomes one feature
for each value. A date column is like a number column, in seconds. A vector column has a `size`,
and a list column has `values` as a category column does; their numbers are kept as they are.
"""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.categories import gap_mask, spelling_key
from runners.graphs.readers.names import GAPS, is_date
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, among, factorize, flags, positions
from runners.graphs.readers.times import read_times
from runners.graphs.readers.vectors import encode_vectors, holds_vectors, read_vectors
from runners.wording import counted, quoted

MAX_CATEGORIES = 1000

Encoding = dict[str, Any]


def one_row_per_node(
    about: NodeTable, columns: list[int], nodes: Nodes
) -> tuple[Table, Array, list[str]]:
    """The table in the order of its nodes, without repeats, and the node of each row."""
    table, owners = about.table, about.rows_to_nodes(nodes)
    listed, firsts, group = np.unique(owners, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[group] != np.arange(len(owners)))
    for column in columns if len(repeats) else []:
        cells = table.text(column)
        differs = flags(pc.not_equal(cells.take(repeats), cells.take(firsts[group[repeats]])))
        for row in repeats[differs][:1]:
            raise table.error(
                row,
                f"node {quoted(table.cell(row, about.keys[0]))} has other features in {table.unit} "
                f"{table.places[firsts[group[row]]]}. Keep one row for each node. If the rows are "
                "node,feature[,value], set dataset.features_format=sparse; if they have no ids "
                "and follow the nodes' order, set dataset.features_format=ordered.",
            )
    notes = [f"merged {counted(len(repeats), 'repeated row')}."] if len(repeats) else []
    if unlisted := len(nodes) - len(listed):
        notes.append(f"has no row for {counted(unlisted, 'node')}, whose features count as gaps.")
    return table.take(firsts), listed, [table.note(note) for note in notes]


def fit_schema(table: Table, columns: list[int]) -> tuple[list[Encoding], list[str]]:
    categorical = {
        table.column(name, "dataset.categorical_columns")
        for name in table.options.categorical_columns
    }
    fitted = {i: _fit_column(table, i, i in categorical) for i in columns}
    schema = [{"column": table.names[i], **how} for i, how in fitted.items() if how]
    for name, count in Counter(how["column"] for how in schema).items():
        if count > 1:
            raise InputError(f"{table.path} has {count} columns named {quoted(name)}. Rename them.")
    kinds = Counter(how["kind"] for how in schema)
    summary = ", ".join(counted(count, f"{kind} column") for kind, count in kinds.items())
    useless = [i for i, how in fitted.items() if not how]
    return schema, [
        table.note(f"features from {summary}."),
        *table.set_aside_note(useless, "the same in all rows, or words that hardly recur"),
    ]


def _fit_column(table: Table, column: int, categorical: bool) -> Encoding:
    """Empty for a column that tells nothing."""
    if not categorical:
        if holds_vectors(table, column):
            matrix, items = read_vectors(table, column)
            vector = {"kind": "vector", "size": matrix.shape[1]}
            return vector if items is None else {"kind": "list", "values": items}
        numbers, words = _numbers(table, column)
        filled = np.flatnonzero(words)[:50]
        if len(filled) and all(is_date(table.cell(row, column)) for row in filled):
            return _fit_number(_dates(table, column), "date")
        if words.sum() <= np.isfinite(numbers).sum() / 4:
            _refuse_words(table, column, words)
            return _fit_number(numbers, "number")
    values, codes = factorize(table.text(column))
    counts: Counter[str] = Counter()
    gaps = gap_mask(values.to_pylist(), table.options.missing)
    for value, count, gap in zip(values.to_pylist(), np.bincount(codes), gaps, strict=True):
        counts[spelling_key(value)] += 0 if gap else int(count)
    counts = +counts
    names = len(counts) > max(20, counts.total() / 2) and not categorical
    if names or len(counts) + any(gaps) < 2:
        return {}
    commonest = sorted(counts, key=lambda value: (-counts[value], value))[:MAX_CATEGORIES]
    return {"kind": "category", "values": sorted(commonest)}


def _fit_number(numbers: Array, kind: str) -> Encoding:
    """Standardise a column. Flags, and counts that are mostly 0, keep their zeros instead."""
    known = numbers[np.isfinite(numbers)]
    if not len(known) or known.min() == known.max():
        return {}
    largest = float(np.abs(known).max())
    keeps_zeros = 2 * np.count_nonzero(known) <= len(known) or np.isin(known, (0, 1)).all()
    unit = known / largest  # so that no square overflows
    centre, scale = (0, 1) if keeps_zeros else (unit.mean(), unit.std())
    fill = float(np.median(known))
    return {
        "kind": kind,
        "fill": fill,
        "centre": float(centre * largest),
        "scale": float(scale * largest),
    }


def _numbers(table: Table, column: int) -> tuple[Array, Array]:
    """The numbers, with NaN for the rest, and a mask of the cells that are words and no gaps."""
    numbers = read_numbers(table, column)
    words = ~np.isfinite(numbers)
    if table.options.missing or words.any():
        gaps = _gaps(table, column)
        numbers = np.where(gaps, np.nan, numbers)
        words &= ~gaps
    return numbers, words


def _gaps(table: Table, column: int) -> Array:
    usual = [*GAPS, "none", "."] if table.options.missing is None else ["", *table.options.missing]
    words = [word.lower() + ending for word in usual for ending in ("", ".0")]
    return among(pc.utf8_lower(table.text(column)), words)


def _dates(table: Table, column: int) -> Array:
    seconds, filled = np.full(len(table), np.nan), ~_gaps(table, column)
    if filled.any():
        seconds[filled] = read_times(table.keep(filled), column)
    return seconds


def _refuse_words(table: Table, column: int, words: Array) -> None:
    if words.any():
        row = int(np.flatnonzero(words)[table.places[words].argmin()])
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} is no finite number, as the rest of column "
            f"{table.title(column)} is. Mend it, list it in dataset.missing, or list the column in "
            "dataset.categorical_columns or dataset.ignore_columns.",
        )


def encode(
    table: Table, owners: Array, nodes: int, schema: list[Encoding]
) -> tuple[csr_array, list[str]]:
    """The nodes × features matrix. `owners` is the node of each row."""
    by_name = {name: i for i, name in enumerate(table.names)}
    rows, columns, values, width, gaps, unseen = [], [], [], 0, 0, 0
    for how in schema:
        column = by_name.get(how["column"])
        if column is None:
            column = table.column(how["column"], "a feature of the trained model")
        if how["kind"] in ("vector", "list"):
            block, others = encode_vectors(table, column, how)
            rows.append(owners[block.row])
            columns.append(block.col + width)
            values.append(block.data)
            unseen += others
        elif how["kind"] == "category":
            index, others = _category_index(table, column, how["values"])
            rows.append(owners[index >= 0])
            columns.append(index[index >= 0] + width)
            values.append(np.ones(len(rows[-1]), np.float32))
            gaps, unseen = gaps + int((index < 0).sum()) - others, unseen + others
        else:
            numbers = np.full(nodes, np.nan)
            numbers[owners] = _values(table, column, how["kind"])
            gaps += int(np.isnan(numbers[owners]).sum())
            scaled = (np.nan_to_num(numbers, nan=how["fill"]) - how["centre"]) / how["scale"]
            rows.append(np.flatnonzero(scaled).astype(np.int32))
            columns.append(np.full(len(rows[-1]), width, np.int32))
            values.append(scaled[rows[-1]].astype(np.float32))
        width += how.get("size") or len(how.get("values", [None]))
    places = tuple(np.concatenate(part).astype(np.int32) for part in (rows, columns))
    matrix = csr_array(coo_array((np.concatenate(values), places), shape=(nodes, width)))
    notes = [f"filled {counted(gaps, 'gap')} with the median, or no category."] if gaps else []
    if unseen:
        notes.append(f"read {counted(unseen, 'value')} with a rare or new category as gaps.")
    return matrix, [table.note(note) for note in notes]


def _values(table: Table, column: int, kind: str) -> Array:
    if kind == "date":
        return _dates(table, column)
    numbers, words = _numbers(table, column)
    _refuse_words(table, column, words)
    return numbers


def _category_index(table: Table, column: int, known: list[str]) -> tuple[Array, int]:
    """Each row's index in `known` or -1, and how many rows hold some other category."""
    values, codes = factorize(table.text(column))
    index = positions(pa.array(map(spelling_key, values.to_pylist()), pa.string()), known)
    others = (index < 0) & ~np.array(gap_mask(values.to_pylist(), table.options.missing))
    return index[codes], int(others[codes].sum())
