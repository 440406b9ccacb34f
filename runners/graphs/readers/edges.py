"""The edges of a graph as a file lists them, and reading them from a table."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.ends import end_columns
from runners.graphs.readers.merge import HEAVIEST
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbering import number_ends, without_missing_ends
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, factorize
from runners.graphs.readers.times import read_times
from runners.wording import examples, quoted

WEIGHT_ADVICE = (
    f"Weights are numbers from 0 to {HEAVIEST:g}; dataset.weight_column=none reads the graph "
    "without them."
)


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """Rows before loops, repeats and directions are merged. The ends index `nodes`.

    attributes: what the same file says about the nodes.
    """

    nodes: Nodes
    sources: Array
    targets: Array
    weights: Array | None = None
    times: Array | None = None
    notes: list[str] = field(default_factory=list)
    attributes: NodeTable | None = None


def edges_of_table(table: Table, bipartite: bool | None) -> EdgeRows:
    options = table.options
    weight, time = value_columns(table)
    ends = end_columns(table, options.source_column, options.target_column, [weight, time])
    table = without_missing_ends(table, ends)
    nodes, sources, targets = number_ends(table, ends, bipartite)
    weighted = "" if weight is None else f", weights from {table.title(weight)}"
    columns = f"edges from columns {table.title(ends[0])} and {table.title(ends[1])}{weighted}"
    notes = [table.note(f"{columns}{'' if table.has_header else ' (no header)'}."), *table.notes]
    rows = EdgeRows(nodes, sources, targets, notes=notes + _case_note(table, nodes))
    return with_values(rows, table, ends)


def _case_note(table: Table, nodes: Nodes) -> list[str]:
    """Ids are opaque, but `Ann` beside `ann` may be a slip that the user wants to hear of."""
    if pc.utf8_lower(nodes.ids).equals(nodes.ids):
        return []
    ids = pc.unique(nodes.ids)
    _, codes = factorize(pc.utf8_lower(ids))
    shared = np.flatnonzero(np.bincount(codes) > 1)
    if not len(shared):
        return []
    some = examples(ids.filter(codes == shared[0]).to_pylist())
    return [table.note(f"ids that differ in letter case alone ({some}) are different nodes.")]


def value_columns(table: Table) -> tuple[int | None, int | None]:
    """The columns of the weights and of the times."""
    options, weight, time = table.options, None, None
    if options.weight_column is None:
        weight = table.find("weight")
    elif not options.unweighted:
        weight = table.column(options.weight_column, "dataset.weight_column")
    if options.time_column is not None:
        time = table.column(options.time_column, "task.time_column")
    return weight, time


def with_values(rows: EdgeRows, table: Table, used: Collection[int | None]) -> EdgeRows:
    """Add the weights and times, and a note on the columns beside these and the `used` ones."""
    weight, time = value_columns(table)
    hint = "; dataset.weight_column takes weights from one" if weight is None else ""
    return replace(
        rows,
        weights=None if weight is None else _read_weights(table, weight),
        times=None if time is None else read_times(table, time),
        notes=rows.notes + table.unused_note([*used, weight, time], f"unused{hint}"),
    )


def bad_weights(weights: Array) -> Array:
    return np.flatnonzero(~((weights >= 0) & (weights <= HEAVIEST)))


def _read_weights(table: Table, column: int) -> Array:
    weights = read_numbers(table, column)
    for row in bad_weights(weights)[:1]:
        cell = table.cell(row, column)
        problem = "is negative" if weights[row] < 0 else "is not usable"
        problem = f"{quoted(cell)} {problem}" if cell else "is missing"
        raise table.error(row, f"the weight {problem}. {WEIGHT_ADVICE}")
    return weights
