"""DataFrames and arrays in the form that files take, so that the same rules apply to both.

A table's `path` is the name of the argument that it came from, which messages then cite.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from runners.errors import InputError
from runners.graphs.dataset import numbered
from runners.graphs.readers.options import Options
from runners.graphs.readers.parquet import spread_vectors
from runners.graphs.readers.python_ids import PythonIds
from runners.graphs.readers.table import Table


def numeric_matrix(values: Any, name: str) -> sparse.coo_array:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} is a matrix, so it must hold numbers, not {values.dtype}.")
    matrix = sparse.coo_array(values.astype(np.result_type(values.dtype, np.float32)))
    matrix.eliminate_zeros()
    return matrix


def frame_table(
    path: Path,
    frame: pd.DataFrame,
    options: Options,
    unit: str = "row",
    keys: pa.Array | None = None,
    ids: PythonIds | None = None,
) -> Table:
    """With `keys`, they are its first column. Rows count from 0, as in Python."""
    named = [] if keys is None else [("node", pa.chunked_array([keys]))]
    for name, cells in frame.items():
        try:
            column = pa.array(cells, from_pandas=True)
            if pa.types.is_nested(column.type) and isinstance(cells.dropna().iloc[0], tuple):
                column = (ids or PythonIds()).find(cells)
        except (pa.ArrowException, OverflowError):  # objects of mixed or unknown types
            column = pa.array(cells.map(str, "ignore"), pa.string(), from_pandas=True)
        named += spread_vectors(str(name), pa.chunked_array([column]))
    names, columns = [name for name, _ in named], [cells for _, cells in named]
    header = keys is not None or not all(isinstance(name, int) for name in frame)
    names = names if header else list(numbered(len(names), 1))
    options = replace(options, decimal="point")
    return Table(path, names, columns, np.arange(len(frame)), options, None, header, unit)
