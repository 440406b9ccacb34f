"""The lines of a UTF-8 text file, as blocks of Arrow strings."""

import re
from io import TextIOWrapper
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.cells import INSIDE_QUOTES, open_quote
from runners.graphs.readers.table import Strings, matches

BLOCK_CHARACTERS = 1 << 20


def read_lines(path: Path, encoding: str | None = None) -> pa.ChunkedArray:
    blocks, count, size = [], 0, 0
    with limits.opened(path) as (content, file):
        text = TextIOWrapper(content, encoding or "utf-8-sig", "surrogateescape")  # type: ignore[type-var]
        while block := text.read(BLOCK_CHARACTERS):
            rest = text.readline(limits.MAX_LINE_CHARACTERS + 1)
            limits.check_limit(path, len(rest), limits.MAX_LINE_CHARACTERS, "characters in a line")
            data = _utf8(path, block + rest, count)
            blocks.append(_split_lines(data if data.endswith(b"\n") else data + b"\n"))
            count, size = count + len(blocks[-1]), size + len(data)
            limits.check_limit(path, count, limits.MAX_ROWS, "lines")
            limits.check_unpacked(path, size, file.tell())
    return pa.chunked_array(blocks, pa.string())


def _split_lines(data: bytes) -> pa.Array:
    breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    offsets = np.append(0, breaks - np.arange(len(breaks))).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data.replace(b"\n", b""))]
    # Copied into Arrow's memory, which the cells can take over once the lines are freed.
    return pa.concat_arrays([pa.Array.from_buffers(pa.string(), len(breaks), buffers)])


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
    edge = r"[ \t]" if separator == " " else re.escape(separator)
    texts = lines.take(odd)
    opens = matches(texts, f'(^|{edge}) *"{INSIDE_QUOTES}$') & ~matches(texts, r"^ *[#%]+\s")
    closes = np.append(matches(texts, f'^{INSIDE_QUOTES}" *({edge}|$)'), False)
    starts, rows = np.zeros(len(lines), bool), []
    for i in np.flatnonzero(opens):
        if joined_on[first := odd[i]]:
            continue
        if separator == " " or not closes[i + 1]:
            raise open_quote(path, first + 1)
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


def starts_plainly(lines: pa.ChunkedArray, separator: str) -> Array:
    """A quick test that passes most rows, and no blank line or comment."""
    plain = np.zeros(256, bool)
    plain[ord("!") : 0xC2] = plain[0xC3:0xE1] = plain[0xE4:0xEF] = True  # bytes that start no space
    plain[list(f'"#%{separator}'.encode())] = False
    verdicts = []
    for block in lines.chunks:
        _, offsets, data = block.buffers()
        starts = np.frombuffer(offsets, np.int32, len(block) + 1, 4 * block.offset)
        text = np.append(np.frombuffer(data, np.uint8), np.zeros(2, np.uint8))
        firsts = starts[:-1] + (text[starts[:-1]] == ord('"'))
        verdicts.append(plain[text[firsts]] & (firsts < starts[1:]))
    return np.concatenate(verdicts)
