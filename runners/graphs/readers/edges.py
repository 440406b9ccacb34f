"""The edges of a graph as a file lists them, and reading them from a table."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.merge import HEAVIEST
from runners.graphs.readers.names import is_date, is_id_name, is_number, named_ends
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.table import Table, factorize, flags
from runners.graphs.readers.times import read_times
from runners.graphs.wording import quoted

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
    bipartite: bool = False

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


def edges_of_table(table: Table, options: EdgeOptions) -> EdgeRows:
    weight, time = value_columns(table, options)
    ends = end_columns(table, options.source_column, options.target_column, [weight, time])
    nodes, sources, targets = _number_ends(table, ends, options.bipartite)
    weights, times = edge_values(table, weight, time, options)
    weighted = "" if weight is None else f", weights from {table.title(weight)}"
    columns = f"edges from columns {table.title(ends[0])} and {table.title(ends[1])}{weighted}"
    notes = [
        table.note(f"{columns}{'' if table.has_header else ' (no header)'}."),
        *table.notes,
        *unused_edge_columns(table, [*ends, weight, time], weight),
    ]
    return EdgeRows(nodes, sources, targets, weights, times, notes)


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


def end_columns(
    table: Table, source: str | None, target: str | None, taken: Collection[int | None] = ()
) -> tuple[int, int]:
    """The columns of the two ends: as the user says, or by their names, or the first two."""
    given = [
        None if name is None else table.column(name, f"dataset.{end}_column")
        for end, name in (("source", source), ("target", target))
    ]
    if given[0] is not None and given[0] == given[1]:
        raise InputError("dataset.source_column and dataset.target_column name the same column.")
    named = named_ends(table.names) if table.has_header else None
    if named and (set(named) & set(taken) or any(_holds_values(table, i) for i in named)):
        named = None
    spare = [i for i, name in enumerate(table.names) if name and i not in (*given, *taken)]
    choices = iter(
        [i for i in named or () if i in spare] + [i for i in spare if i not in (named or ())]
    )
    first, second = (next(choices, None) if column is None else column for column in given)
    if first is None or second is None:
        raise InputError(f"{table.path} needs a column for each end of an edge. {table.choices}")
    if not named and given == [None, None] and len(spare) > 2 and _doubtful(table, spare):
        raise InputError(
            f"{table.path}: it is not clear which columns hold the ends of an edge. Set "
            f"dataset.source_column and dataset.target_column. {table.choices}"
        )
    return first, second


def _sample(table: Table, column: int) -> list[str]:
    return [table.cell(row, column) for row in range(min(len(table), 200))]


def _holds_values(table: Table, column: int) -> bool:
    return len(table.names) > 2 and all(map(is_date, _sample(table, column)))


def _doubtful(table: Table, spare: list[int]) -> bool:
    """Whether the first two columns look like anything but ids: `id,a,b` or `Ann,knows,Bob`."""
    first, second, third = (_sample(table, column) for column in spare[:3])
    if any(_holds_values(table, column) for column in spare[:2]):
        return True
    if is_id_name(table.names[spare[0]]) or table.names[spare[0]].lower().startswith("edge"):
        return len(set(first)) == len(first)
    words = not any(map(is_number, second))
    return words and bool(set(first) & set(third)) and not set(second) & {*first, *third}


def _number_ends(
    table: Table, ends: tuple[int, int], bipartite: bool
) -> tuple[Nodes, Array, Array]:
    first, second = (table.ids(column) for column in ends)
    if bipartite:
        (left, sources), (right, targets) = _number_ids(first), _number_ids(second)
        names = (table.names[ends[0]], table.names[ends[1]])
        nodes = Nodes.two_sided(left, right, names if table.has_header else ("source", "target"))
        targets = targets + len(left)
    else:
        ids, codes = _number_ids(pa.chunked_array(first.chunks + second.chunks))
        nodes, sources, targets = Nodes(ids), codes[: len(table)], codes[len(table) :]
    broken = flags(pc.match_substring(nodes.ids, "\n"))
    if table.unit == "line" and broken.any():
        row = int((broken[sources] | broken[targets]).argmax())
        raise table.error(row, "an id runs on into the next line. Is a quote left open?")
    return nodes, sources, targets


def _number_ids(cells: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """Like `factorize`. Ids that are plain, smallish whole numbers need no hash table."""
    if not pc.all(pc.ascii_is_decimal(cells[:1000])).as_py():
        return factorize(cells)
    numbers, start = np.empty(len(cells), np.int32), 0
    for chunk in cells.chunks:
        lengths = pc.binary_length(chunk).to_numpy()
        if (
            lengths.max(initial=0) > 9
            or not pc.all(pc.ascii_is_decimal(chunk), min_count=0).as_py()
        ):
            return factorize(cells)
        if (flags(pc.starts_with(chunk, "0")) & (lengths > 1)).any():  # 007 is not 7
            return factorize(cells)
        numbers[start : start + len(chunk)] = chunk.cast(pa.int32()).to_numpy()
        start += len(chunk)
    if numbers.max() > 4 * len(numbers):
        return factorize(cells)
    present = np.zeros(numbers.max() + 1, bool)
    present[numbers] = True
    index = np.cumsum(present, dtype=np.int32) - 1
    return pa.array(np.flatnonzero(present)).cast(pa.string()), index[numbers]
