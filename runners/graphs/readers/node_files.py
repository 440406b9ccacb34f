"""Read a file of labels or features, in any of its forms, as a table keyed by node."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.arrays import ARRAY_KINDS, Arrays
from runners.graphs.readers.delimited import read_delimited
from runners.graphs.readers.lists import headed, json_lists, read_json, read_lists, unrolled
from runners.graphs.readers.markup import KINDS
from runners.graphs.readers.node_table import (
    NodeTable,
    ids_by_order,
    key_by_node,
    table_of_matrices,
)
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.options import Options
from runners.graphs.readers.parquet import read_parquet
from runners.graphs.readers.table import Table, among, found_in, matches
from runners.graphs.readers.text import Text, read_text
from runners.wording import examples


def read_node_file(path: Path, role: str, nodes: Nodes, options: Options) -> NodeTable:
    """`role` is labels or features."""
    kind, form = limits.file_kind(path), getattr(options, f"{role}_format")
    if kind in ARRAY_KINDS:
        return key_by_node(_from_arrays(path, kind, role, nodes, options), nodes, 0)
    if kind == "json":
        return key_by_node(
            headed(json_lists(path, read_json(path, options), options), ["node", role]), nodes, 0
        )
    if kind in KINDS:
        raise InputError(f"{path} can give {role} only if it is dataset.edges as well.")
    if kind == "parquet":
        table = read_parquet(path, options)
    else:
        table = _from_text(read_text(path, options, f"{role}_sheet"), role, form, nodes, options)
    fractions = not table.has_header and matches(table.text(0)[:100], r"^-?\d*\.\d*[1-9]").any()
    no_ids = fractions and not among(table.text(0), nodes.ids).any()
    if form == "ordered" or (form is None and (len(table.names) == 1 or no_ids)):
        ids = pa.chunked_array([ids_by_order(path, len(table), nodes, role, form == "ordered")])
        table.notes.append(table.note(f"has no ids, so its rows are the nodes from {ids[0]} on."))
        # The ids go last, so that the columns keep the positions that the user sees.
        table = replace(table, names=[*table.names, ""], columns=[*table.columns, ids])
        return NodeTable(table, [len(table.names) - 1], None)
    return key_by_node(table, nodes, options.id_column and table.locate(options.id_column))


def _from_text(text: Text, role: str, form: str | None, nodes: Nodes, options: Options) -> Table:
    if form == "communities":
        return _communities(read_lists(text, options), nodes)
    lines = [row.line for row in text.sample()]
    rows = [re.split(r"[\s,]+", line.strip()) for line in lines]
    if role == "labels" and form is None:
        members = [cell for row in rows for cell in row[1:]]
        known = found_in(members, [nodes.ids])
        # Classes recur from line to line, but the members of communities hardly do.
        if len(members) >= 2 * len(rows) and len(known) > max(len(rows), 0.9 * len(set(members))):
            raise read_lists(text, options).question(
                "each line could list the nodes of a community, or a node and its classes. Set "
                "dataset.labels_format=communities or dataset.labels_format=table."
            )
    uneven = len({len(line.split()) for line in lines}) > 1
    listed = uneven and all(re.fullmatch(r"[^\s,;|]+([ \t]\d+)*\s*", line) for line in lines)
    if listed and form != "ordered" and (role == "labels" or form == "sparse"):
        spaced = replace(text, separator=" ")
        return headed(read_lists(spaced, replace(options, hashtags=True)), ["1", "2"])
    return read_delimited(text, options, nodes.ids)


def _communities(table: Table, nodes: Nodes) -> Table:
    """A community is named by its line, or by the line's first cell if that is never a node."""
    named = not among(pc.list_element(table.columns[0], 0), nodes.ids).any()
    numbers = pa.chunked_array([np.arange(1, len(table) + 1)]).cast(pa.string())
    lists = replace(table, names=["label", "node"], columns=[numbers, table.columns[0]])
    return replace(unrolled(headed(table, lists.names) if named else lists), has_header=True)


def _from_arrays(path: Path, kind: str, role: str, nodes: Nodes, options: Options) -> Table:
    """One matrix, with a row for each node. The .npz that we export also has the nodes' ids."""
    with limits.reading(path, "a matrix, without the pickled objects that are never read"):
        arrays = Arrays(path, kind)
        keys = {
            k: pa.array(arrays.unused.pop(k).astype(str))
            for k in ("node", "side")
            if k in arrays.unused
        }
        names = list(arrays.unused)
        if len(names) != 1 or (matrix := arrays.matrix(*names)) is None:
            raise ValueError(f"it holds {examples(names)}, and not one array of numbers")
    asked = getattr(options, f"{role}_format") == "ordered"
    ids = keys.get("node") or ids_by_order(path, matrix.shape[0], nodes, role, asked)
    labels, features = (matrix, None) if role == "labels" else (None, matrix)
    table = table_of_matrices(path, ids, options, labels, features)
    if "side" in keys:
        table.names.insert(1, "side")
        table.columns.insert(1, pa.chunked_array([keys["side"]]))
    return table
