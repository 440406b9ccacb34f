"""GraphML, GEXF, GML, Pajek and node-link JSON. Their attributes become tables like any other."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.edges import EdgeRows, value_columns, with_values
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.options import Options
from runners.graphs.readers.parsers import PARSERS
from runners.graphs.readers.table import Table, among, factorize
from runners.wording import quoted

KINDS = tuple(PARSERS)


def read_markup(path: Path, kind: str, options: Options) -> EdgeRows:
    if options.source_column or options.target_column:
        raise InputError(f"{path} says itself where edges start and end; name no columns for it.")
    title, parse = PARSERS[kind]
    with limits.reading(path, title), warnings.catch_warnings(action="ignore"):
        graph = parse(path, options)
    about = _node_table(path, graph, options)
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([(index[u], index[v]) for u, v, _ in edges], np.int32).reshape(-1, 2).T
    table = _table(path, graph, [data for _, _, data in edges], "edge", options)
    table = replace(
        table, places=about.table.places[ends[0]] + " to " + about.table.places[ends[1]]
    )
    if (weight := value_columns(table)[0]) is not None:
        # As in networkx and Gephi, an edge without a weight weighs 1.
        table.columns[weight] = table.columns[weight].fill_null("1")
    if about.sides is not None:
        for row in np.flatnonzero(about.sides[ends[0]] == about.sides[ends[1]])[:1]:
            raise table.error(row, "both ends are on one side, so the graph is not bipartite.")
    nodes = Nodes(about.ids.combine_chunks(), about.sides)
    return with_values(
        EdgeRows(nodes, ends[0], ends[1], attributes=about), table, [table.find("id")]
    )


def _node_table(path: Path, graph: Any, options: Options) -> NodeTable:
    table = _table(path, graph, [data for _, data in graph.nodes(data=True)], "node", options)
    own = pa.chunked_array([[str(node) for node in graph]], pa.string())
    places = np.array([quoted(node) for node in graph], object)
    table = replace(table, names=["", *table.names], columns=[own, *table.columns], places=places)
    column = (options.id_column and table.find(options.id_column)) or 0
    for named in map(table.find, graph.graph.get("named_by", ())):
        if named and not column and len(set(table.text(named).to_pylist()) - {""}) == len(table):
            column = named
    two_sided = graph.graph.get("two_sided") if options.bipartite is None else options.bipartite
    side = table.column("bipartite", "the side of each node, 0 or 1") if two_sided else None
    sides = None if side is None else among(pc.utf8_lower(table.text(side)), ["1", "1.0", "true"])
    codes = 2 * factorize(table.ids(column))[1] + (0 if sides is None else sides)
    _, firsts, group = np.unique(codes, return_index=True, return_inverse=True)
    for row in np.flatnonzero(firsts[group] != np.arange(len(table)))[:1]:
        raise table.error(row, f"another node has the id {quoted(table.cell(row, column))} too.")
    return NodeTable(table, [column] if side is None else [column, side], sides)


def _table(path: Path, graph: Any, records: list[Any], unit: str, options: Options) -> Table:
    defaults = graph.graph.get(f"{unit}_default", {})
    names = list(dict.fromkeys(name for record in [defaults, *records] for name in record))
    limits.check_limit(path, len(names), limits.MAX_COLUMNS, "columns")
    limits.check_unpacked(path, len(names) * len(records))
    columns = [_strings(r.get(name, defaults.get(name)) for r in records) for name in names]
    options = replace(options, decimal="point")
    return Table(path, list(map(str, names)), columns, np.arange(len(records)), options, unit=unit)


def _strings(values: Iterable[Any]) -> pa.ChunkedArray:
    """A list becomes a cell of several labels or features."""
    joined = ("|".join(map(str, value)) if isinstance(value, list) else value for value in values)
    return pa.chunked_array([[None if v is None else str(v) for v in joined]], pa.string())
