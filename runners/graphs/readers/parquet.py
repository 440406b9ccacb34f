"""A Parquet file, or a folder of them as Spark writes it, as a table."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Table, is_list

_TEXT = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(path: Path, options: Options) -> Table:
    with limits.reading(path, "Parquet"):
        content = _read_within_limits(path)
    if not len(content):
        raise InputError(f"{path} has no rows.")
    named = list(zip(map(str.strip, content.column_names), content.columns, strict=True))
    # pandas puts its index last, or in the metadata alone; a CSV would have it first.
    for index in reversed((content.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(index, str):
            name = "" if index.startswith("__index_level_") else index
            named = [(name, content[index]), *(pair for pair in named if pair[0] != index)]
        elif index["name"] is not None:
            numbers = index["start"] + index["step"] * np.arange(len(content))
            named.insert(0, (str(index["name"]), pa.chunked_array([numbers])))
    names, columns = zip(*(part for pair in named for part in spread_vectors(*pair)), strict=True)
    places = np.arange(1, len(content) + 1, dtype=np.int32)
    return Table(path, list(names), list(columns), places, options, unit="row")


def _read_within_limits(path: Path) -> pa.Table:
    from pyarrow.parquet import ParquetDataset

    if path.is_dir() and ((path / "_delta_log").exists() or not any(path.rglob("*.parquet"))):
        raise InputError(f"{path} is a folder, but not of plain .parquet files. Name a file.")
    source = path if path.is_dir() else pa.py_buffer(limits.read_bytes(path, limits.MAX_BYTES))
    data = ParquetDataset(source)
    parts = [part.metadata for part in data.fragments]
    if any(part.schema.names != parts[0].schema.names for part in parts):
        raise InputError(f"{path} holds tables with different columns; name one of its files.")
    groups = [part.row_group(i) for part in parts for i in range(part.num_row_groups)]
    cells = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
    limits.check_limit(path, sum(part.num_rows for part in parts), limits.MAX_ROWS, "rows")
    limits.check_limit(path, len(data.schema), limits.MAX_COLUMNS, "columns")
    limits.check_limit(path, cells, limits.MAX_CELLS, "cells")
    packed = sum(file.stat().st_size for file in [path, *path.rglob("*")])
    limits.check_unpacked(path, max(cells, sum(group.total_byte_size for group in groups)), packed)
    # Repeated text is stored once, so its full size shows only after it is read in that form.
    texts = [field.name for field in data.schema if field.type in _TEXT]
    content = ParquetDataset(source, read_dictionary=texts).read(use_threads=False)
    chunks = (chunk for cells in content.columns for chunk in cells.chunks)
    coded = (c for c in chunks if pa.types.is_dictionary(c.type) and c.type.value_type in _TEXT)
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in coded)
    limits.check_unpacked(path, sum(pc.sum(size).as_py() or 0 for size in sizes), packed)
    return content


def spread_vectors(name: str, cells: pa.ChunkedArray) -> list[tuple[str, pa.ChunkedArray]]:
    """A column of float vectors becomes a column for each of their dimensions."""
    if is_list(cells) and pa.types.is_floating(cells.type.value_type):
        lengths = pc.unique(pc.list_value_length(cells)).drop_null().to_pylist()
        if len(lengths) == 1 and lengths[0]:
            return [(f"{name}[{i}]", pc.list_element(cells, i)) for i in range(lengths[0])]
    return [(name, cells)]
