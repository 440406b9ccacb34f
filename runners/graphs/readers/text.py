"""From a text file or a workbook's sheet to rows of cells. Libraries decode and split the text."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, islice, takewhile
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.options import Options, choose
from runners.graphs.readers.table import PADDING

SAMPLE_ROWS, SAMPLE_CHARACTERS = 200, 200_000
MARKED, HASHTAG = r"^ *[#%]", r"^ *[#%][^\s#%]"

_NOT_TABLES = {
    "xls ods numbers": "Save the sheet as .xlsx or as CSV.",
    "tar tgz 7z rar bz2 xz zst": "Unpack it; only gzip and zip are read.",
    "json jsonl xml graphml gexf gml pajek dot npy npz mat pkl pickle pt feather": (
        "Save it as a CSV or Parquet table with a column of ids."
    ),
}


class Row(NamedTuple):
    """`place` is the number of the row's first line, and `line` is that line as it was written."""

    place: int
    cells: list[str]
    line: str


@dataclass
class Text:
    """
    content: UTF-8, with a line feed for each line ending.
    separator: set where the format fixes it.
    ratings: the format is one for ratings, whose first two columns hold two kinds of node.
    """

    path: Path
    content: bytes
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    ratings: bool = False

    def rows(
        self, separator: str, lines: Iterable[bytes] | None = None, place: int = 1
    ) -> Iterator[Row]:
        """The rows of the whole text, or of its `lines` from the one numbered `place`."""
        pending: list[str] = []

        def feed() -> Iterator[str]:
            for line in map(bytes.decode, io.BytesIO(self.content) if lines is None else lines):
                comment = not pending and '"' in line and re.match(r" *[#%]+\s", line)
                pending.append(line)
                yield line.replace('"', "") if comment and line.count('"') % 2 else line
            pending.append('"\0')  # a row that reaches this far has an open quote

        with limits.reading(self.path, "text. Is a quote left open? The parser says"):
            for cells in _cells(feed(), separator):
                if len(pending) > 1 and not _closes(pending, separator):
                    raise InputError(
                        f"{self.path}, line {place}: a quote opens and is not closed. "
                        'Put a cell that holds " in quotes, and write that " twice.'
                    )
                yield Row(place, cells, pending[0].rstrip("\n"))
                place += len(pending)
                pending.clear()

    def sample(self, separator: str | None = None) -> list[Row]:
        """The first rows that are neither blank nor comments. Without a separator, lines."""
        lines = (line.decode().rstrip("\n") for line in io.BytesIO(self.content))
        whole = (Row(i, [line.strip(PADDING + ',;|"')], line) for i, line in enumerate(lines, 1))
        rows = (row for row in (self.rows(separator) if separator else whole) if any(row.cells))
        top, size = [], 0
        for row in rows:
            if re.match(HASHTAG, row.line) or not re.match(MARKED, row.line):
                top.append(row)
                size += len(row.line)
            if len(top) == 10 * SAMPLE_ROWS or (size > SAMPLE_CHARACTERS and len(top) >= 15):
                break
        if not top:
            raise no_rows(self.path)
        plain = [row for row in top if not re.match(HASHTAG, row.line)]
        # Lines that start with a hashtag count only where there are hardly any others.
        return (plain if len(plain) >= min(3, len(top) - len(plain)) else top)[:SAMPLE_ROWS]

    def top_comments(self) -> list[str]:
        """The lines, blank ones too, above the first that does not start with `#` or `%`."""
        lines = (
            line.decode().rstrip("\n") for line in islice(io.BytesIO(self.content), SAMPLE_ROWS)
        )
        return list(takewhile(lambda line: re.match(rf"{MARKED}|\s*$", line), lines))

    def lines_at(self, places: Array) -> list[str]:
        wanted = np.zeros(places.max(initial=0), bool)
        wanted[places - 1] = True
        return [line.decode().rstrip("\n") for line in compress(io.BytesIO(self.content), wanted)]


def _cells(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(limits.MAX_LINE_BYTES)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") for line in lines)
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip(PADDING) for cell in cells]


def cells_of(line: str, separator: str) -> list[str]:
    return next(_cells([line], separator)) or [""]


def _closes(lines: list[str], separator: str) -> bool:
    """A cell with a line break must end properly, or a stray quote would swallow whole rows."""
    return separator != " " and bool(
        re.match(rf'([^"]|"")*" *({re.escape(separator)}|$)', lines[-1])
    )


def no_rows(path: Path) -> InputError:
    return InputError(f"{path} has no rows: it is empty but for a header, comments or blank lines.")


def read_text(path: Path, options: Options, sheet_key: str | None = "sheet") -> Text:
    """`sheet_key` is the key that names this file's sheet, if it is a workbook."""
    kind = limits.file_kind(path)
    if kind in ("xlsx", "xlsm"):
        return _sheet(path, getattr(options, sheet_key, None), sheet_key)
    for kinds, advice in _NOT_TABLES.items():
        if kind in kinds.split() and not (options.format and sheet_key == "sheet"):
            raise InputError(f"{path}: a .{kind} file is not read here. {advice}")
    text = decode(path, limits.read_bytes(path), options.encoding)
    if all(re.fullmatch(r"\d+(::[^\t]+){2,}", row.line) for row in text.sample()):  # MovieLens
        return Text(path, text.content.replace(b"::", b"\t"), "\t", text.notes, ratings=True)
    return text


def decode(path: Path, content: bytes, encoding: str | None) -> Text:
    notes = []
    if encoding or not content.isascii():
        from bs4.dammit import UnicodeDammit

        # This tries a byte order mark, then UTF-8, then Windows-1252. Statistical detectors get
        # short files wrong, and a wrong letter makes another id.
        used = (
            encoding or UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).original_encoding
        )
        with limits.reading(path, f"{used} text. Set dataset.encoding. The decoder says"):
            content = content.decode(str(used)).removeprefix("\ufeff").encode()
        if used != "utf-8" and not encoding:
            notes.append(f"read the text as {used}; dataset.encoding names another encoding.")
    if b"\0" in content:
        raise InputError(
            f"{path} holds zero bytes, so it is not text, or it is UTF-16 without a byte order "
            "mark. For the latter, set dataset.encoding=utf-16-le."
        )
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Text(path, content, notes=notes)


def _sheet(path: Path, given: str | None, key: str) -> Text:
    """A sheet as tab-separated text, with a line for each of its rows."""
    from openpyxl import load_workbook

    packed = io.BytesIO(limits.read_bytes(path, limits.MAX_BYTES))
    with limits.reading(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        limits.check_unpacked(path, sum(part.file_size for part in ZipFile(packed).infolist()))
        sheets = load_workbook(packed, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # the size that a sheet declares is often wrong
        sheets = [sheet for sheet in sheets if any(map(any, sheet.values))] or sheets[:1]
        titles = [sheet.title for sheet in sheets]
        rows, width = [], 0
        for values in sheets[choose(f"{path} has several sheets", titles, given, key)].values:
            rows.append(["" if cell is None else str(cell).replace("\n", " ") for cell in values])
            width = max(width, len(values))
            limits.check_unpacked(path, 8 * width * len(rows))
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return Text(path, out.getvalue().encode(), "\t" if width > 1 else None)
