"""Random walks, made a batch at a time so that memory does not grow with their number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from runners.algos.kernels.draws import alias_table, below, random_bits, resolve
from runners.arrays import Array, random_stream
from runners.graphs.graph import Graph

BATCH_STEPS = 2**15


class Batch(NamedTuple):
    """A walk from each of `starts`. `done` walks come before them."""

    starts: Array
    seed: int
    done: int


class Walks:
    """`rounds` walks of `length` nodes from each node that has an edge, following edge weights."""

    def __init__(self, graph: Graph, rounds: int, length: int, seed: int) -> None:
        adjacency = graph.adjacency
        self.nodes, self.length = graph.nodes, length
        self._rounds, self._seed = rounds, seed
        self._starts = np.flatnonzero(graph.degrees).astype(np.int32)
        self._bounds = adjacency.indptr.astype(np.int32, copy=False).view(np.uint32)
        self._neighbours = adjacency.indices.astype(np.int32, copy=False).view(np.uint32)
        self._table = (
            alias_table(adjacency.data, self._bounds)
            if graph.weighted
            else np.empty((0, 2), np.uint32)
        )

    def __len__(self) -> int:
        return self._rounds * len(self._starts)

    def __iter__(self) -> Iterator[Array]:
        """The same walks every time, one to a row."""
        for batches in self.rounds():
            yield from map(self.generate, batches)

    def rounds(self) -> Iterator[list[Batch]]:
        random = random_stream(self._seed, "walks")
        size = max(1, BATCH_STEPS // self.length)
        for number in range(self._rounds):
            starts = random.permutation(self._starts)
            yield [
                Batch(starts[i : i + size], int(random.integers(2**62)), number * len(starts) + i)
                for i in range(0, len(starts), size)
            ]

    def generate(self, batch: Batch) -> Array:
        walks = np.empty((len(batch.starts), self.length), np.uint32)
        walks[:, 0] = batch.starts
        _extend(walks, self._bounds, self._neighbours, self._table, batch.seed)
        return walks


@njit(cache=True, nogil=True)
def _extend(walks: Array, bounds: Array, neighbours: Array, table: Array, seed: int) -> None:
    """Walks advance in groups, so that the processor waits for many cache misses at once."""
    count, length = walks.shape
    slots = np.empty(128, np.uint64)
    for first in range(0, count, len(slots)):
        group = min(len(slots), count - first)
        for step in range(1, length):
            for member in range(group):
                node = walks[first + member, step - 1]
                bits = random_bits(seed, (first + member) * length + step)
                slot = bounds[node] + below(bits, bounds[node + 1] - bounds[node])
                slots[member] = resolve(table, slot, bits) if len(table) else slot
            for member in range(group):
                walks[first + member, step] = neighbours[slots[member]]


@njit(cache=True, nogil=True)
def count_visits(walks: Array, visits: Array) -> None:
    for walk in range(walks.shape[0]):
        for step in range(walks.shape[1]):
            visits[walks[walk, step]] += 1
