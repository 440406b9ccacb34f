"""The user's own split of the nodes or the edges into training, validation and test."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.graph import pair_keys
from runners.graphs.network import TEST, TRAIN, UNLISTED, VAL, Network
from runners.graphs.readers.delimited import read_table
from runners.graphs.readers.ends import end_columns
from runners.graphs.readers.names import named_ends
from runners.graphs.readers.node_table import key_by_node, respelled
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Table, among, fold, positions
from runners.wording import examples, quoted

PARTS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev"], VAL),
    **dict.fromkeys(["test", "testing"], TEST),
    "": UNLISTED,
}


def read_node_split(path: str | Path, network: Network) -> Array:
    """For each node: TRAIN, VAL, TEST or UNLISTED."""
    table, nodes, column = _read(path, network)
    if len(table.names) > 2 and named_ends(table.names):
        raise InputError(f"{table.path} is a split of edges; this task needs a table node,split.")
    about = key_by_node(table, nodes, exclude=column)
    found = about.rows_to_nodes(nodes)
    _refuse_unknown(table, found, about.keys[0], nodes)
    return _assign(table, column, found, len(nodes), about.keys[:1])


def read_edge_split(path: str | Path, network: Network) -> Array:
    """The same for each edge of `Graph.edge_list`. The direction of a row does not matter."""
    table, nodes, column = _read(path, network)
    named = [table.find(name) for name in nodes.side_names]
    if named[0] is not None and named[1] is not None:
        ends = (named[0], named[1])
    else:
        ends = end_columns(table, None, None, [column])
    table = respelled(respelled(table, ends[0], nodes), ends[1], nodes)
    first, second = (nodes.find(table.ids(end), bool(side)) for side, end in enumerate(ends))
    _refuse_unknown(table, first, ends[0], nodes)
    _refuse_unknown(table, second, ends[1], nodes)
    pairs, _ = network.graph.edge_list()
    edges = pair_keys(pairs[:, 0], pairs[:, 1], len(nodes))
    wanted = pair_keys(first, second, len(nodes))
    found = np.searchsorted(edges, wanted).clip(max=len(edges) - 1)
    links = first != second  # the graph has set its loops aside, so the split does too
    for row in np.flatnonzero(links & (edges[found] != wanted))[:1]:
        raise table.error(
            row,
            f"the graph has no edge {_item(table, row, list(ends))}. dataset.edges must hold every "
            "edge, those for validation and test too; negatives are drawn, not listed.",
        )
    return _assign(table.keep(links), column, found[links], len(edges), list(ends))


def _read(path: str | Path, network: Network) -> tuple[Table, Nodes, int]:
    """The table, the graph's nodes, and the column that names the parts."""
    nodes = Nodes(pa.array(network.node_ids, pa.string()), network.graph.sides, network.side_names)
    # A first row that the file leaves in doubt is a header: a row would name a part.
    table = read_table(Path(path).expanduser(), Options(header=True), nodes.ids, None)
    if table.has_header and any(fold(name) in PARTS for name in table.names if name):
        raise InputError(
            f"{table.path}: the first row, {examples(table.names)}, is neither a header nor about "
            "a node of the graph. The header is node,split or source,target,split."
        )
    column = table.find("split")
    if column is None:
        words = [word for word in PARTS if word]
        counts = [among(_words(table, i), words).sum() for i in range(len(table.names))]
        column = len(counts) - 1 - int(np.argmax(counts[::-1]))
    return table, nodes, column


def _words(table: Table, column: int) -> pa.ChunkedArray:
    return pc.utf8_lower(table.text(column))


def _item(table: Table, row: int, columns: list[int]) -> str:
    return " to ".join(quoted(table.cell(row, column)) for column in columns)


def _refuse_unknown(table: Table, found: Array, column: int, nodes: Nodes) -> None:
    for row in np.flatnonzero(found < 0)[:1]:
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} is not a node of the graph, whose ids look like "
            f"{examples(nodes.ids[:6].to_pylist())}.",
        )


def _assign(table: Table, column: int, items: Array, count: int, keys: list[int]) -> Array:
    index = positions(_words(table, column), list(PARTS))
    for row in np.flatnonzero(index < 0)[:1]:
        raise table.error(
            row, f"the split is {quoted(table.cell(row, column))}; write train, val or test."
        )
    parts = np.array(list(PARTS.values()), np.int8)[index]
    rows = np.flatnonzero(parts != UNLISTED)
    earliest = np.full(count, len(table))
    np.minimum.at(earliest, items[rows], rows)
    for row in rows[parts[earliest[items[rows]]] != parts[rows]][:1]:
        other = earliest[items[row]]
        raise table.error(
            row,
            f"{_item(table, row, keys)} is in {quoted(table.cell(row, column))} here, and in "
            f"{quoted(table.cell(other, column))} in {table.unit} {table.places[other]}.",
        )
    return np.append(parts, np.int8(UNLISTED))[earliest]
