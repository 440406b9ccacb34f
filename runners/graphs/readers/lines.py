"""The lines of a text file, and cutting them into cells. Arrow does the work on each line."""

import re
from io import TextIOWrapper
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.table import PADDING, Strings, matches
from runners.graphs.wording import counted, quoted

BLOCK_CHARACTERS = 4 << 20
INSIDE_QUOTES = r'(?:[^"]|"")*'
QUOTED = f'"{INSIDE_QUOTES}"'


def read_lines(path: Path) -> pa.ChunkedArray:
    blocks, count, size = [], 0, 0
    with limits.opened(path) as (content, file):
        text = TextIOWrapper(content, "utf-8-sig", "surrogateescape")  # type: ignore[type-var]
        while block := text.read(BLOCK_CHARACTERS):
            rest = text.readline(limits.MOST_LINE_CHARACTERS + 1)
            limits.check_limit(path, len(rest), limits.MOST_LINE_CHARACTERS, "characters in a line")
            data = _utf8(path, (block + rest).removesuffix("\n"), count)
            blocks.append(pc.split_pattern(pa.array([data], pa.string()), "\n").values)
            count, size = count + len(blocks[-1]), size + len(data)
            limits.check_limit(path, count, limits.MOST_ROWS, "lines")
            limits.check_unpacked(path, size, file.tell())
    return pa.chunked_array(blocks, pa.string())


def _utf8(path: Path, text: str, lines_before: int) -> bytes:
    try:
        if (position := text.find("\0")) < 0:
            return text.encode()
    except UnicodeEncodeError as error:
        position = error.start
    line = lines_before + text.count("\n", 0, position) + 1
    raise InputError(
        f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 "
        "(in a spreadsheet, as 'CSV UTF-8')."
    )


def join_quoted(path: Path, lines: pa.ChunkedArray, separator: str) -> tuple[Strings, Array]:
    """Join each row that has a line break inside quotes; also marks the lines joined on."""
    joined_on = np.zeros(len(lines), bool)
    odd = np.flatnonzero(_quote_counts(lines) % 2)
    if not len(odd):
        return lines, joined_on
    edge = _pattern(separator)
    texts = lines.take(odd)
    opens = matches(texts, f'(^|{edge}) *"{INSIDE_QUOTES}$') & ~matches(texts, r"^ *[#%]+\s")
    closes = np.append(matches(texts, f'^{INSIDE_QUOTES}" *({edge}|$)'), False)
    starts, rows = np.zeros(len(lines), bool), []
    for i in np.flatnonzero(opens):
        if joined_on[first := odd[i]]:
            continue
        if separator == " " or not closes[i + 1]:
            raise _open_quote(path, first + 1)
        starts[first] = joined_on[first + 1 : odd[i + 1] + 1] = True
        rows.append("\n".join(lines[first : odd[i + 1] + 1].to_pylist()))
    whole = lines.cast(pa.large_string()).combine_chunks()
    whole = pc.replace_with_mask(whole, pa.array(starts), pa.array(rows, pa.large_string()))
    cuts = np.cumsum([0, *map(len, lines.chunks)])
    blocks = [pa.concat_arrays([whole[a:b]]) for a, b in pairwise(cuts)]
    return pa.chunked_array(blocks).cast(pa.string()), joined_on


def _quote_counts(lines: pa.ChunkedArray) -> Array:
    counts = [
        pc.count_substring(block, '"').to_numpy()
        if b'"' in block.buffers()[2].to_pybytes()
        else np.zeros(len(block), np.int32)
        for block in lines.chunks
    ]
    return np.concatenate(counts)


def _open_quote(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: a quote opens and is not closed. "
        'Put a cell that holds " in quotes, and write that " twice.'
    )


def _pattern(separator: str) -> str:
    return r"[ \t]" if separator == " " else re.escape(separator)


