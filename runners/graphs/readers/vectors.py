"""Features that come many to a column: lists in cells, `node,feature,value` rows, and matrices."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.names import GAPS, is_date
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import (
    BETWEEN_ITEMS,
    Table,
    Vectors,
    among,
    factorize,
    is_list,
    matches,
    positions,
)
from runners.wording import quoted

_NUMBERS = r"^[\[({]?([,;|\s]*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?([,;|\s]+|[\])}]?$))*[\])}]?$"
_ONE_NUMBER = r"^[+-]?(\d{1,3}([ ,.]\d{3})+|\d*)([.,]\d+)?$"
_FEATURE_NAME = r"(?i)(feat(ure)?|word|token|term|tag|attr(ibute)?|key)[ _]?(id|index|name)?"


def long_as_vectors(
    about: NodeTable, columns: list[int], nodes: Nodes
) -> tuple[Table, Array] | None:
    """If the rows are `node,feature[,value]`: a table with a row for each node, and those nodes."""
    table, given = about.table, about.table.options.features_format
    if len(columns) not in (1, 2) or given == "table" or holds_vectors(table, columns[0]):
        return None
    listed, owners = np.unique(about.rows_to_nodes(nodes), return_inverse=True)
    named = re.fullmatch(_FEATURE_NAME, table.names[columns[0]])
    if named:
        evident = len(listed) < len(table) or table.find("value") == columns[-1]
    else:
        evident = not table.has_header and 2 * len(listed) <= len(table)
    if not evident and given != "sparse":
        return None
    values = read_numbers(table, columns[1]) if columns[1:] else None
    for row in np.flatnonzero(~np.isfinite(values))[:1] if values is not None else []:
        raise table.error(row, f"the value {quoted(table.cell(row, columns[1]))} is no number.")
    vectors = _named(owners, table.ids(columns[0]), len(listed), values)
    if vectors.matrix.nnz < len(table) and (values is not None or not (named or given)):
        return None  # a node has one feature twice, which the caller reports
    places = np.arange(len(listed))
    cells = pa.chunked_array([places])
    return replace(
        table, names=["features"], columns=[cells], places=places, vectors=vectors
    ), listed


def _named(
    rows: Array, items: pa.ChunkedArray, height: int, values: Array | None = None
) -> Vectors:
    """A column for each distinct item. Without `values`, an item that is there counts as 1."""
    distinct, codes = factorize(items)
    names, index = Nodes(distinct).sorted()
    data = np.ones(len(rows), bool) if values is None else values
    matrix = csr_array((data, (rows.astype(np.int32), index[codes])), (height, len(names)))
    return Vectors(matrix.astype(np.float32), names.ids.to_pylist())


def holds_vectors(table: Table, column: int) -> bool:
    if is_list(table.columns[column]) or (table.vectors and column == len(table.names) - 1):
        return True
    cells = table.text(column)[:1000]
    cells = cells.filter(~among(pc.utf8_lower(cells), list(GAPS)))
    if matches(cells, _ONE_NUMBER).all() or is_date(cells[0].as_py()):
        return False
    # One stray cell such as `12 3` does not turn a column of numbers into lists.
    several = matches(cells, r"[\d.][,;|\s]+[\d.+-]|\|").mean() >= 0.2
    numbers = matches(cells, _NUMBERS).all()
    words = "|" in "".join(cells.to_pylist()) and not numbers
    return bool(matches(cells, r"^\[[^\]]*\]$").all() or (several and (numbers or words)))


def read_vectors(table: Table, column: int, dense: bool | None = None) -> Vectors:
    """A list of numbers is a `dense` vector or a set of ids. None leaves that to the cells."""
    if table.vectors and column == len(table.names) - 1:
        return Vectors(table.vectors.matrix[np.asarray(table.columns[column])], table.vectors.names)
    cells = pc.utf8_trim(table.text(column), "[](){} \n")
    numeric = matches(cells[:1000], rf"^[\d\s.,;|eE+{BETWEEN_ITEMS}-]*$").mean() > 0.5
    marks = BETWEEN_ITEMS if is_list(table.columns[column]) else ",;| \t\n" if numeric else ",|"
    for mark in marks[1:]:
        cells = pc.replace_substring(cells, mark, marks[0])
    lists = pc.split_pattern(cells, marks[0])
    items = pc.utf8_trim(pc.list_flatten(lists), " '\"")
    gaps = among(pc.utf8_lower(cells), list(GAPS))
    rows = np.asarray(pc.list_parent_indices(lists))
    filled = ~among(items, [""]) & ~gaps[rows]
    rows, items = rows[filled], items.filter(filled)
    distinct, codes = factorize(items)
    numbers = (
        read_numbers(replace(table, columns=[pa.chunked_array([distinct])], separator=None), 0)
        if numeric
        else None
    )
    if dense is None:
        dense = numbers is not None and _are_dense(table, column, rows, numbers[codes])
    if not dense:
        return _named(rows, items, len(table))
    values = np.full(len(rows), np.nan) if numbers is None else numbers[codes]
    lengths = np.bincount(rows, minlength=len(table))
    size = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    broken = (lengths > 0) & (lengths != size)
    broken[rows[~np.isfinite(values)]] = True
    for row in np.flatnonzero(broken)[:1]:
        cell = quoted(table.cell(row, column))
        raise table.error(row, f"{cell} is not a vector of {size} finite numbers like the others.")
    places = (rows[values != 0], np.flatnonzero(values) % max(size, 1))
    return Vectors(csr_array((values[values != 0], places), (len(table), size), np.float32))


def _are_dense(table: Table, column: int, rows: Array, values: Array) -> bool:
    if table.options.features_format in ("dense", "sparse"):
        return table.options.features_format == "dense"
    if (values % 1 != 0).any() or (values < 0).any():
        return True
    lengths = np.bincount(rows)
    pairs = csr_array((np.ones(len(rows), bool), (rows, np.unique(values, return_inverse=True)[1])))
    # Ids hardly recur within a list, but the counts and flags of a vector do.
    if (np.diff(pairs.indptr) < lengths).mean() > 0.25 and pairs.nnz < 0.8 * len(rows):
        return True
    if len(np.unique(lengths[lengths > 0])) > 1 or table.unit == "entry":
        return False
    by_place = values.reshape(-1, lengths.max())
    mingled = (by_place.min(axis=0)[1:] <= by_place.max(axis=0)[:-1]).all()
    if mingled and ((np.diff(by_place) > 0).all() or pairs.shape[1] > 256):
        return False
    raise table.question(
        f"the lists in column {table.title(column)} could be vectors or the ids of features. Set "
        "dataset.features_format=dense or dataset.features_format=sparse, or list the column in "
        "dataset.ignore_columns."
    )


def encode_vectors(table: Table, column: int, how: dict[str, Any]) -> tuple[coo_array, int]:
    """The column as its schema entry says, and how many of its items that entry does not know."""
    matrix, names = read_vectors(table, column, dense=how["kind"] == "vector")
    if not np.isfinite(matrix.data).all():
        raise InputError(f"{table.path}: a feature is NaN, infinite or too large for a float32.")
    if how["kind"] == "vector":
        if names is not None or matrix.shape[1] != how["size"]:
            raise InputError(f"{table.path} lacks the model's vectors of {how['size']:,} numbers.")
        return matrix.tocoo(), 0
    ids = pa.array(names or map(str, range(matrix.shape[1])), pa.string())
    index, block = positions(ids, how["values"]), matrix.tocoo()
    known = index[block.col] >= 0
    places = (block.row[known], index[block.col[known]])
    return coo_array((block.data[known], places), (len(table), len(how["values"]))), int(
        (~known).sum()
    )
