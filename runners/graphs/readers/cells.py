"""Cut lines into cells. Arrow does the work on each line."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers.table import PADDING, RaggedError, Strings, matches
from runners.wording import counted, quoted

INSIDE_QUOTES = r'(?:[^"]|"")*'
QUOTED = f'"{INSIDE_QUOTES}"'


def cells_of(line: str, separator: str) -> list[str]:
    """The cells of one line, for a look at the top of a file."""
    if separator == " ":
        cells = re.findall(rf"{QUOTED}[^ \t]*|[^ \t]+", line)
    else:
        edge = re.escape(separator)
        cells = re.findall(rf"{edge} *((?:{QUOTED})?[^{edge}]*)", separator + line)
    return [(_unquoted(cell) if cell[:1] == '"' else cell).strip(PADDING) for cell in cells]


def _unquoted(cell: str) -> str:
    return re.sub(f'^"({INSIDE_QUOTES})"', lambda found: found[1].replace('""', '"'), cell)


def widths(lines: Strings, separator: str) -> Array:
    """The number of cells in each line."""
    if separator == " ":
        lines = _single_spaces(lines, has_quotes=True)
    bare = pc.replace_substring_regex(lines, f"(^|{re.escape(separator)}) *{QUOTED}", r"\1")
    return np.asarray(pc.count_substring(bare, separator)) + 1


def split_cells(
    path: Path, blocks: list[pa.Array], wanted: Array, separator: str, width: int
) -> list[pa.ChunkedArray]:
    """The trimmed cells of the wanted lines, by column. Each line must have `width` of them.

    It empties `blocks` as it goes, so that a large file is never held twice.
    """
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    start = 0
    while blocks:
        block = blocks.pop(0)
        mask = wanted[start : start + len(block)]
        if mask.any():
            rows = block if mask.all() else block.filter(mask)
            places = np.flatnonzero(mask) + start + 1
            for chunks, cells in zip(
                columns, _split(path, rows, places, separator, width), strict=True
            ):
                chunks += cells.chunks
        start += len(block)
    return [pa.chunked_array(chunks, pa.string()) for chunks in columns]


def _split(
    path: Path, rows: pa.Array, places: Array, separator: str, width: int
) -> list[pa.ChunkedArray]:
    """Tidy rows, the usual case, go to the strict parser as they are, and need no trimming."""
    text = _joined(rows)
    has_quotes = b'"' in text
    if separator == " ":
        if _has_stray_spaces(text):
            rows = _single_spaces(rows, has_quotes)
            text = _joined(rows)
    elif has_quotes and b" " in text and b' "' in text:
        rows = pc.replace_substring_regex(rows, f"(^|{re.escape(separator)}) *({QUOTED})", r"\1\2")
        text = _joined(rows)
    table = _parse(text, separator, width)
    if table is None or len(table) != len(rows):
        table = _parse_uneven(path, rows, places, separator, width)
    padded = any(space.encode() in text for space in " \t" if space != separator)
    if padded or has_quotes or not text.isascii():
        return [pc.utf8_trim(cells, PADDING) for cells in table.columns]
    return table.columns


def _has_stray_spaces(text: bytes) -> bool:
    gaps = np.frombuffer(text, np.uint8) <= ord(" ")
    return b"\t" in text or bool(gaps[0] or gaps[-1] or (gaps[1:] & gaps[:-1]).any())


def _single_spaces(rows: Strings, has_quotes: bool) -> Strings:
    if has_quotes:
        spaced = pc.replace_substring_regex(rows, rf"({QUOTED}[^ \t]*|[^ \t]+)[ \t]*", r"\1 ")
        return pc.ascii_trim_whitespace(spaced)
    return pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows)), " ")


def _joined(rows: pa.Array) -> bytes:
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
    return joined[0].as_buffer().to_pybytes()


def _parse(text: bytes, separator: str, width: int) -> pa.Table | None:
    names = [str(i) for i in range(width)]
    try:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _parse_uneven(
    path: Path, rows: pa.Array, places: Array, separator: str, width: int
) -> pa.Table:
    """Empty cells past the last column do no harm; any other unevenness is an error."""
    trimmed = pc.replace_substring_regex(rows, f'({re.escape(separator)} *("")? *)+$', "")
    found, filled = widths(rows, separator), widths(trimmed, separator)
    for row in np.flatnonzero((found < width) | (filled > width))[:1]:
        raise ragged(path, places[row], rows[row].as_py(), separator, width)
    padding = pc.binary_repeat(separator, pa.array(width - filled))
    table = _parse(_joined(pc.binary_join_element_wise(trimmed, padding, "")), separator, width)
    if table is None or len(table) != len(rows):
        unclosed = matches(rows, f'(^|{re.escape(separator)})"{INSIDE_QUOTES}$')
        raise open_quote(path, places[unclosed.argmax()])
    return table


def ragged(path: Path, place: int, line: str, separator: str, width: int) -> InputError:
    name = {" ": "spaces", "\t": "tabs"}.get(separator, repr(separator))
    cells = cells_of(line, separator)
    count = sum(map(bool, cells)) if len(cells) == width else len(cells)
    return RaggedError(
        f"{path}, line {place}: {counted(count, 'cell')} where the table "
        f"has {width} columns: {quoted(line)}. Mend the line (quote a cell that holds the "
        f"separator), or set dataset.separator if cells are not separated by {name}."
    )


def open_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: a quote opens and is not closed. "
        'Put a cell that holds " in quotes, and write that " twice.'
    )
