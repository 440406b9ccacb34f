"""The ids of a graph's nodes, and matching the rows of a table to them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.names import LABEL_NAMES, is_id_name
from runners.graphs.readers.table import Strings, Table, among, factorize, fold, matches
from runners.graphs.wording import counted, examples, quoted


@dataclass(frozen=True, eq=False)
class Nodes:
    """
    sides: in a two-sided graph, where an id may stand once on each side.
    complete: the file fixes the nodes, as a matrix does, so no table can add to them.
    """

    ids: pa.Array
    sides: Array | None = None
    side_names: tuple[str, str] = ("source", "target")
    complete: bool = False

    @classmethod
    def two_sided(cls, left: pa.Array, right: pa.Array, names: tuple[str, str]) -> "Nodes":
        sides = np.arange(len(left) + len(right)) >= len(left)
        return cls(pa.concat_arrays([left, right]), sides, names)

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, ids: Strings, sides: Array | bool | None = None) -> Array:
        """The node of each id, or -1. In a two-sided graph, each is sought on its side."""
        if self.sides is None:
            return np.array(pc.index_in(ids, value_set=self.ids).fill_null(-1))
        found = []
        for members in (np.flatnonzero(~self.sides), np.flatnonzero(self.sides)):
            found.append(np.append(members, -1)[Nodes(self.ids.take(members)).find(ids)])
        return np.where(np.asarray(sides), found[1], found[0])

    def sorted(self) -> tuple["Nodes", Array]:
        """The nodes in an order that the order of rows cannot change, and each one's new index."""
        keys = {} if self.sides is None else {"side": self.sides}
        if matches(self.ids, r"^\d+$").all():
            keys["digits"] = pc.binary_length(self.ids)
        keys["id"] = self.ids
        order = np.array(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]))
        index = np.empty(len(order), np.int32)
        index[order] = np.arange(len(order))
        sides = None if self.sides is None else self.sides[order]
        return replace(self, ids=self.ids.take(order), sides=sides), index


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A table whose rows are about nodes. `keys` are the columns that say which node."""

    table: Table
    keys: list[int]
    sides: Array | None

    @property
    def ids(self) -> pa.ChunkedArray:
        return self.table.ids(self.keys[0])

    @property
    def others(self) -> list[int]:
        """The columns that can say something about a node: unnamed ones number the rows."""
        return [i for i, name in enumerate(self.table.names) if name and i not in self.keys]

    def rows_to_nodes(self, nodes: Nodes) -> Array:
        return nodes.find(self.ids, self.sides)


def key_by_node(
    table: Table, nodes: Nodes, id_column: int | None = None, exclude: int | None = None
) -> NodeTable:
    column = _id_column(table, nodes, exclude) if id_column is None else id_column
    if nodes.sides is None:
        return NodeTable(table, [column], None)
    side = table.find("side")
    if side is None:
        return NodeTable(table, [column], _sides_of_ids(table, column, nodes))
    names = pc.utf8_lower(table.text(side))
    first, second = (among(names, [name.lower()]) for name in nodes.side_names)
    for row in np.flatnonzero(~first & ~second)[:1]:
        sides = " or ".join(map(quoted, nodes.side_names))
        raise table.error(row, f"the side is {quoted(table.cell(row, side))}, not {sides}.")
    return NodeTable(table, [column, side], second)


def _id_column(table: Table, nodes: Nodes, exclude: int | None) -> int:
    """Of the columns named like an id, else the first, the one that holds most nodes."""
    names = [fold(name) for name in table.names]
    ends = [fold(name) for name in nodes.side_names] if nodes.sides is not None else []
    named = [i for i, name in enumerate(table.names) if is_id_name(name) or names[i] in ends]
    first = [i for i, name in enumerate(names) if name not in ("", *LABEL_NAMES) and i != exclude]
    unnamed = [i for i, name in enumerate(names) if not name][:1]

    def nodes_held(column: int) -> int:
        return int(among(pc.unique(table.text(column)), nodes.ids).sum())

    return max([*named, *first[:1], *unnamed] or [0], key=nodes_held)


def _sides_of_ids(table: Table, column: int, nodes: Nodes) -> Array:
    ids = table.ids(column)
    for side, name in enumerate(nodes.side_names):
        if fold(name).removesuffix("id") == fold(table.names[column]).removesuffix("id"):
            return np.full(len(table), bool(side))
    first, second = nodes.find(ids, False) >= 0, nodes.find(ids, True) >= 0
    unclear = (first & second) | (~first & ~second & first.any() & second.any())
    for row in np.flatnonzero(unclear)[:1]:
        sides = " or ".join(map(quoted, nodes.side_names))
        raise table.error(
            row,
            f"{quoted(table.cell(row, column))} could be on either side of the graph. Name the id "
            f"column {sides} in a header, or add a column 'side' with one of these in each row.",
        )
    return second | (~first & second.any())


def check_overlap(about: NodeTable, nodes: Nodes, may_exceed: bool) -> None:
    """Refuse a table whose ids mostly miss, unless it `may_exceed` a graph that it covers."""
    found = about.rows_to_nodes(nodes)
    missed, hits = pc.unique(about.ids.filter(found < 0)), len(np.unique(found[found >= 0]))
    mostly = len(missed) > hits and not (may_exceed and 2 * hits > len(nodes))
    if mostly or (nodes.complete and len(missed)):
        table = about.table
        theirs, ours = examples(missed[:6].to_pylist()), examples(nodes.ids[:6].to_pylist())
        raise InputError(
            f"{table.path}: {len(missed):,} of the {counted(len(missed) + hits, 'id')} in column "
            f"{table.title(about.keys[0])} are not in the graph, the first in {table.unit} "
            f"{table.places[(found < 0).argmax()]}. They look like {theirs}; "
            f"the graph's look like {ours}. Ids must match "
            "exactly; if they are in another column, set dataset.id_column."
        )


def with_listed_nodes(nodes: Nodes, about: NodeTable) -> tuple[Nodes, list[str]]:
    """Add the nodes that the table lists and no edge names."""
    missed = about.rows_to_nodes(nodes) < 0
    if not missed.any():
        return nodes, []
    sides = np.zeros(len(missed), bool) if about.sides is None else about.sides
    left, right = (factorize(about.ids.filter(missed & (sides == side)))[0] for side in (0, 1))
    added = Nodes.two_sided(left, right, nodes.side_names)
    grown = replace(
        nodes,
        ids=pa.concat_arrays([nodes.ids, added.ids]),
        sides=None if nodes.sides is None else np.append(nodes.sides, np.asarray(added.sides)),
    )
    some = examples(added.ids[:4].to_pylist(), 3)
    return grown, [
        about.table.note(f"kept {counted(len(added), 'node')} that no edge names ({some}).")
    ]
