"""A model's predictions, and their files, under the user's own ids."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from runners.arrays import Array
from runners.errors import InputError, unknown
from runners.files import replacing
from runners.graphs.dataset import NodeDataset
from runners.parallel import slices, streamed
from runners.spreadsheet import escape

SUFFIXES = {"csv": "csv", "parquet": "parquet", "word2vec": "word2vec.txt", "npz": "npz"}
CSV_CELLS, PARQUET_CELLS = 2**18, 2**23  # that are converted at a time

Columns = dict[str, Array]


@dataclass(frozen=True)
class Predictions:
    """
    ids: the columns that name the rows of the `vectors`.
    vectors, tables: by the stems of their files' names.
    outputs: the numbers behind the predictions, by which two models can be compared.
    draw: writes a picture into a folder, and returns notes.
    """

    ids: Columns
    vectors: dict[str, Array]
    tables: dict[str, Columns]
    notes: list[str]
    outputs: Array
    draw: Callable[[Path], list[str]] = lambda folder: []

    def write(self, folder: Path, formats: Sequence[str] = ("csv",)) -> list[str]:
        """Returns the notes for the user."""
        for stem, vectors in self.vectors.items():
            if vectors.size:
                write_embeddings(folder, self.ids, vectors, formats, stem)
        for stem, columns in self.tables.items():
            write_table(folder / f"{stem}.csv", columns)
        return self.notes + self.draw(folder)


def node_columns(dataset: NodeDataset, nodes: Array | slice = slice(None)) -> Columns:
    """The columns that identify nodes: the id, and in a two-sided graph its side."""
    columns = {"node": dataset.node_ids[nodes]}
    if dataset.graph.sides is not None:
        sides = dataset.graph.sides[nodes].astype(int)
        columns["side"] = np.array(dataset.side_names, object)[sides]
    return columns


def check_formats(formats: Sequence[str], ids: Columns) -> None:
    """Refuse what could not be written, so that a study can do so before its first trial."""
    for name in formats:
        if name not in SUFFIXES:
            raise unknown("export format", name, SUFFIXES)
    if "word2vec" in formats:
        spaced = next((word for word in _words(ids) if re.search(r"\s", word)), None)
        if spaced is not None:
            raise InputError(
                f"The word2vec format ends an id at a space, so it cannot hold {spaced!r}. "
                "Export csv or npz instead."
            )


def vector_columns(vectors: Array) -> Columns:
    return {f"dim{i}": column for i, column in enumerate(vectors.astype(np.float32, copy=False).T)}


def write_embeddings(
    folder: Path,
    ids: Columns,
    vectors: Array,
    formats: Sequence[str],
    stem: str = "embeddings",
) -> None:
    check_formats(formats, ids)
    vectors = vectors.astype(np.float32, copy=False)
    for name in formats:
        path = folder / f"{stem}.{SUFFIXES[name]}"
        with replacing(path) as stream:
            if name == "npz":
                exact = {column: values.astype(str) for column, values in ids.items()}
                np.savez(stream, allow_pickle=False, vectors=vectors, **exact)
            elif name == "word2vec":
                _write_word2vec(stream, _words(ids), vectors)
            else:
                (_write_csv if name == "csv" else _write_parquet)(
                    stream, ids | vector_columns(vectors)
                )


def write_table(path: Path, columns: Mapping[str, Any]) -> None:
    """A UTF-8 CSV in which no text is a formula. A column that is a list may have None in it."""
    with replacing(path) as stream:
        _write_csv(stream, columns)


def _write_csv(stream: BinaryIO, columns: Mapping[str, Any]) -> None:
    def text(rows: slice) -> pa.Buffer:
        table = pa.table({escape(k): _escaped(_cells(each[rows])) for k, each in columns.items()})
        options = pyarrow.csv.WriteOptions(include_header=not rows.start)
        pyarrow.csv.write_csv(table, sink := pa.BufferOutputStream(), options)
        return sink.getvalue()

    stream.writelines(streamed(text, _pieces(columns, CSV_CELLS)))


def _write_parquet(stream: BinaryIO, columns: Columns) -> None:
    from pyarrow.parquet import ParquetWriter

    def table(rows: slice) -> pa.Table:
        return pa.table({name: _cells(each[rows]) for name, each in columns.items()})

    # Vectors have no repeats, so a dictionary or compression would only take time.
    plain = {"use_dictionary": False, "compression": "none"}
    with ParquetWriter(stream, table(slice(1)).schema, **plain) as writer:
        for group in streamed(table, _pieces(columns, PARQUET_CELLS)):
            writer.write_table(group)


def _pieces(columns: Mapping[str, Any], cells: int) -> list[slice]:
    return slices(len(next(iter(columns.values()))), -(-cells // len(columns)))


def _cells(values: Array | list[Any]) -> pa.Array:
    texts = (
        values.dtype.kind in "OU" if isinstance(values, np.ndarray) else str in map(type, values)
    )
    return pa.array(values, pa.large_string() if texts else None)


def _escaped(cells: pa.Array) -> pa.Array:
    if cells.type != pa.large_string():
        return cells
    doubtful = pc.match_substring_regex(cells, r"^[^\w]").fill_null(False)
    texts = pa.array([*map(escape, cells.filter(doubtful).to_pylist())], cells.type)
    return pc.replace_with_mask(cells, doubtful, texts)


def _words(ids: Columns) -> list[str]:
    """One word for each row; in a two-sided graph `side:id`."""
    return [":".join(map(str, reversed(parts))) for parts in zip(*ids.values(), strict=True)]


def _write_word2vec(stream: BinaryIO, words: Sequence[str], vectors: Array) -> None:
    stream.write(f"{len(words)} {vectors.shape[1]}\n".encode())
    line = "%s" + " %.9g" * vectors.shape[1] + "\n"
    for word, vector in zip(words, vectors, strict=True):
        stream.write((line % (word, *vector.tolist())).encode())
