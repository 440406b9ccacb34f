"""Find the columns of a features table that would give the labels away."""

import re

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.graphs.network import Labels
from runners.graphs.readers.names import BETWEEN_ITEMS, is_gap, is_number, spelling_key
from runners.graphs.readers.table import Table, factorize, fold


def leaking_columns(
    table: Table, owners: Array, columns: list[int], labels: Labels | None, label_names: list[str]
) -> list[int]:
    """Columns named like the labels or the split, and copies or codes of the labels.

    `owners` is the node of each row, and `label_names` the columns that the labels came from.
    """
    names = _leaking_names(labels, label_names)
    if labels is None:
        return [column for column in columns if fold(table.names[column]) in names]
    labelled = labels.counts[owners] > 0
    truth = labels.matrix[owners[labelled]]
    index = {spelling_key(name): i for i, name in enumerate(labels.names)}
    hints = names | {fold(name) for name in labels.names if not is_number(name) and len(name) > 1}

    def leaks(column: int) -> bool:
        name, cells = fold(table.names[column]), table.text(column).filter(labelled)
        if name in names:
            return True
        if len(pc.unique(cells[:1000])) > len(index) + 5 and not labels.multi_label:
            return False
        distinct, codes = factorize(cells)
        values = distinct.to_pylist()
        filled = np.array([not is_gap(value) for value in values], bool)[codes]
        kinds = int(np.count_nonzero(np.bincount(codes[filled])))
        if kinds < 2:
            return False
        if _copies(values, codes, filled, truth, index):
            return True
        # A good feature may match the classes by right, if they are two or the nodes are few.
        suspect = any(hint in name for hint in hints)
        telling = suspect or (kinds > 2 and int(filled.sum()) >= 100)
        return telling and kinds <= len(index) and _encodes(codes[filled], truth[filled], suspect)

    return list(filter(leaks, columns))


def _leaking_names(labels: Labels | None, label_names: list[str]) -> set[str]:
    names = {*map(fold, label_names), "label", "labels", "split"}
    return names | {"class", "classes"} if labels else names


def leaking_items(items: list[str], labels: Labels | None, label_names: list[str]) -> set[str]:
    """The items of a list column that are named like the labels, the split or a class."""
    classes = {fold(name) for name in (labels.names if labels else ()) if not is_number(name)}
    names = _leaking_names(labels, label_names) | classes
    return {item for item in items if fold(item) in names}


def _copies(
    values: list[str], codes: Array, filled: Array, truth: csr_array, index: dict[str, int]
) -> bool:
    """Whether cells name their node's class. Numbers may agree by chance, so all of them must."""
    firsts = (re.split(f"[;|,{BETWEEN_ITEMS}]", value)[0].strip("[]{}'\" ") for value in values)
    pairs = zip(map(spelling_key, values), map(spelling_key, firsts), strict=True)
    named = np.array([index.get(whole, index.get(first, -1)) for whole, first in pairs])[codes]
    hits = truth.indices == np.repeat(named, np.diff(truth.indptr))
    return bool(hits.sum() >= filled.sum() * (1 if all(map(is_number, index)) else 0.9))


def _encodes(codes: Array, truth: csr_array, suspect: bool) -> bool:
    """Whether the values are codes of the classes or, under a name like `is_sport`, flag one."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    rows = np.arange(len(codes))
    shared = (csr_array((np.ones(len(rows)), (codes, rows))) @ truth).tocoo()
    exact = (shared.data == sizes[shared.row]) & (shared.data == truth.sum(axis=0)[shared.col])
    return bool(exact.any()) if suspect else len(np.unique(shared.row[exact])) == len(sizes)
