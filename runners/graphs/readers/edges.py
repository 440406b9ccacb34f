"""The edges of a graph as a file lists them, and reading them from a table."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.graphs.network import Labels
from runners.graphs.readers.ends import end_columns, number_ends
from runners.graphs.readers.merge import HEAVIEST
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, factorize
from runners.graphs.readers.times import read_times
from runners.wording import examples, quoted

WEIGHT_ADVICE = (
    f"Weights are numbers from 0 to {HEAVIEST:g}; dataset.weight_column=none reads the graph "
    "without them."
)


@dataclass(frozen=True)
class EdgeOptions:
    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    time_column: str | None = None
    time_format: str | None = None
    bipartite: bool | None = None
    format: str | None = None

    @property
    def unweighted(self) -> bool:
        return str(self.weight_column).lower() == "none" and self.weight_column is not None


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """Rows before loops, repeats and directions are merged. The ends index `nodes`."""

    nodes: Nodes
    sources: Array
    targets: Array
    weights: Array | None = None
    times: Array | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class EdgeFile:
    """The edges, and what else their file holds."""

    rows: EdgeRows
    attributes: NodeTable | None = None
    labels: Labels | None = None
    features: csr_array | None = None


def edges_of_table(table: Table, options: EdgeOptions) -> EdgeRows:
    weight, time = value_columns(table, options)
    ends = end_columns(table, options.source_column, options.target_column, [weight, time])
    nodes, sources, targets = number_ends(table, ends, bool(options.bipartite))
    weights, times = edge_values(table, weight, time, options)
    weighted = "" if weight is None else f", weights from {table.title(weight)}"
    columns = f"edges from columns {table.title(ends[0])} and {table.title(ends[1])}{weighted}"
    notes = [
        table.note(f"{columns}{'' if table.has_header else ' (no header)'}."),
        *table.notes,
        *unused_edge_columns(table, [*ends, weight, time], weight),
        *_case_note(table, nodes),
    ]
    return EdgeRows(nodes, sources, targets, weights, times, notes)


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


def value_columns(table: Table, options: EdgeOptions) -> tuple[int | None, int | None]:
    """The columns of the weights and of the times."""
    weight = time = None
    if options.weight_column is None:
        weight = table.find("weight")
    elif not options.unweighted:
        weight = table.column(options.weight_column, "dataset.weight_column")
    if options.time_column is not None:
        time = table.column(options.time_column, "task.time_column")
    return weight, time


def edge_values(
    table: Table, weight: int | None, time: int | None, options: EdgeOptions
) -> tuple[Array | None, Array | None]:
    weights = None if weight is None else _read_weights(table, weight)
    return weights, None if time is None else read_times(table, time, options.time_format)


def unused_edge_columns(table: Table, used: list[int | None], weight: int | None) -> list[str]:
    hint = "; dataset.weight_column takes weights from one" if weight is None else ""
    return table.unused_note(used, f"unused{hint}")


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
