"""Encoded graphs, and the batches cut from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from runners.arrays import Array
from runners.graphs.graph_set import offsets, runs, spans


@dataclass(frozen=True, eq=False)
class Encoded:
    """Graph g has the rows `starts[g]` to `starts[g + 1] − 1`. No graph is padded.

    patches: rows × inputs.
    table: rows × K, the row's first neighbours; −1 is an empty slot.
    copies: how many nodes the row stands for.
    indptr, neighbours: all of the row's neighbours, for the layers that have no table.
    """

    starts: Array
    patches: Array
    table: Array
    copies: Array
    indptr: Array
    neighbours: Array

    def __len__(self) -> int:
        return len(self.starts) - 1

    def merge(self, groups: Array) -> "Encoded":
        """One row for each group. Groups are numbered from 0, graph by graph."""
        _, kept, copies = np.unique(groups, return_index=True, return_counts=True)
        arcs, indptr = spans(self.indptr, kept)
        return Encoded(
            np.append(np.minimum.reduceat(groups, self.starts[:-1]), len(kept)),
            self.patches[kept],
            np.append(groups, -1)[self.table[kept]],
            copies.astype(np.float32),
            indptr,
            groups[self.neighbours[arcs]].astype(np.int32),
        )

    @classmethod
    def join(cls, parts: Sequence["Encoded"]) -> "Encoded":
        shifts = offsets(np.array([len(part.copies) for part in parts]))[:-1].tolist()
        shifted = list(zip(parts, shifts, strict=True))
        return cls(
            offsets(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.patches for part in parts]),
            np.concatenate([_shift(part.table, shift) for part, shift in shifted]),
            np.concatenate([part.copies for part in parts]),
            offsets(np.concatenate([np.diff(part.indptr) for part in parts])),
            np.concatenate([part.neighbours + shift for part, shift in shifted]),
        )

    def take(self, graphs: Array, with_arcs: bool) -> "Encoded":
        """These graphs, in this order. Ego-convolutions do without the arcs."""
        rows, starts = spans(self.starts, graphs)
        shift = np.arange(len(rows)) - rows
        indptr, neighbours = np.zeros(len(rows) + 1, int), self.neighbours[:0]
        if with_arcs:
            arcs, indptr = spans(self.indptr, rows)
            neighbours = self.neighbours[arcs] + np.repeat(shift, np.diff(indptr))
        table = _shift(self.table[rows], shift[:, None])
        return Encoded(starts, self.patches[rows], table, self.copies[rows], indptr, neighbours)

    def pieces(
        self, with_arcs: bool, rows: int = 10_000, arcs: int = 500_000
    ) -> Iterator["Encoded"]:
        """Runs of whole graphs of about this size."""
        for graphs in runs(self.starts, self.indptr, rows, arcs):
            yield self.take(graphs, with_arcs)


def _shift(table: Array, shift: Array | int) -> Array:
    return np.where(table < 0, -1, table + shift)
