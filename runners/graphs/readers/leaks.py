"""Find the columns of a features table that would give the labels away."""

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.network import Labels
from runners.graphs.readers.categories import spelling_key
from runners.graphs.readers.table import Table, factorize, fold

_ANSWERS = ("label", "labels", "split")


def leaking_columns(
    table: Table, owners: Array, columns: list[int], labels: Labels | None, label_names: list[str]
) -> list[int]:
    """Columns named like the labels, and copies or codes of them under any name.

    `owners` is the node of each row, and `label_names` the columns that the labels came from.
    """
    names = {*map(fold, label_names), *_ANSWERS}
    leaks = [column for column in columns if fold(table.names[column]) in names]
    if labels is None or labels.multi_label:
        return leaks
    labelled = labels.counts[owners] > 0
    classes = labels.matrix.indices[labels.matrix.indptr[owners[labelled]]]
    for column in sorted(set(columns) - set(leaks)):
        named_alike = any(name in fold(table.names[column]) for name in (*names, "class"))
        if _recodes(table, column, labelled, classes, None if named_alike else labels.names):
            leaks.append(column)
    return leaks


def _recodes(
    table: Table, column: int, labelled: Array, classes: Array, class_names: list[str] | None
) -> bool:
    """Whether a column's values stand one to one for the classes.

    A strong feature can do that by right with two classes, or on a few nodes. There, unless its
    name gives it away, it counts only if its values are the `class_names` themselves.
    """
    cells = table.text(column).filter(labelled)
    count = len(np.unique(classes))
    if count < 2 or len(pc.unique(cells[:1000])) > count:
        return False
    values, codes = factorize(cells)
    pairs = np.unique(codes.astype(np.int64) * (classes.max() + 1) + classes)
    if not len(values) == len(pairs) == count:
        return False
    if class_names is None or (count > 2 and len(classes) >= 100):
        return True
    copied = (class_names[i] for i in pairs % (classes.max() + 1))
    return list(map(spelling_key, values.to_pylist())) == list(map(spelling_key, copied))
