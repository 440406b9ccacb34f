"""A Parquet file, or a folder of them as Spark writes it, as a table."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Table, is_list


def read_parquet(path: Path, options: Options) -> Table:
    with limits.reading(path, "Parquet"):
        content = _with_pandas_index(_read_within_limits(path))
    if not len(content):
        raise InputError(f"{path} has no rows.")
    named = zip(content.column_names, content.columns, strict=True)
    names, columns = zip(
        *(part for name, cells in named for part in _spread(name.strip(), cells)), strict=True
    )
    places = np.arange(1, len(content) + 1, dtype=np.int32)
    return Table(path, list(names), list(columns), places, options, unit="row")


def _read_within_limits(path: Path) -> pa.Table:
    from pyarrow.parquet import ParquetDataset

    if path.is_dir() and not any(path.rglob("*.parquet")):
        raise InputError(f"{path} is a folder without .parquet files; name a file in it.")
    if (path / "_delta_log").exists():
        raise InputError(f"{path} is a Delta table, whose files hold deleted rows too. Export it.")
    source = path if path.is_dir() else pa.py_buffer(limits.read_bytes(path, limits.MAX_BYTES))
    data = ParquetDataset(source)
    parts = [part.metadata for part in data.fragments]
    limits.check_limit(path, sum(part.num_rows for part in parts), limits.MAX_ROWS, "rows")
    limits.check_limit(path, len(data.schema), limits.MAX_COLUMNS, "columns")
    if any(part.schema.names != parts[0].schema.names for part in parts):
        raise InputError(f"{path} holds tables with different columns; name one of its files.")
    groups = [part.row_group(i) for part in parts for i in range(part.num_row_groups)]
    cells = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
    limits.check_limit(path, cells, limits.MAX_CELLS, "cells")
    packed = sum(file.stat().st_size for file in [path, *path.rglob("*")])
    limits.check_unpacked(path, max(cells, sum(group.total_byte_size for group in groups)), packed)
    # Repeated text is stored once, so its full size shows only after it is read in that form.
    texts = [field.name for field in data.schema if _is_text(field.type)]
    content = ParquetDataset(source, read_dictionary=texts).read(use_threads=False)
    coded = (c for cells in content.columns for c in cells.chunks if pa.types.is_dictionary(c.type))
    limits.check_unpacked(path, sum(map(_text_bytes, coded)), packed)
    return content


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _text_bytes(coded: pa.DictionaryArray) -> int:
    if not _is_text(coded.dictionary.type):
        return 0
    return pc.sum(pc.binary_length(coded.dictionary).take(coded.indices)).as_py() or 0


def _spread(name: str, cells: pa.ChunkedArray) -> list[tuple[str, pa.ChunkedArray]]:
    """A column of vectors becomes a column for each of their dimensions."""
    if is_list(cells) and pa.types.is_floating(cells.type.value_type):
        lengths = pc.unique(pc.list_value_length(cells)).drop_null().to_pylist()
        if len(lengths) == 1 and lengths[0]:
            return [(f"{name}[{i}]", pc.list_element(cells, i)) for i in range(lengths[0])]
    return [(name, cells)]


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
