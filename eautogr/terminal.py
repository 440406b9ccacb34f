"""The console that every subcommand prints to, and wording that they share."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console

PIPED_WIDTH = 200


def console(stderr: bool = False, quiet: bool = False) -> Console:
    """Users' text is never read as markup. When piped, lines are plain and not folded."""
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        quiet=quiet,
        force_jupyter=False,  # a notebook gets plain lines, which need no widgets
        force_terminal=False if "ipykernel" in sys.modules else None,
        markup=False,
        highlight=False,
        emoji=False,
        soft_wrap=True,
        width=None if on_terminal else PIPED_WIDTH,
    )


def printable(text: object) -> str:
    """Spell out control characters, which could otherwise drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def params_text(params: Mapping[str, Any]) -> str:
    return printable(" ".join(f"{name}={value}" for name, value in params.items()))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def short_path(path: Path) -> str:
    return printable(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
