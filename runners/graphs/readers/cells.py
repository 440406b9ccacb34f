"""Cut a text into columns. Arrow parses each tidy block of lines, and Python's parser any other."""

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.table import PADDING
from runners.graphs.readers.text import MARKED, Row, Text
from runners.wording import counted, quoted

BLOCK_BYTES = 1 << 20


class RaggedError(InputError):
    """The lines of a text have different numbers of cells, so it may be no table at all."""

    def __init__(self, text: Text, row: Row, separator: str, width: int) -> None:
        count = sum(map(bool, row.cells)) if len(row.cells) == width else len(row.cells)
        self.problem = (
            f"{text.path}, line {row.place}: {counted(count, 'cell')} where the table has "
            f"{counted(width, 'column')}: {quoted(row.line)}."
        )
        name = {" ": "spaces", "\t": "tabs"}.get(separator, repr(separator))
        super().__init__(
            f"{self.problem} Mend the line (quote a cell that holds the separator), or set "
            f"dataset.separator if cells are not separated by {name}."
        )


def split_cells(
    text: Text, separator: str, width: int, above: int
) -> tuple[list[pa.ChunkedArray], Array, list[Row]]:
    """The columns, the line of each row, and the lines left out.

    Those are the first `above` lines, and the comments and blank lines of another width.
    """
    limits.check_limit(text.path, width, limits.MAX_COLUMNS, "columns")
    stream, place, size = io.BytesIO(text.content), 1, 0
    parts, places, left_out = [], [], []
    while block := stream.read(BLOCK_BYTES * (place > above)) + stream.readline():
        start, end = stream.tell() - len(block), stream.tell()
        if place > above and (part := _parse_tidy(block, separator, width)):
            places.append(np.arange(place, place + len(part[0]), dtype=np.int32))
            place += len(part[0])
        else:
            stream.seek(start)
            rows = []
            for row in text.rows(separator, stream, place):
                fits = len(row.cells) >= width and not any(row.cells[width:])
                if fits and row.place > above:
                    rows.append(row)
                elif row.place <= above or not any(row.cells) or re.match(MARKED, row.line):
                    left_out.append(row)
                else:
                    raise RaggedError(text, row, separator, width)
                if stream.tell() >= end:  # or beyond it, if a quoted cell runs on
                    break
            part = [pa.array([row.cells[i] for row in rows], pa.string()) for i in range(width)]
            places.append(np.array([row.place for row in rows], np.int32))
            place += text.content.count(b"\n", start, stream.tell())
        parts.append(part)
        size += width * len(part[0])
        limits.check_limit(text.path, size, limits.MAX_CELLS, "cells")
    return list(map(pa.chunked_array, zip(*parts, strict=True))), np.concatenate(places), left_out


def _parse_tidy(block: bytes, separator: str, width: int) -> list[pa.Array] | None:
    """None unless each line is one row, which both parsers would read alike."""
    has_quotes = b'"' in block
    if separator == " " and _has_stray_spaces(block):
        if has_quotes:
            return None
        block = block.replace(b"\t", b" ")
        while b"  " in block:
            block = block.replace(b"  ", b" ")
        block = block.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
    elif has_quotes and (block.count(b'"') % 2 or f'{separator} "'.encode() in block):
        return None
    names = [str(i) for i in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and len(table) != block.count(b"\n") + (not block.endswith(b"\n")):
        return None
    columns = [cells.combine_chunks() for cells in table.columns]
    if not block.isascii() or any(
        c.encode() in block for c in " \t" if c != separator or has_quotes
    ):
        return [pc.utf8_trim(cells, PADDING) for cells in columns]
    return columns


def _has_stray_spaces(block: bytes) -> bool:
    gaps = np.frombuffer(block, np.uint8) <= ord(" ")
    return b"\t" in block or bool(gaps[0] or (gaps[1:] & gaps[:-1]).any() or block[-1:] == b" ")