def cells_of(line: str, separator: str) -> list[str]:
    """The cells of one line, for a look at the top of a file."""
    if separator == " ":
        cells = re.findall(rf"{QUOTED}[^ \t]*|[^ \t]+", line)
    else:
        edge = re.escape(separator)
        cells = re.findall(rf"{edge} *((?:{QUOTED})?[^{edge}]*)", separator + line)
    unquoted = (
        re.sub(f'^"({INSIDE_QUOTES})"', lambda m: m[1].replace('""', '"'), c) for c in cells
    )
    return [cell.strip(PADDING) for cell in unquoted]


def widths(lines: Strings, separator: str) -> Array:
    """The number of cells in each line."""
    if separator == " ":
        lines = _single_spaces(lines, has_quotes=True)
    bare = pc.replace_substring_regex(lines, f"(^|{re.escape(separator)}) *{QUOTED}", r"\1")
    return np.asarray(pc.count_substring(bare, separator)) + 1


def split_cells(
    path: Path, lines: pa.ChunkedArray, wanted: Array, separator: str, width: int
) -> list[pa.ChunkedArray]:
    """The trimmed cells of the wanted lines, by column. Each line must have `width` of them."""
    tables, start = [], 0
    for block in lines.chunks:
        mask = wanted[start : start + len(block)]
        if mask.any():
            rows = _tidied(block if mask.all() else block.filter(mask), separator)
            table = _parse(rows, separator, width)
            if table is None:
                places = np.flatnonzero(mask) + start + 1
                table = _parse_uneven(path, rows, places, separator, width)
            tables.append([pc.utf8_trim(cells, PADDING) for cells in table.columns])
        start += len(block)
    return [
        pa.chunked_array([chunk for table in tables for chunk in table[i].chunks], pa.string())
        for i in range(width)
    ]


def _tidied(rows: pa.Array, separator: str) -> pa.Array:
    """Rows as a strict CSV parser wants them. Tidy rows, the usual case, are only searched."""
    text = b"\n" + _joined(rows).to_pybytes() + b"\n"
    if separator == " ":
        untidy = any(stray in text for stray in (b"\t", b"  ", b"\n ", b" \n"))
        return _single_spaces(rows, b'"' in text) if untidy else rows
    if b'"' in text and b' "' in text:
        pattern = f"(^|{re.escape(separator)}) *({QUOTED})"
        return pc.replace_substring_regex(rows, pattern, r"\1\2")
    return rows


def _single_spaces(rows: Strings, has_quotes: bool) -> Strings:
    if has_quotes:
        spaced = pc.replace_substring_regex(rows, rf"({QUOTED}[^ \t]*|[^ \t]+)[ \t]*", r"\1 ")
        return pc.ascii_trim_whitespace(spaced)
    return pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows)), " ")


def _joined(rows: pa.Array) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer()


def _parse(rows: pa.Array, separator: str, width: int) -> pa.Table | None:
    names = [str(i) for i in range(width)]
    text = _joined(rows)
    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table if len(table) == len(rows) else None


def _parse_uneven(
    path: Path, rows: pa.Array, places: Array, separator: str, width: int
) -> pa.Table:
    """Empty cells past the last column do no harm; any other unevenness is an error."""
    trimmed = pc.replace_substring_regex(rows, f'({re.escape(separator)} *("")? *)+$', "")
    found, filled = widths(rows, separator), widths(trimmed, separator)
    for row in np.flatnonzero((found < width) | (filled > width))[:1]:
        raise ragged(path, places[row], rows[row].as_py(), separator, width)
    padding = pc.binary_repeat(separator, pa.array(width - filled))
    table = _parse(pc.binary_join_element_wise(trimmed, padding, ""), separator, width)
    if table is None:
        unclosed = matches(rows, f'(^|{re.escape(separator)})"{INSIDE_QUOTES}$')
        raise _open_quote(path, places[unclosed.argmax()])
    return table


def ragged(path: Path, place: int, line: str, separator: str, width: int) -> InputError:
    name = {" ": "spaces", "\t": "tabs"}.get(separator, repr(separator))
    return InputError(
        f"{path}, line {place}: {counted(len(cells_of(line, separator)), 'cell')} where the table "
        f"has {width} columns: {quoted(line)}. Mend the line (quote a cell that holds the "
        f"separator), or set dataset.separator if cells are not separated by {name}."
    )
