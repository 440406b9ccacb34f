"""Read a file of labels or features, in any of its forms, as a table keyed by node."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits, markup, matrices
from runners.graphs.readers.delimited import read_delimited
from runners.graphs.readers.lists import headed, read_json, read_lists, unrolled
from runners.graphs.readers.node_table import NodeTable, key_by_node, table_of_matrices
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.options import Options
from runners.graphs.readers.parquet import read_parquet
from runners.graphs.readers.table import Table, among, found_in, matches
from runners.graphs.readers.text import Text, read_text
from runners.wording import counted, examples

_AS_TABLE = "Save it as a CSV or Parquet table with a column of ids"


def read_node_file(path: Path, role: str, nodes: Nodes, options: Options) -> NodeTable:
    """`role` is labels or features."""
    kind, form = limits.file_kind(path), getattr(options, f"{role}_format")
    if kind in matrices.KINDS:
        return key_by_node(_from_matrix(path, kind, role, nodes, options), nodes, 0)
    if kind == "json" and isinstance(table := read_json(path, options), Table):
        return key_by_node(headed(table, ["node", role]), nodes, 0)
    if kind in markup.PARSERS:
        raise InputError(
            f"{path} gives {role} only if it is dataset.edges as well, or if it maps each node to "
            f'a list, as in {{"7": [1, 5]}}. {_AS_TABLE}.'
        )
    if kind == "parquet":
        table = read_parquet(path, options)
    else:
        table = _from_text(read_text(path, options, f"{role}_sheet"), role, form, nodes, options)
    fractions = not table.has_header and matches(table.text(0)[:100], r"^-?\d*\.\d*[1-9]").any()
    no_ids = len(table.names) == 1 or (fractions and not among(table.text(0), nodes.ids).any())
    if form == "ordered" or (form is None and no_ids):
        ids = pa.chunked_array([_ids_by_order(path, len(table), nodes, role, options)])
        table.note(f"has no ids, so its rows are the nodes from {ids[0]} on.")
        # The ids go last, so that the columns keep the positions that the user sees.
        table = replace(table, names=[*table.names, ""], columns=[*table.columns, ids])
        return NodeTable(table, [len(table.names) - 1], None)
    return key_by_node(table, nodes, table.locate(options.id_column) if options.id_column else None)


def _from_text(text: Text, role: str, form: str | None, nodes: Nodes, options: Options) -> Table:
    if form == "communities":  # each is named by its line, or by a first cell that is no node
        table = replace(read_lists(text, options), names=["label", "node"], has_header=True)
        if not among(pc.list_element(table.columns[0], 0), nodes.ids).any():
            return unrolled(headed(table, table.names))
        table.columns.insert(0, pa.chunked_array([np.arange(len(table)) + 1]))
        return unrolled(table)
    # Classes recur from line to line, but the members of communities hardly do.
    members = [cell for line in text.top for cell in re.split(r"[\s,]+", line.strip())[1:]]
    least = max(len(text.top), 0.9 * len(set(members)))
    if (role, form) == ("labels", None) and len(found_in(members, [nodes.ids])) > least:
        raise read_lists(text, options).question(
            "each line could list the nodes of a community, or a node and its classes. Set "
            "dataset.labels_format=communities or dataset.labels_format=table."
        )
    uneven = len({len(line.split()) for line in text.top}) > 1
    listed = uneven and all(re.fullmatch(r"[^\s,;|]+([ \t]\d+)*\s*", line) for line in text.top)
    if listed and form != "ordered" and (role == "labels" or form == "sparse"):  # node 3 17 20
        text.separator = " "
        return headed(read_lists(text, replace(options, hashtags=True)), ["1", "2"])
    return read_delimited(text, options, nodes.ids)


def _from_matrix(path: Path, kind: str, role: str, nodes: Nodes, options: Options) -> Table:
    """One matrix, with a row for each node. An exported .npz also has the nodes' ids and sides."""
    with limits.reading(path, "a matrix"):
        arrays = matrices.read_arrays(path, kind)
        keys = {k: pa.array(arrays.pop(k).astype(str)) for k in ("node", "side") if k in arrays}
        if len(arrays) != 1 or (matrix := matrices.take_matrix(arrays, *arrays)) is None:
            raise ValueError(f"it holds {examples(arrays)}, and not just one array of numbers")
    ids = keys.get("node") or _ids_by_order(path, matrix.shape[0], nodes, role, options)
    classes, features = (matrix, None) if role == "labels" else (None, matrix)
    table = table_of_matrices(path, ids, options, classes, features)
    if "side" in keys:
        table.names.insert(1, "side")
        table.columns.insert(1, pa.chunked_array([keys["side"]]))
    return table


def _ids_by_order(path: Path, rows: int, nodes: Nodes, role: str, options: Options) -> pa.Array:
    """The ids of rows that have none. They count from 0, or from 1 in a graph without node 0."""
    if nodes.sides is not None or not matches(nodes.ids, r"^(0|[1-9]\d{0,8})$").all():
        raise InputError(f"{path} lacks ids or {role}, and nodes are not numbered. {_AS_TABLE}.")
    low, high = pc.min_max(nodes.ids.cast(pa.int32())).as_py().values()
    first, spare = min(low, 1), rows > high + 1 and low == 0
    if rows != high + 1 - first and not (spare and getattr(options, f"{role}_format")):
        advice = f", or set dataset.{role}_format=ordered if the last nodes have no edge" * spare
        raise InputError(
            f"{path} has {counted(rows, 'row')} and no ids, but the graph's nodes run from {low} "
            f"to {high}. {_AS_TABLE}{advice}."
        )
    return pa.array(np.arange(rows) + first).cast(pa.string())
