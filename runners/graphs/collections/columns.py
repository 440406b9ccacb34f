"""Find and read the columns of a collection's tables."""

from collections.abc import Collection, Sequence

import numpy as np

from runners.graphs.graph_set import Categories
from runners.graphs.readers.table import Table, factorize

GRAPH_NAMES = ("graph", "graph_id", "molecule", "molecule_id", "mol", "mol_id")


def chosen_column(
    table: Table,
    given: str | None,
    key: str,
    usual: Sequence[str],
    taken: Collection[int | None] = (),
) -> int | None:
    """The column that `dataset.KEY` names, or else one with a usual name. `none` is no column."""
    if given is None:
        found = (table.find(name) for name in usual)
        return next((i for i in found if i is not None and i not in taken), None)
    return None if str(given).lower() == "none" else table.column(given, f"dataset.{key}")


def categories(table: Table, column: int | None) -> Categories | None:
    """Cells count exactly as they are written: `Co` is not `CO`, and `Na` is no gap."""
    if column is None:
        return None
    distinct, codes = factorize(table.text(column))
    found = Categories.of(np.array(distinct.to_pylist(), object)).take(codes)
    return found if found.names else None
