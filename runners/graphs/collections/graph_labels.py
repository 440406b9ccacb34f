"""The classes of graphs, from a table of their own or from a column of the edge table."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.collections.columns import GRAPH_NAMES, chosen_column, ids, tidy
from runners.graphs.graph_set import Categories
from runners.graphs.readers.categories import gap_mask, spellings
from runners.graphs.readers.names import LABEL_NAMES
from runners.graphs.readers.table import Table, factorize, positions
from runners.wording import counted, examples, quoted

CLASS_NAMES = ("graph_label", *LABEL_NAMES, "y")


def classes_of_table(
    table: Table, graph_ids: pa.Array, graph_name: str, given: str | None
) -> tuple[Categories | None, list[str]]:
    """`graph_name` is what the edge table calls its column of graph ids."""
    named = [i for i, name in enumerate(table.names) if name]
    label = chosen_column(table, given, "label_column", CLASS_NAMES)
    usual = (*([graph_name] if table.has_header else []), *GRAPH_NAMES, "id", "name")
    graph = chosen_column(table, None, "graph_column", usual, [label])
    if graph is None:  # an unnamed first column holds the ids only if no other can
        graph = next((i for i in named if i != label), 0) if len(named) > 1 else 0
    if label is None and len(others := [i for i in named if i != graph]) == 1:
        label = others[0]
    if label is None or label == graph:
        raise InputError(
            f"{table.path} needs a column of graph ids and one of labels, and it is not clear "
            f"which holds the labels. Set dataset.label_column. {table.choices}"
        )
    owners = positions(ids(table, graph), graph_ids)
    notes = _unknown_graphs(table, graph, owners, graph_ids)
    classes, said = _classes(table.keep(owners >= 0), label, owners[owners >= 0], graph_ids)
    return classes, [*table.notes, *said, *notes, *table.unused_note([graph, label])]


def classes_of_edges(
    table: Table, graph: int, graph_ids: pa.Array, given: str | None, used: Collection[int | None]
) -> tuple[Categories | None, list[str]]:
    """Every edge of a graph repeats its class."""
    label = chosen_column(table, given, "label_column", CLASS_NAMES, used)
    unused = table.unused_note([*used, label])
    if label is None:
        return None, unused
    classes, notes = _classes(table, label, positions(ids(table, graph), graph_ids), graph_ids)
    return classes, notes + unused


def _unknown_graphs(table: Table, graph: int, owners: Array, graph_ids: pa.Array) -> list[str]:
    unknown = factorize(ids(table, graph).filter(owners < 0))[0].to_pylist()
    found = len(np.unique(owners[owners >= 0]))
    if len(unknown) > found and 2 * found <= len(graph_ids):
        raise InputError(
            f"{table.path}: {len(unknown):,} of the ids in column {table.title(graph)} name no "
            f"graph. They look like {examples(unknown)}; the graphs' look like "
            f"{examples(graph_ids[:6].to_pylist())}. Ids must match exactly."
        )
    note = (
        f"set aside {counted(len(unknown), 'graph')} without an edge ({examples(unknown, 3)}); "
        "dataset.nodes can list such a graph's nodes."
    )
    return [table.note(note)] if unknown else []


def _classes(
    table: Table, column: int, owners: Array, graph_ids: pa.Array
) -> tuple[Categories | None, list[str]]:
    distinct, cells = factorize(tidy(table.text(column)))
    written = distinct.to_pylist()
    gaps = gap_mask(written, None)
    spelled = spellings([text for text, gap in zip(written, gaps, strict=True) if not gap])
    by_row = Categories.of(np.array([spelled.get(text, "") for text in written], object)).take(
        cells
    )
    codes = np.full(len(graph_ids), -1, np.int32)
    np.maximum.at(codes, owners, by_row.codes)
    for row in np.flatnonzero((by_row.codes >= 0) & (by_row.codes != codes[owners]))[:1]:
        raise table.error(
            row,
            f"graph {quoted(graph_ids[owners[row]].as_py())} has the label "
            f"{quoted(table.cell(row, column))} here and "
            f"{quoted(by_row.names[codes[owners[row]]])} in another row, but a graph has one "
            f"class. If column {table.title(column)} labels edges, set dataset.edge_label_column.",
        )
    notes = [f"classes from column {table.title(column)}."]
    if words := [text for text in written if text and text not in spelled]:
        notes.append(f"read {examples(words)} as no label.")
    classes = Categories(codes, by_row.names) if by_row.names else None
    return classes, [table.note(note) for note in notes]
