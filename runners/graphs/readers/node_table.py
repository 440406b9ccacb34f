"""Match the rows of a table to the nodes of a graph."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.names import LABEL_NAMES, is_id_name, kind_of
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Strings, Table, Vectors, among, fold, matches, positions
from runners.wording import counted, examples, quoted


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A table whose rows are about nodes. `keys` are the columns that say which node."""

    table: Table
    keys: list[int]
    sides: Array | None

    @property
    def ids(self) -> pa.ChunkedArray:
        return self.table.ids(self.keys[0])

    @property
    def others(self) -> list[int]:
        """The columns that can say something about a node: unnamed ones number the rows."""
        return [i for i, name in enumerate(self.table.names) if name and i not in self.keys]

    def rows_to_nodes(self, nodes: Nodes) -> Array:
        return nodes.find(self.ids, self.sides)


def key_by_node(
    table: Table, nodes: Nodes, id_column: int | None = None, exclude: int | None = None
) -> NodeTable:
    if nodes.sides is not None and not table.has_header:  # exported word2vec text has `side:id`
        names = "|".join(map(re.escape, nodes.side_names))
        parts = pc.extract_regex(table.text(0), f"^(?P<side>{names}):(?P<node>.+)$")
        if not parts.null_count:
            columns = [*parts.flatten()[::-1], *table.columns[1:]]
            table = replace(table, names=["1", "side", *table.names[1:]], columns=columns)
    column = _id_column(table, nodes, exclude) if id_column is None else id_column
    table = respelled(_without_total(table, column, nodes), column, nodes)
    if nodes.sides is None:
        return NodeTable(table, [column], None)
    side = table.find("side")
    if side is None:
        return NodeTable(table, [column], _sides_of_ids(table, column, nodes))
    names = pc.utf8_lower(table.text(side))
    first, second = (among(names, [name.lower()]) for name in nodes.side_names)
    for row in np.flatnonzero(~first & ~second)[:1]:
        sides = " or ".join(map(quoted, nodes.side_names))
        raise table.error(row, f"the side is {quoted(table.cell(row, side))}, not {sides}.")
    return NodeTable(table, [column, side], second)


def _id_column(table: Table, nodes: Nodes, exclude: int | None) -> int:
    """A column named like an id, or else the first.

    Row numbers and small counts can look like ids, so no column wins by its matches alone.
    """
    names = [fold(name) for name in table.names]
    ends = [fold(name) for name in nodes.side_names] if nodes.sides is not None else []
    named = [i for i, name in enumerate(table.names) if is_id_name(name) or names[i] in ends]
    first = [i for i, name in enumerate(names) if name not in ("", *LABEL_NAMES) and i != exclude]
    if fitting := [i for i in named if _holds_nodes(table, i, nodes)]:
        return fitting[0]
    may_be = bool(first) and _holds_nodes(table, first[0], nodes)
    distinct = may_be and len(pc.unique(table.text(first[0]))) == len(table)
    if not names[0] and not _counts_rows(table):
        return 0
    if named:
        return first[0] if distinct else named[0]
    if names[0]:
        return first[0] if first else 0
    if may_be and len(names) > 2 and not distinct:
        raise table.question(
            f"the ids could be in the first, unnamed column or in {table.title(first[0])}. "
            f"Set dataset.id_column=1 or dataset.id_column={first[0] + 1}."
        )
    return first[0] if distinct and len(names) > 2 else 0


def _holds_nodes(table: Table, column: int, nodes: Nodes) -> bool:
    held = among(pc.unique(table.text(column)), nodes.ids)
    return 2 * held.sum() > min(len(held), len(nodes))


def _counts_rows(table: Table) -> bool:
    """Whether the first column is just 0, 1, 2, … or 1, 2, 3, …"""
    top = table.text(0)[:1000].to_pylist()
    return any(top == [str(start + i) for i in range(len(top))] for start in (0, 1))


def _without_total(table: Table, column: int, nodes: Nodes) -> Table:
    last = table.cell(len(table) - 1, column)
    if fold(last).rstrip(":") not in ("total", "totals", "grandtotal") or len(table) == 1:
        return table
    if among(nodes.ids, [last]).any():
        return table
    note = table.note(f"skipped the row of totals in {table.unit} {table.places[-1]}.")
    return replace(table.keep(np.arange(len(table)) < len(table) - 1), notes=[*table.notes, note])


def respelled(table: Table, column: int, nodes: Nodes) -> Table:
    """Match ids that look the same as the graph's but were typeset or encoded another way."""
    ids = table.ids(column)
    if among(ids, nodes.ids).all():
        return table
    twin, candidates = _twins(ids, nodes, _as_seen)
    if not (twin >= 0).any():
        return table
    columns = list(table.columns)
    columns[column] = pc.coalesce(
        pa.chunked_array([candidates.take(pa.array(twin, mask=twin < 0))]), ids
    )
    note = f"matched {counted(int((twin >= 0).sum()), 'id')} written in another Unicode form."
    return replace(table, columns=columns, notes=[*table.notes, table.note(note)])


def _twins(ids: Strings, nodes: Nodes, key: Callable[[Strings], Strings]) -> tuple[Array, pa.Array]:
    """The nodes that `ids` leave out, and for each id of no node, one of them with its key."""
    left_out = nodes.ids.filter(~among(nodes.ids, ids))
    unknown = ~among(ids, nodes.ids)
    twin = np.full(len(ids), -1)
    twin[unknown] = positions(key(ids.filter(unknown)), key(left_out))
    return twin, left_out


