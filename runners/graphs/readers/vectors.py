"""A row of features for each node: from `node,feature,value` rows, or from lists in cells."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.graphs.readers.names import BETWEEN_ITEMS, GAPS, is_date
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes, first_rows
from runners.graphs.readers.table import Table, Vectors, among, factorize, fold, is_list, matches
from runners.graphs.readers.values import read_numbers
from runners.wording import counted

_NUMBERS = rf"^[\[({{]?[\d\s.,;|eE+{BETWEEN_ITEMS}-]*[\])}}]?$"
_ONE_NUMBER = r"^[+-]?(\d{1,3}([ ,.]\d{3})+|\d*)([.,]\d+)?$"
_FEATURE_NAME = r"(?i)(feat(ure)?|word|token|term|tag|attr(ibute)?|key)[ _]?(id|index|name)?"


def one_row_per_node(about: NodeTable, columns: list[int], nodes: Nodes) -> tuple[Table, Array]:
    """The table without repeats, and the node of each row. Long rows become a single column."""
    table, owners = about.table, about.rows_to_nodes(nodes)
    firsts = first_rows(owners)
    kept = firsts == np.arange(len(table))
    if unlisted := len(nodes) - int(kept.sum()):
        table.note(f"has no row for {counted(unlisted, 'node')}, whose features count as gaps.")
    if vectors := _long_rows(table, columns, owners, len(nodes)):
        table = replace(table, names=["features"], columns=[pa.chunked_array([owners])])
        return replace(table.keep(kept), vectors=vectors), owners[kept]
    for column in [] if kept.all() else columns:
        codes = factorize(table.text(column))[1]
        for row in np.flatnonzero(codes != codes[firsts])[:1]:
            raise table.question(
                f"its node has other features in {table.unit} {table.places[firsts[row]]}. Keep "
                "one row for each node, or set dataset.features_format=sparse for rows like "
                "node,feature,value, or dataset.features_format=ordered for rows without ids.",
                row,
            )
    if not kept.all():
        table.note(f"merged {counted(int((~kept).sum()), 'repeated row')}.")
    return table.keep(kept), owners[kept]


def _long_rows(table: Table, columns: list[int], owners: Array, nodes: int) -> Vectors | None:
    """The nodes' vectors, if the table's rows are `node,feature[,value]`."""
    given, listed = table.options.features_format, np.count_nonzero(np.bincount(owners))
    named = [i for i in columns if re.fullmatch(_FEATURE_NAME, table.names[i])][:1]
    value = [i for i in columns if fold(table.names[i]) in ("value", "weight", "count")][:1]
    order = named + value if named and value else sorted(columns, key=lambda i: i not in named)
    if len(order) not in (1, 2) or given == "table" or holds_vectors(table, order[0]):
        return None
    by_names = named and (listed < len(table) or table.find("value") in order)
    if not (by_names or given == "sparse" or (not table.has_header and 2 * listed <= len(table))):
        return None
    table.set_aside(set(columns) - set(order))
    if (values := read_numbers(table, order[1]) if order[1:] else None) is not None:
        table.refuse(~np.isfinite(values), order[1], "is no finite number, as a value must be.")
    vectors = _by_item(owners, table.ids(order[0]), nodes, values)
    twice = vectors.matrix.nnz < len(table) and (values is not None or not named)
    return None if twice and given != "sparse" else vectors


def _by_item(rows: Array, items: Any, height: int, values: Array | None = None) -> Vectors:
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
    marks = r"[\d.][,;|\s]+[\d.+-]" if matches(cells, _NUMBERS).all() else r"\|"
    return bool(matches(cells, r"^\[[^\]]*\]$").all() or matches(cells, marks).mean() >= 0.2)


def read_vectors(table: Table, column: int, dense: bool | None = None) -> Vectors:
    """A list of numbers is a `dense` vector or a set of ids. None leaves that to the cells."""
    if table.vectors and column == len(table.names) - 1:
        return Vectors(table.vectors.matrix[np.asarray(table.columns[column])], table.vectors.names)
    cells = pc.utf8_trim(table.text(column), "[](){} \n")
    cells = pc.if_else(among(cells, [*GAPS, "NA", "NaN", "NULL", "None"]), "", cells)
    numeric = matches(cells[:1000], _NUMBERS).all()
    for mark in "" if is_list(table.columns[column]) else ",;| \t\n" if numeric else ",|":
        cells = pc.replace_substring(cells, mark, BETWEEN_ITEMS)
    lists = pc.split_pattern(cells, BETWEEN_ITEMS)
    items = pc.utf8_trim(pc.list_flatten(lists), " '\"")
    filled = ~among(items, [""])
    rows, items = np.asarray(pc.list_parent_indices(lists))[filled], items.filter(filled)
    if dense is False or not len(rows) or not (numeric or dense):
        return _by_item(rows, items, len(table))
    values = read_numbers(replace(table, columns=[items], separator=None), 0)
    lengths = np.bincount(rows, minlength=len(table))
    if not dense and not _are_dense(table, column, rows, values, lengths[lengths > 0]):
        return _by_item(rows, items, len(table))
    size = int(np.bincount(lengths[lengths > 0]).argmax())
    broken = (lengths > 0) & (lengths != size)
    broken[rows[~np.isfinite(values)]] = True
    table.refuse(broken, column, f"is not a vector of {size} finite numbers like the others.")
    places = (rows[values != 0], np.flatnonzero(values) % size)
    return Vectors(csr_array((values[values != 0], places), (len(table), size), np.float32))


def _are_dense(table: Table, column: int, rows: Array, values: Array, lengths: Array) -> bool:
    if table.options.features_format in ("dense", "sparse"):
        return table.options.features_format == "dense"
    distinct, codes = factorize(pa.array(values))
    once = csr_array((np.ones(len(rows), bool), (rows, codes))).nnz
    # Ids are whole numbers and hardly recur within a list, unlike a vector's flags and counts.
    if (values % 1 != 0).any() or (values < 0).any() or once < 0.8 * len(rows):
        return True
    if lengths.min() < lengths.max() or table.unit == "entry":
        return False
    by_place = values.reshape(len(lengths), -1)
    mingled = (by_place.min(axis=0)[1:] <= by_place.max(axis=0)[:-1]).all()
    if mingled and ((np.diff(by_place) > 0).all() or len(distinct) > 256):
        return False
    raise table.question(
        f"the lists in column {table.title(column)} could be vectors or the ids of features. Set "
        "dataset.features_format=dense for vectors, or dataset.features_format=sparse for ids."
    )
