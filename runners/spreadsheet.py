"""Keep users' text from running as a formula when a CSV is opened in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from runners.files import write_atomically

_NUMBER = r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z"
# Text that already looks escaped gains another quote, so that `unescape` is always exact.
_FORMULA = re.compile(rf"'*(?!{_NUMBER})[=+\-@\t\r]")


def escape(text: str) -> str:
    """Put a `'` before a would-be formula. All other text, signed numbers included, is kept."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: escape(v) if isinstance(v, str) else v for k, v in row.items()})
    write_atomically(path, text.getvalue())
