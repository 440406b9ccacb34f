"""A collection's table of nodes: their graphs, ids, labels and attributes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.collections.assemble import Listing
from runners.graphs.collections.columns import GRAPH_NAMES, categories, chosen_column, ids
from runners.graphs.graph_set import Categories
from runners.graphs.readers.names import is_gap
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, TableOptions, Words, listed_words
from runners.graphs.readers.tabular import read_table
from runners.wording import quoted

ID_NAMES = ("node", "node_id", "id", "vertex", "atom_id", "atom_index", "index")
NODE_LABEL_NAMES = ("node_label", "node_type", "element", "atom_type", "atom", "label", "type")


@dataclass(frozen=True)
class NodeColumns:
    """`graph` is what the edge table calls its column of graph ids; the rest are the user's."""

    graph: str
    id: str | None
    label: str | None
    attributes: Words

    @property
    def attribute_names(self) -> list[str]:
        return list(dict.fromkeys(listed_words(self.attributes)))


@dataclass(frozen=True, eq=False)
class NodeRows:
    table: Table
    graphs: pa.ChunkedArray
    ids: pa.ChunkedArray
    labels: Categories | None
    attributes: dict[str, Array]
    notes: list[str]

    def graphs_of(self, node: str) -> list[str]:
        return list(pc.unique(self.graphs.filter(pc.equal(self.ids, node))).to_pylist())

    def distinct(self, keys: Array) -> tuple[Array, Array]:
        """The sorted keys of the nodes, and a row for each. Rows that repeat a node must agree."""
        known, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
        for values in [*self.attributes.values(), *([self.labels.codes] if self.labels else [])]:
            same = np.isclose(values, values[firsts[group]], rtol=0, atol=0, equal_nan=True)
            for row in np.flatnonzero(~same)[:1]:
                raise self.table.error(
                    row,
                    f"node {quoted(self.ids[row].as_py())} of graph "
                    f"{quoted(self.graphs[row].as_py())} has other values in {self.table.unit} "
                    f"{self.table.places[firsts[group[row]]]}. Keep one row for each node.",
                )
        return known, firsts

    def describe(self, listing: Listing, rows: Array) -> Listing:
        """The listing, whose nodes stand in these rows, with their labels and attributes."""
        columns = list(self.attributes.values())
        return replace(
            listing,
            node_labels=self.labels and self.labels.take(rows),
            attributes=np.column_stack(columns)[rows] if columns else None,
            attribute_names=tuple(self.attributes),
        )


def read_node_rows(
    path: Path | None, text: TableOptions, graphs: pa.ChunkedArray, columns: NodeColumns
) -> NodeRows | None:
    if path is None:
        if columns.attribute_names or columns.label or columns.id:
            raise InputError("Node labels and attributes need a table: add dataset.nodes=PATH.")
        return None
    table = read_table(path, text, pc.unique(graphs))
    graph, node = _key_columns(table, columns)
    label = chosen_column(
        table, columns.label, "node_label_column", NODE_LABEL_NAMES, [graph, node]
    )
    names = columns.attribute_names
    chosen = [table.column(name, "dataset.attribute_columns") for name in names]
    attributes = {name: _numbers(table, i) for name, i in zip(names, chosen, strict=True)}
    labelled = "" if label is None else f", labels from {table.title(label)}"
    unused = "dataset.node_label_column and dataset.attribute_columns choose the inputs"
    notes = [
        table.note(f"nodes from columns {table.title(graph)} and {table.title(node)}{labelled}."),
        *table.notes,
        *table.unused_note([graph, node, label, *chosen], unused),
    ]
    labels = categories(table, label)
    return NodeRows(table, ids(table, graph), ids(table, node), labels, attributes, notes)


def _key_columns(table: Table, columns: NodeColumns) -> tuple[int, int]:
    """Without a header, the graph stands in the same column as in the edge table."""
    graph = chosen_column(table, None, "graph_column", (columns.graph, *GRAPH_NAMES))
    if graph is None:
        raise InputError(
            f"{table.path} needs a column that names each node's graph, called "
            f"{quoted(columns.graph)} as in the edge table. {table.choices}"
        )
    node = chosen_column(table, columns.id, "id_column", ID_NAMES, [graph])
    if node is None or node == graph:
        raise InputError(
            f"{table.path}: it is not clear which column holds the nodes' ids. "
            f"Set dataset.id_column. {table.choices}"
        )
    return graph, node


def _numbers(table: Table, column: int) -> Array:
    numbers = read_numbers(table, column)
    for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
        if not is_gap(cell := table.cell(row, column)):
            raise table.error(
                row, f"{quoted(cell)} in column {table.title(column)} is no finite number."
            )
    return numbers
