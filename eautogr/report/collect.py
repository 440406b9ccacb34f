"""Find the runs under some paths: run folders and records alike."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eautogr.report.record import holds_record, read_record
from runners.errors import InputError
from runners.explain.findings import Explanation, read_explanation
from runners.study.result import StudyResult, read_result
from runners.study.store import STUDY_FILE, SUMMARY_FILE
from runners.study.trials_file import TRIALS_FILE
from runners.wording import counted

RUN_FILES = (SUMMARY_FILE, STUDY_FILE, TRIALS_FILE)


@dataclass(frozen=True)
class Collection:
    """`notes` say what was skipped, and why."""

    runs: list[StudyResult]
    notes: list[str]


def holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in RUN_FILES)


def collect(paths: Sequence[Path]) -> Collection:
    found: list[StudyResult] = []
    notes: list[str] = []
    seen: set[Path] = set()
    for folder in (folder for path in paths for folder in _folders(path, seen, notes)):
        try:
            if holds_record(folder):
                found += read_record(folder)
            if holds_run(folder):
                found.append(read_result(folder, partial(_explanation, notes=notes)))
        except InputError as error:
            notes.append(f"Skipped: {error}")
        except OSError as error:
            notes.append(_unreadable(error))
    runs: dict[tuple[str, int], StudyResult] = {}
    # A folder holds more than its line in a record, so it comes first.
    for run in sorted(found, key=lambda run: run.folder is None):
        runs.setdefault(run.key, run)
    if len(runs) < len(found):
        notes.append(f"Found twice and counted once: {counted(len(found) - len(runs), 'run')}.")
    return Collection(list(runs.values()), notes)


def _folders(path: Path, seen: set[Path], notes: list[str]) -> Iterator[Path]:
    """Each folder under `path` once, however many paths or links lead to it."""
    walk = os.walk(path, onerror=lambda error: notes.append(_unreadable(error)), followlinks=True)
    for name, children, _ in walk:
        folder = Path(name)
        if folder.resolve() in seen:
            children.clear()
            continue
        seen.add(folder.resolve())
        children.sort()
        yield folder


def _explanation(folder: Path, notes: list[str]) -> Explanation:
    """A run's scores count even where its explanation is lost."""
    try:
        return read_explanation(folder)
    except InputError:
        notes.append(f"{folder} has no readable explanation. Its scores count all the same.")
        return Explanation("missing", "This run has no readable explanation.")


def _unreadable(error: OSError) -> str:
    return f"Skipped: {error.filename} cannot be read ({error.strerror})."