def _as_seen(ids: Strings) -> Strings:
    plain = pc.utf8_normalize(ids, "NFD")
    plain = pc.replace_substring_regex(plain, r"^'([=+@-])", r"\1")  # as escaped in our own CSVs
    for pattern, replacement in (("[‘’]", "'"), ("[“”]", '"'), ("[‐‑–—]", "-"), (r"\p{Z}", " ")):
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return plain


def _as_retyped(ids: Strings) -> Strings:
    return pc.replace_substring_regex(pc.utf8_lower(ids), r"^0*(\d+?)(\.0+)?$", r"\1")


def _sides_of_ids(table: Table, column: int, nodes: Nodes) -> Array:
    ids = table.ids(column)
    for key in (lambda name: fold(name).removesuffix("id"), kind_of):
        named = [key(name) == key(table.names[column]) for name in nodes.side_names]
        if key(table.names[column]) and sum(named) == 1:
            return np.full(len(table), named[1])
    first, second = nodes.find(ids, False) >= 0, nodes.find(ids, True) >= 0
    unclear = (first & second) | (~first & ~second & first.any() & second.any())
    for row in np.flatnonzero(unclear)[:1]:
        sides = " or ".join(map(quoted, nodes.side_names))
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} could be on either side of the graph. Name the id "
            f"column {sides} in a header, or add a column 'side' with one of these in each row.",
        )
    return second | (~first & second.any())


def check_overlap(about: NodeTable, nodes: Nodes, role: str) -> None:
    """Refuse a table whose ids mostly miss. Features may exceed a graph that they cover."""
    table, found = about.table, about.rows_to_nodes(nodes)
    missed, hits = pc.unique(about.ids.filter(found < 0)), len(np.unique(found[found >= 0]))
    if not len(missed):
        return
    if nodes.complete or (
        len(missed) > hits and not (role == "features" and 2 * hits > len(nodes))
    ):
        theirs, ours = examples(missed[:6].to_pylist()), examples(nodes.ids[:6].to_pylist())
        raise InputError(
            f"{table.path}: {len(missed):,} of the {counted(len(missed) + hits, 'id')} in column "
            f"{table.title(about.keys[0])} are not in the graph, the first in {table.unit} "
            f"{table.places[(found < 0).argmax()]}. They look like {theirs}; the graph's look like "
            f"{ours}. Ids must match exactly. If they are in another column, set dataset.id_column; "
            f"if the rows have none and follow the nodes' order, set dataset.{role}_format=ordered."
        )
    twin, left_out = _twins(about.ids, nodes, _as_retyped)
    for row in np.flatnonzero(twin >= 0)[:1]:
        node = quoted(left_out[twin[row]].as_py())
        raise table.error(
            row,
            f"{quoted(table.cell(row, about.keys[0]))} is not in the graph, but {node} is, and has "
            f"no row. Ids must match exactly. If these are two nodes, give {node} a row too.",
        )


def ids_by_order(path: Path, rows: int, nodes: Nodes, role: str, asked: bool) -> pa.Array:
    """The ids of rows that have none. Their number must fit the graph's, unless the user `asked`."""
    advice = "Save it as a table with a column of ids"
    if nodes.sides is not None or not matches(nodes.ids, r"^(0|[1-9]\d{0,8})$").all():
        raise InputError(f"{path} has no ids, and the graph's do not number its nodes. {advice}.")
    low, high = pc.min_max(nodes.ids.cast(pa.int32())).as_py().values()
    first, spare = min(low, 1), rows > high + 1 and low == 0
    if rows != high + 1 - first and not (spare and asked):
        advice += f", or set dataset.{role}_format=ordered if the last nodes have no edge" * spare
        raise InputError(
            f"{path} has {counted(rows, 'row')} and no ids, but the graph's nodes run from {low} "
            f"to {high}. {advice}."
        )
    return pa.array(np.arange(rows) + first).cast(pa.string())


def table_of_matrices(
    path: Path,
    ids: pa.Array,
    options: Options,
    classes: coo_array | None = None,
    features: coo_array | None = None,
    class_names: Sequence[str] = (),
) -> Table:
    """`classes` is nodes × classes, or a vector of class numbers."""
    columns, vectors = {"node": ids}, None
    classes = classes.T if classes is not None and classes.shape == (1, len(ids)) else classes
    for matrix in (part for part in (classes, features) if part is not None):
        if matrix.shape[0] != len(ids):
            raise InputError(f"{path} has {matrix.shape[0]:,} rows for {len(ids):,} nodes.")
        limits.check_declared(path, matrix.shape[1], matrix.nnz)
    if classes is not None:
        marks = csr_array(classes > 0)
        numbers = classes.toarray().ravel() if classes.shape[1] == 1 else marks.indices
        values, codes = np.unique(numbers.astype(float), return_inverse=True)
        names = dict(enumerate(class_names))
        cells = pa.array([names.get(v, f"{v:.15g}") for v in values], pa.string()).take(codes)
        single = classes.shape[1] == 1
        columns["label"] = cells if single else pa.ListArray.from_arrays(marks.indptr, cells)
    if features is not None:
        columns["features"] = pa.array(np.arange(len(ids)))
        vectors = Vectors(csr_array(features, dtype=np.float32))
    content, places = pa.table(columns).columns, np.arange(1, len(ids) + 1)
    return Table(path, list(columns), content, places, options, unit="row", vectors=vectors)
