"""Read a table from delimited text or Parquet."""

from pathlib import Path

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.delimited import read_delimited
from runners.graphs.readers.parquet import read_parquet
from runners.graphs.readers.table import Strings, Table, TableOptions

_NOT_TABLES = {
    **dict.fromkeys(["xlsx", "xls", "ods", "numbers"], "Save the sheet as CSV (UTF-8)."),
    **dict.fromkeys(
        ["zip", "tar", "tgz", "7z", "bz2", "xz", "zst"], "Unpack it; gzip alone is read."
    ),
    **dict.fromkeys(
        ["gexf", "net", "dot", "xml", "json"], "Save the graph as GraphML, or its edges as CSV."
    ),
    **dict.fromkeys(
        ["jsonl", "npy", "npz", "mat", "mtx", "pkl", "pickle", "pt", "feather", "adjlist"],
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
    kind = limits.file_kind(path)
    if kind in _NOT_TABLES:
        raise InputError(f"{path}: a .{kind} file is not read here. {_NOT_TABLES[kind]}")
    if kind == "parquet":
        return read_parquet(path, options)
    return read_delimited(path, options, known, label_lists)
