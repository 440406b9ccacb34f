"""`dataset=graphs`: a collection from an edge table with a graph-id column."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.collection import GraphCollection
from runners.graphs.collections.assemble import Listing, assemble
from runners.graphs.collections.columns import GRAPH_NAMES, categories, chosen_column, ids
from runners.graphs.collections.graph_labels import classes_of_edges, classes_of_table
from runners.graphs.collections.node_rows import NodeColumns, NodeRows, read_node_rows
from runners.graphs.graph_set import Categories
from runners.graphs.readers.ends import end_columns
from runners.graphs.readers.limits import file_stem
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import Strings, Table, TableOptions, Words, factorize, positions
from runners.graphs.readers.tabular import read_table
from runners.wording import quoted

EDGE_LABEL_NAMES = ("edge_label", "edge_type", "bond", "bond_type", "relation", "type")
MOST_BY_CHANCE = 10  # in so few graphs, true labels can follow the classes by coincidence


def load_tables(
    edges: str | Path | None = None,
    labels: str | Path | None = None,
    nodes: str | Path | None = None,
    *,
    name: str | None = None,
    graph_column: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    edge_label_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    node_label_column: str | None = None,
    attribute_columns: Words = None,
    header: bool | None = None,
    separator: str | None = None,
    hashtags: bool | None = None,
    decimal: str | None = None,
) -> GraphCollection:
    """Read the tables as docs/ego-cnn.md describes; the keywords are the keys of `dataset`."""
    if not edges:
        raise InputError("dataset=graphs needs a table of edges: add dataset.edges=PATH.")
    paths = {"edges": edges, "labels": labels, "nodes": nodes}
    files = {role: Path(path).expanduser() for role, path in paths.items() if path}
    typed = (graph_column, source_column, target_column, label_column, id_column, node_label_column)
    text = TableOptions(header, separator, hashtags, decimal, (*typed, edge_label_column))
    table = read_table(files["edges"], text)
    graph = _graph_column(table, graph_column)
    kind = chosen_column(table, edge_label_column, "edge_label_column", EDGE_LABEL_NAMES, [graph])
    ends = end_columns(table, source_column, target_column, [graph, kind])
    columns = NodeColumns(table.names[graph], id_column, node_label_column, attribute_columns)
    listed = read_node_rows(files.get("nodes"), text, ids(table, graph), columns)
    listing, graph_ids, node_ids = _list(table, graph, ends, listed)
    listing = replace(listing, edge_labels=categories(table, kind))

    used, notes = [graph, kind, *ends], [] if listed is None else listed.notes
    if "labels" in files:
        about = read_table(files["labels"], text, graph_ids)
        classes, said = classes_of_table(about, graph_ids, table.names[graph], label_column)
        said = [*table.unused_note(used), *said]
    else:
        classes, said = classes_of_edges(table, graph, graph_ids, label_column, used)
    listing, leaks = _without_copies_of(classes, listing)
    assembled = assemble(listing)
    read = ", ".join(map(table.title, ends))
    labelled = "" if kind is None else f", labels from {table.title(kind)}"
    return GraphCollection(
        name or file_stem(files["edges"]),
        assembled.graphs,
        graph_ids.to_numpy(zero_copy_only=False),
        node_ids[assembled.order],
        classes,
        files=files,
        notes=[
            table.note(f"graphs from column {table.title(graph)}, edges from {read}{labelled}."),
            *table.notes,
            *assembled.notes,
            *notes,
            *said,
            *leaks,
        ],
    )


def _graph_column(table: Table, given: str | None) -> int:
    column = chosen_column(table, given, "graph_column", GRAPH_NAMES)
    if column is None:
        raise InputError(
            f"{table.path}: it is not clear which column names each edge's graph. "
            f"Set dataset.graph_column. {table.choices}"
        )
    return column


def _list(
    table: Table, graph: int, ends: tuple[int, int], listed: NodeRows | None
) -> tuple[Listing, pa.Array, Array]:
    """With the ids of the graphs and of the nodes. A node's id counts within its graph."""
    graphs, sides = ids(table, graph), [ids(table, column) for column in ends]
    graph_ids = _sorted_ids([graphs, *([listed.graphs] if listed else [])])
    node_ids = _sorted_ids([*sides, *([listed.ids] if listed else [])])

    def keys(of_graphs: Strings, of_nodes: Strings) -> Array:
        owners = positions(of_graphs, graph_ids).astype(np.int64)
        return owners * len(node_ids) + positions(of_nodes, node_ids)

    wanted = np.stack([keys(graphs, side) for side in sides])
    if listed is None:
        known, rows = np.unique(wanted), None
    else:
        known, rows = listed.distinct(keys(listed.graphs, listed.ids))
    places = np.searchsorted(known[:-1], wanted)
    if listed is not None and (missing := known[places] != wanted).any():
        row, side = np.argwhere(missing.T)[0]
        raise _unlisted(table, row, graph, ends[side], listed)
    owners, names = np.divmod(known, len(node_ids))
    listing = Listing(owners, *places.astype(np.int32))
    if listed is not None and rows is not None:
        listing = listed.describe(listing, rows)
    return listing, graph_ids, node_ids.to_numpy(zero_copy_only=False)[names]


def _sorted_ids(columns: list[pa.ChunkedArray]) -> pa.Array:
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    return Nodes(factorize(cells)[0]).sorted()[0].ids


def _unlisted(table: Table, row: int, graph: int, end: int, listed: NodeRows) -> InputError:
    node, homes = table.cell(row, end), listed.graphs_of(table.cell(row, end))
    problem = f"{listed.table.path.name} lists no node {quoted(node)} in graph "
    problem += quoted(table.cell(row, graph))
    if len(homes) == 1:
        problem += f". It is in graph {quoted(homes[0])}, and an edge cannot join two graphs"
    return table.error(row, problem + ".")


def _without_copies_of(classes: Categories | None, listing: Listing) -> tuple[Listing, list[str]]:
    """A join can repeat each graph's class on its nodes or edges, where it would be a leak."""
    notes: list[str] = []
    if classes is None or np.count_nonzero(classes.codes >= 0) <= MOST_BY_CHANCE:
        return listing, notes
    of_nodes = classes.codes[listing.owners]
    if _copies(listing.node_labels, of_nodes):
        listing = replace(listing, node_labels=None)
        notes.append("Set aside the node labels: they only repeat each graph's class.")
    if _copies(listing.edge_labels, of_nodes[listing.sources]):
        listing = replace(listing, edge_labels=None)
        notes.append("Set aside the edge labels: they only repeat each graph's class.")
    return listing, notes


def _copies(labels: Categories | None, classes: Array) -> bool:
    if labels is None:
        return False
    own, classes = labels.codes[classes >= 0], classes[classes >= 0]
    pairs = np.unique(classes.astype(np.int64) * (len(labels.names) + 1) + own)
    return 1 < len(pairs) == len(np.unique(own)) == len(np.unique(classes))
