"""Keep users' text from running as a formula when a CSV is opened in a spreadsheet."""

import re

_NUMBER = r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z"
# Text that already looks escaped gains another quote, so that `unescape` is always exact.
_FORMULA = re.compile(rf"'*(?!{_NUMBER})[=+\-@\t\r]")


def escape(text: str) -> str:
    """Put a `'` before a would-be formula. All other text, signed numbers included, is kept."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
