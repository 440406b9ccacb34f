"""Find and read the columns of a collection's tables."""

from collections.abc import Collection, Sequence
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.graphs.graph_set import Categories
from runners.graphs.readers.table import Table, factorize, matches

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


def tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """In one Unicode form, and without the `.0` that pandas gives a column of whole numbers."""
    distinct, codes = factorize(cells)
    if matches(distinct, r"^(-?\d+\.0)?$").all():
        distinct = pc.replace_substring(distinct, ".0", "")
    if not pc.all(pc.string_is_ascii(distinct)).as_py():
        distinct = pa.array([normalize("NFC", text) for text in distinct.to_pylist()], pa.string())
    return pa.chunked_array([distinct.take(codes)])


def ids(table: Table, column: int) -> pa.ChunkedArray:
    return tidy(table.ids(column))


def categories(table: Table, column: int | None) -> Categories | None:
    """Case counts: `Co` is not `CO`, and `Na` is no gap."""
    if column is None:
        return None
    distinct, codes = factorize(tidy(table.text(column)))
    found = Categories.of(np.array(distinct.to_pylist(), object)).take(codes)
    return found if found.names else None
