"""LightGBM's predictions for small trees, bit for bit, and many times as fast.

LightGBM leads each row down each tree, and mispredicts a branch at most splits. Here every split
is decided for many rows at once, from the leaves up, which needs no branch.
"""

import numba
import numpy as np

from runners.algos.trees import BoostedTrees
from runners.arrays import Array

MAX_LEAVES = 64  # the cost grows with a tree's size, and LightGBM's only with its depth
ROWS = 128  # at a time, so that all their columns stay in the cache


class ColumnTrees:
    """`trees` that were fitted on these `columns` of a table."""

    def __init__(self, trees: BoostedTrees, columns: Array) -> None:
        self._trees, self._columns = trees, columns
        text = trees.text.tobytes().decode().partition("end of trees")[0]
        splits, numbers, sizes = [], [], [0]
        for tree in text.split("\nTree=")[1:]:
            lines = (line.partition("=") for line in tree.splitlines())
            fields = {name: values.split() for name, _, values in lines}
            # A tree that is one leaf becomes a split with that leaf on both sides.
            inputs = columns[np.array(fields["split_feature"] or ["0"], int)]
            children = np.array(
                [fields[f"{side}_child"] or ["-1"] for side in ("left", "right")], int
            )
            leaves = np.array(fields["leaf_value"], float)[(~children).clip(0)] * (children < 0)
            splits.append(np.column_stack([inputs, *children.clip(0)]))
            numbers.append(
                np.column_stack([np.array(fields["threshold"] or ["0"], float), *leaves])
            )
            sizes.append(len(inputs))
        self._parts = np.cumsum(sizes), np.vstack(splits), np.vstack(numbers)
        self._small = max(sizes) < MAX_LEAVES

    def logits(self, table: Array) -> Array:
        if not self._small or np.isnan(table).any():
            return self._trees.logits(table[:, self._columns])
        return _sums(*self._parts, np.ascontiguousarray(table.T))


@numba.njit(cache=True, nogil=True)
def _sums(bounds: Array, splits: Array, numbers: Array, columns: Array) -> Array:
    """A child adds its split's outcome to its leaf's value, and one of the two is 0."""
    sums = np.zeros(columns.shape[1])
    inputs, outcomes = np.zeros((len(columns), ROWS)), np.zeros((MAX_LEAVES + 1, ROWS))
    for start in range(0, len(sums), ROWS):
        size = min(ROWS, len(sums) - start)
        for column in range(len(columns)):
            for row in range(size):
                inputs[column, row] = columns[column, np.uint64(start + row)]
        for tree in range(len(bounds) - 1):
            # Children come after their parents. The root is no child, so row 0 can hold the zeros.
            for split in range(bounds[tree + 1] - 1, bounds[tree] - 1, -1):
                column, left, right = splits[split, 0], splits[split, 1], splits[split, 2]
                limit, left_leaf, right_leaf = (
                    numbers[split, 0],
                    numbers[split, 1],
                    numbers[split, 2],
                )
                own = np.uint64(split - bounds[tree] or MAX_LEAVES)
                x, i, j = np.uint64(column), np.uint64(left), np.uint64(right)
                for row in range(ROWS):
                    low, high = outcomes[i, row] + left_leaf, outcomes[j, row] + right_leaf
                    outcomes[own, row] = low if inputs[x, row] <= limit else high
            for row in range(size):
                sums[np.uint64(start + row)] += outcomes[MAX_LEAVES, row]
    return sums
