"""Read a table from delimited text or Parquet."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.delimited import read_delimited
from runners.graphs.readers.table import Strings, Table, TableOptions

_NOT_TABLES = {
    **dict.fromkeys(["xlsx", "xls", "ods", "numbers"], "Save the sheet as CSV (UTF-8)."),
    **dict.fromkeys(
        ["zip", "tar", "tgz", "7z", "bz2", "xz", "zst"], "Unpack it; gzip alone is read."
    ),
    **dict.fromkeys(
        ["gexf", "net", "dot", "xml"], "Save the graph as GraphML, or its edges as CSV."
    ),
    **dict.fromkeys(
        ["json", "jsonl", "npy", "npz", "mat", "mtx", "pkl", "pickle", "pt", "feather", "adjlist"],
        "Save it as a CSV or Parquet table with a column of ids.",
    ),
}


def read_table(
    path: Path,
    options: TableOptions | None = None,
    known: Strings | None = None,
    label_lists: bool = False,
) -> Table:
    """A table of edges or, given the `known` ids, a table that says something about them.

    With `label_lists`, a line may hold an id and any number of class numbers.
    """
    options = options or TableOptions()
    limits.check_file(path)
    kind = limits.file_kind(path)
    if kind in _NOT_TABLES:
        raise InputError(f"{path}: a .{kind} file is not read here. {_NOT_TABLES[kind]}")
    with limits.opened(path) as (_, file):
        parquet = file.read(4) == b"PAR1" and kind not in ("csv", "tsv", "txt")
    if parquet or kind == "parquet":
        return _read_parquet(path, options)
    return read_delimited(path, options, known, label_lists)


def _read_parquet(path: Path, options: TableOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    with limits.reading(path, "Parquet"), path.open("rb") as file:
        parquet = ParquetFile(file)
        about = parquet.metadata
        limits.check_limit(path, about.num_rows, limits.MOST_ROWS, "rows")
        limits.check_limit(path, about.num_columns, limits.MOST_COLUMNS, "columns")
        limits.check_limit(path, about.num_rows * about.num_columns, limits.MOST_CELLS, "cells")
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked(path, max(sum(g.total_byte_size for g in groups), about.num_rows))
        content = _with_pandas_index(parquet.read(use_threads=False))
    if not len(content):
        raise InputError(f"{path} has no rows.")
    names = [name.strip() for name in content.column_names]
    places = np.arange(1, len(content) + 1, dtype=np.int32)
    return Table(path, names, content.columns, places, unit="row", decimal=options.decimal)


def _with_pandas_index(content: pa.Table) -> pa.Table:
    """pandas puts its index last, or in the metadata alone; a CSV would have it first."""
    for index in reversed((content.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str):
            name = "" if index.startswith("__index_level_") else index
            content = content.drop_columns(index).add_column(0, name, content[index])
        elif index["name"] is not None:
            numbers = pa.array(range(index["start"], index["stop"], index["step"])[: len(content)])
            content = content.add_column(0, str(index["name"]), numbers)
    return content
