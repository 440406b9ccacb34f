"""`trials.csv`: one row per trial, appended as the trial ends."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from runners.errors import InputError
from runners.files import write_atomically
from runners.spreadsheet import escape, unescape
from runners.trial import Trial

TRIALS_FILE = "trials.csv"
PARAM = "param."
NUMBERS = (
    *("val", "test", "seconds", "val_se", "test_se"),
    *("choose_seconds", "predicted", "uncertainty"),
)
TEXTS = ("reason", "note")
BLOCKS = "val_blocks"


def read_trials(folder: Path) -> list[Trial]:
    """The recorded trials. A last row that was cut short is not one of them."""
    path = folder / TRIALS_FILE
    try:
        rows = csv.DictReader(io.StringIO(_whole_lines(path).decode()))
        trials = [trial_from_row(row) for row in rows]
    except (ValueError, KeyError, TypeError, csv.Error) as error:
        raise InputError(f"{path} is damaged or was edited: {error!r}.") from error
    if [trial.trial for trial in trials] != list(range(1, len(trials) + 1)):
        raise InputError(f"{path} was edited: its trials are not numbered 1, 2, 3, …")
    return trials


def open_trials(folder: Path, param_names: Sequence[str], members: bool = False) -> list[Trial]:
    """Make the file ready for appending, and return its trials. With `members`, it names them."""
    path = folder / TRIALS_FILE
    if not path.exists() or not _whole_lines(path):
        first = ["trial", *["algo"] * members, "graph", "status"]
        params = [PARAM + name for name in param_names]
        write_atomically(path, _line([*first, *params, *NUMBERS, *TEXTS, BLOCKS]))
    trials = read_trials(folder)
    os.truncate(path, len(_whole_lines(path)))
    return trials


def append_trial(folder: Path, trial: Trial) -> None:
    """The row is on disk when this returns. If the disk is full, no part of it stays."""
    path = folder / TRIALS_FILE
    size, row = path.stat().st_size, trial_to_row(trial)
    try:
        with path.open("r+", encoding="utf-8", newline="") as stream:
            columns = next(csv.reader([stream.readline()]))
            stream.seek(0, os.SEEK_END)
            stream.write(_line(row.get(column, "") for column in columns))
            stream.flush()
            os.fsync(stream.fileno())
    except OSError:
        os.truncate(path, size)
        raise


def trial_to_row(trial: Trial) -> dict[str, str]:
    row = {"trial": str(trial.trial), "graph": trial.graph, "status": trial.status}
    row |= {"algo": escape(trial.algo)} if trial.algo else {}
    row |= {PARAM + name: escape(_value_text(value)) for name, value in trial.params.items()}
    for name in NUMBERS:
        number = getattr(trial, name)
        row[name] = "" if number is None else repr(float(number))
    row[BLOCKS] = json.dumps(trial.val_blocks, separators=(",", ":")) if trial.val_blocks else ""
    return row | {name: escape(" ".join(getattr(trial, name).split())) for name in TEXTS}


def trial_from_row(row: Mapping[str, str]) -> Trial:
    params = {
        column.removeprefix(PARAM): _value(unescape(text))
        for column, text in row.items()
        if column is not None and column.startswith(PARAM) and (text or "algo" not in row)
    }
    row = {"test_se": "", **row}  # format 1 lacks it
    fields: dict[str, Any] = {name: float(row[name]) for name in NUMBERS if row[name] != ""}
    fields |= {name: unescape(row[name]) for name in TEXTS}
    fields["algo"] = unescape(row.get("algo", ""))
    fields[BLOCKS] = tuple(map(float, json.loads(row.get(BLOCKS) or "[]")))
    return Trial(int(row["trial"]), row["graph"], row["status"], params, **fields)


def _value_text(value: Any) -> str:
    """JSON, less the quotes around a word that could not be read as anything else."""
    plain = (
        isinstance(value, str) and value.isprintable() and value != "" and _value(value) == value
    )
    return value if plain else json.dumps(value)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _line(cells: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _whole_lines(path: Path) -> bytes:
    content = path.read_bytes()
    return content[: content.rfind(b"\n") + 1]
