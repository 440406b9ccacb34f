"""Read `key=value` arguments. Hydra's grammar parses all but paths and column names."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from runners.errors import InputError

GROUPS = ("dataset", "algo", "task", "tuner", "experiment")
INPUT_PATHS = (
    *(f"dataset.{key}" for key in ("edges", "labels", "features", "nodes", "path")),
    "task.split_file",
)
PATHS = (*INPUT_PATHS, "out", "data_dir", "config_dir")
OUTSIDE_A_STUDY = (
    *("trials", "ablation_budget", "threads", "cluster", "isolate"),
    *("trial_timeout", "trial_memory", "time_budget"),
)
MAX_JOBS = 10_000


@dataclass
class Arguments:
    """
    values: for each key, the values to sweep over; one value where it is not swept.
    launcher: the overrides of Hydra's own settings, as typed.
    base: a stored config to start from, in place of the defaults.
    """

    values: dict[str, list[Any]] = field(default_factory=dict)
    launcher: list[str] = field(default_factory=list)
    base: Path | None = None
    sweep: bool = False

    def combinations(self) -> list[dict[str, Any]]:
        rows = itertools.product(*self.values.values())
        jobs = [
            dict(zip(self.values, row, strict=True)) for row in itertools.islice(rows, MAX_JOBS + 1)
        ]
        if len(jobs) > MAX_JOBS:
            raise InputError(f"A sweep can have {MAX_JOBS:,} jobs at most.")
        return jobs


def parse_arguments(words: Sequence[str]) -> Arguments:
    arguments = Arguments(sweep="-m" in words or "--multirun" in words)
    remaining = iter(word for word in words if word not in ("-m", "--multirun"))
    for word in remaining:
        if word == "--config-dir":
            word = f"config_dir={next(remaining, '')}"
        key, equals, text = word.replace("--config-dir=", "config_dir=", 1).partition("=")
        key = key.lstrip("+")  # Hydra's +key would accept a misspelt key, so it is read as key
        if key.startswith(("hydra.launcher.", "hydra/launcher")):
            arguments.launcher.append(word)
        elif key.startswith(("hydra.", "hydra/")):
            raise InputError(f"Of Hydra's own keys only the launcher's apply, not {key}. See out=.")
        elif word.endswith((".yaml", ".yml")) and (not equals or Path(word).is_file()):
            arguments.base = Path(word).expanduser()
        elif not equals or key.startswith("-"):
            raise InputError(
                f"'{word}' is not of the form key=value. A value with spaces needs quotes; "
                "see eautogr run --help."
            )
        else:
            arguments.values[key] = _values(key, text, arguments.sweep)
    return arguments


def as_argument(key: str, value: Any) -> str:
    """The word that `parse_arguments` reads back as this key and value."""
    as_typed = isinstance(value, str) and (key in PATHS or _is_text(key))
    return f"{key}={value if as_typed else _in_grammar(value)}"


def _in_grammar(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_in_grammar, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    plain = re.fullmatch(r"(?ai)(?!(true|false|null|inf|nan)$)[a-z_][\w@]*", value)
    return value if plain else QuotedString(value, Quote.double).with_quotes()


def _is_text(key: str) -> bool:
    return key.endswith(("_column", "separator", ".time_format")) or key == "dataset.name"


def _values(key: str, text: str, sweep: bool) -> list[Any]:
    if key in PATHS:
        return _paths(key, _unquoted(text), sweep)
    if _is_text(key):
        return [None if text == "null" else _unquoted(text)]
    try:
        override = _parser().parse_override(f"key={text}")
        if not override.is_sweep_override():
            return [override.value()]
        values = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot read the value in '{key}={text}': {cause}") from error
    if not values:
        raise InputError(f"'{key}={text}' is an empty range.")
    if not sweep:
        raise InputError(
            f"'{key}={text}' has several values. Add -m to run each, or write a list as [{text}]."
        )
    if key in OUTSIDE_A_STUDY or key.startswith("export."):
        raise InputError(f"{key} cannot be swept: all its values would be one study. Give one.")
    return [_parser().parse_override(f"key={value}").value() for value in values]


def _paths(key: str, text: str, sweep: bool) -> list[Any]:
    """A comma belongs to the path, unless in a sweep it parts files that exist."""
    if text == "null":
        return [None]
    if not text:
        raise InputError(f"{key} needs a path.")
    whole = Path(text).expanduser().absolute()
    parts = [Path(part).expanduser().absolute() for part in text.split(",")]
    several = sweep and key in INPUT_PATHS and not whole.exists() and all(map(Path.exists, parts))
    return [str(path) for path in (parts if several else [whole])]


def _unquoted(text: str) -> str:
    """Those who know Hydra quote a path a second time."""
    quoted = len(text) > 2 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted else text


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()
