"""GraphML and GML, which networkx parses. Their attributes become tables like any other."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.edges import (
    EdgeOptions,
    EdgeRows,
    edge_values,
    unused_edge_columns,
    value_columns,
)
from runners.graphs.readers.lines import read_lines
from runners.graphs.readers.names import LABEL_NAMES
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import Table, among, factorize
from runners.wording import quoted

MARKUP_KINDS = ("graphml", "gml")


def read_markup(
    path: Path, options: EdgeOptions, id_column: str | None
) -> tuple[EdgeRows, NodeTable]:
    """The edges, and the nodes with their attributes. `id_column` is an attribute to use as id."""
    if options.source_column or options.target_column:
        raise InputError(f"{path} says itself where edges start and end; name no columns for it.")
    graph = _parse(path)
    about = _node_table(path, graph, id_column, bool(options.bipartite))
    nodes = Nodes(about.ids.combine_chunks(), about.sides)
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([(index[u], index[v]) for u, v, _ in edges], np.int32).reshape(-1, 2)
    table = _table(
        path, [data for _, _, data in edges], graph.graph.get("edge_default", {}), "edge"
    )
    shown = about.table.places
    table = replace(table, places=shown[ends[:, 0]] + " to " + shown[ends[:, 1]])
    weight, time = value_columns(table, options)
    if weight is not None:  # as in networkx and Gephi, an edge without a weight weighs 1
        table.columns[weight] = table.columns[weight].fill_null("1")
    if about.sides is not None:
        for row in np.flatnonzero(about.sides[ends[:, 0]] == about.sides[ends[:, 1]])[:1]:
            raise table.error(row, "both ends are on one side, so the graph is not bipartite.")
    notes = unused_edge_columns(table, [weight, time, table.find("id")], weight)
    weights, times = edge_values(table, weight, time, options)
    return EdgeRows(nodes, ends[:, 0], ends[:, 1], weights, times, notes), about


def class_attribute(about: NodeTable) -> int | None:
    """The attribute named like a class, if it is one: `label` is often a name to display."""
    for name in (*LABEL_NAMES, "club", "gt", "value"):
        if (column := about.table.find(name)) in about.others:
            cells = about.table.columns[column].drop_null()
            if 2 <= len(pc.unique(cells)) <= 0.9 * len(cells):
                return column
    return None


def _parse(path: Path) -> Any:
    import networkx as nx

    kind = limits.file_kind(path)
    content = limits.read_bytes(path, limits.MAX_MARKUP_BYTES)
    with limits.reading(path, kind.replace("graphml", "GraphML").replace("gml", "GML")):
        if kind == "graphml":
            with warnings.catch_warnings(action="ignore"):
                return nx.read_graphml(BytesIO(content.lstrip()), force_multigraph=True)
        # networkx refuses repeated edges unless the file announces them.
        text = re.sub(r"(?m)^\s*multigraph\s+\d\s*$", "", "\n".join(read_lines(path).to_pylist()))
        return nx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), None)


def _node_table(path: Path, graph: Any, id_column: str | None, bipartite: bool) -> NodeTable:
    attributes = [data for _, data in graph.nodes(data=True)]
    table = _table(path, attributes, graph.graph.get("node_default", {}), "node")
    own = pa.chunked_array([[str(node) for node in graph]], pa.string())
    places = np.array([quoted(node) for node in graph], object)
    table = replace(table, names=["", *table.names], columns=[own, *table.columns], places=places)
    column = (id_column and table.find(id_column)) or 0
    label = table.find("label")
    if not column and limits.file_kind(path) == "gml" and label is not None:
        names = table.text(label)  # GML's ids are numbers, so writers put the name in `label`
        column = label if len(set(names.to_pylist()) - {""}) == len(table) else 0
    side = table.column("bipartite", "the side of each node, 0 or 1") if bipartite else None
    sides = None if side is None else among(pc.utf8_lower(table.text(side)), ["1", "1.0", "true"])
    codes = 2 * factorize(table.ids(column))[1] + (0 if sides is None else sides)
    _, firsts, group = np.unique(codes, return_index=True, return_inverse=True)
    for row in np.flatnonzero(firsts[group] != np.arange(len(table)))[:1]:
        raise table.error(row, f"another node has the id {quoted(table.cell(row, column))} too.")
    return NodeTable(table, [column] if side is None else [column, side], sides)


def _table(path: Path, records: list[dict[str, Any]], defaults: dict[str, Any], unit: str) -> Table:
    names = list(dict.fromkeys(name for record in [defaults, *records] for name in record))
    columns = [
        _strings(record.get(name, defaults.get(name)) for record in records) for name in names
    ]
    return Table(
        path, list(map(str, names)), columns, np.arange(len(records)), unit, decimal="point"
    )


def _strings(values: Iterable[Any]) -> pa.ChunkedArray:
    """GML repeats a key to make a list, which becomes a cell of several labels."""
    texts = [
        None
        if value is None
        else "|".join(map(str, value))
        if isinstance(value, list)
        else str(value)
        for value in values
    ]
    return pa.chunked_array([texts], pa.string())
