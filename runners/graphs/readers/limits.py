"""How large an input may be, and opening a file within those limits."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from runners.errors import InputError

MAX_BYTES = 16 << 30
MAX_MARKUP_BYTES = 1 << 30  # networkx holds GraphML and GML as Python objects
MAX_LINE_CHARACTERS = 16 << 20
MAX_ROWS = 500_000_000
MAX_NODES = 100_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000
# A small compressed file may grow as much as it likes.
MAX_GROWTH, FREE_GROWTH_BYTES = 200, 64 << 20

_SIGNATURES = {
    "mtx": rb"%%MatrixMarket",
    "graphml": rb"(?s)(<[?!].*)?<graphml",
    "xml": rb"<\?xml",
    "json": rb'(\[\s*)?\{\s*"',
    "parquet": rb"PAR1\x15",
}


def check_limit(path: Path, amount: int, most: int, what: str) -> None:
    if amount > most:
        raise InputError(f"{path} is past the limit of {most:,} {what}.")


def check_unpacked(path: Path, unpacked: int, packed: int | None = None) -> None:
    """Refuse a file whose first `packed` bytes (by default all) unpack to too many."""
    check_limit(path, unpacked, MAX_BYTES, "bytes")
    if unpacked > max(FREE_GROWTH_BYTES, MAX_GROWTH * (packed or path.stat().st_size)):
        raise InputError(
            f"{path} unpacks to over {MAX_GROWTH} times its size, which is the limit. "
            "If that is as it should be, save it in a format without compression."
        )


def check_file(path: Path) -> None:
    """Refuse what is no file, or an empty or too large one."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file in it.")
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")


def file_stem(path: Path) -> str:
    """`edges` for `edges.csv.gz`."""
    return Path(path.name.removesuffix(".gz")).stem


def file_kind(path: Path) -> str:
    """The format that a file announces, or else its suffix: `csv` for `Edges.CSV.gz`."""
    with opened(path) as (content, _):
        start = content.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return kind
    return Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")


@contextmanager
def opened(path: Path) -> Iterator[tuple[BufferedIOBase, BufferedIOBase]]:
    """The file's content, unpacked if it is gzipped, and the file itself."""
    check_file(path)
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file, file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    blocks, size = [], 0
    with opened(path) as (content, file):
        check_limit(path, path.stat().st_size, most, "bytes")
        while block := content.read(8 << 20):
            blocks.append(block)
            size += len(block)
            check_limit(path, size, most, "bytes")
            check_unpacked(path, size, file.tell())
    return b"".join(blocks)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report a library's failure on a damaged file. They raise all manner of exceptions."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = ascii(str(error)[:200])[1:-1].rstrip(".") or type(error).__name__
        raise InputError(f"{path} cannot be read as {kind}: {cause}.") from None
