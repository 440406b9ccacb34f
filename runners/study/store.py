"""A run's folder: who may write it, which study it belongs to, and how far that study is."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from runners.errors import InputError
from runners.files import publish, publish_text, replacing, write_atomically
from runners.graphs.profile import FULL
from runners.study.identity import changed_methods, differences, study_hash, widens
from runners.study.trials_file import (
    TRIALS_FILE,
    append_trial,
    open_trials,
    read_trials,
    trial_from_row,
    trial_to_row,
)
from runners.trial import Trial

FORMAT = 2
STUDY_FILE = "study.json"
SUMMARY_FILE = "summary.json"
PAGE = "report.html"
RESULT_FILES = (
    *("trials.csv", "summary.json", "config.yaml", "best.yaml", "report.html", "model.npz"),
    *("importance.csv", "explanation.json", "predictions.csv", "embeddings.*", "context.*"),
    *("critical.*", "critical_edges.csv", "critical_removal.csv", "bias.csv", "out_of_fold.csv"),
    *("python_ids.json", "leaderboard.csv", "ablations.csv"),
)


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY_FILE).is_file():
        if (folder / STUDY_FILE).is_file():
            raise InputError(f"The study in {folder} has not ended. Run it again.")
        raise InputError(f"{folder} is not a run's folder: it has no {SUMMARY_FILE}.")
    return _read_record(folder / SUMMARY_FILE)


def holds_study(folder: Path, settings: Mapping[str, Any]) -> bool:
    path = folder / STUDY_FILE
    return path.exists() and study_hash(_read_record(path)["settings"]) == study_hash(settings)


def narrower_trials(folder: Path, settings: Mapping[str, Any]) -> int:
    """The full trials with a score in `folder`, if it holds this study with narrower ranges."""
    with suppress(OSError, InputError, KeyError, TypeError):
        stored = _read_record(folder / STUDY_FILE)["settings"]
        if study_hash(stored) != study_hash(settings) and widens(stored, settings):
            return sum(t.graph == FULL and t.val is not None for t in read_trials(folder))
    return 0


def why_outdated(folder: Path, settings: Mapping[str, Any]) -> str:
    """A sentence, if the folder holds a study of these methods in other versions."""
    with suppress(OSError, InputError, KeyError, TypeError):
        if changed := changed_methods(_read_record(folder / STUDY_FILE)["settings"], settings):
            return (
                f"The study in {folder} cannot go on: it is from another version of eautogr, and "
                f"new trials would not compare with its own (changed: {', '.join(changed)}). Its "
                "results still open with explain, report and predict."
            )
    return ""


def require_same_study(folder: Path, settings: Mapping[str, Any]) -> None:
    """Refuse a folder in which this study would mix with, or overwrite, anything else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"out={folder} is a file, not a folder.")
    if outdated := why_outdated(folder, settings):
        raise InputError(f"{outdated} To tune anew, give another out=, or none.")
    if (folder / STUDY_FILE).exists():
        stored = _read_record(folder / STUDY_FILE)["settings"]
        other = study_hash(stored) != study_hash(settings)
        if other and not (_only_failures(folder) or narrower_trials(folder, settings)):
            raise InputError(
                f"{folder} holds another study: {'; '.join(differences(stored, settings))}. "
                "Give another out=, or none."
            )
    elif taken := [path.name for pattern in RESULT_FILES for path in folder.glob(pattern)]:
        raise InputError(
            f"{folder} already has {', '.join(taken)}, which a run would overwrite. "
            "Give another out=, or none."
        )


def _only_failures(folder: Path) -> bool:
    """Such a study has nothing to lose, so the mended algorithm may take its folder."""
    trials = read_trials(folder) if (folder / TRIALS_FILE).exists() else []
    return bool(trials) and all(trial.val is None for trial in trials)


@contextmanager
def claim_folder(
    folder: Path,
    settings: Mapping[str, Any],
    param_names: Sequence[str],
    started: float,
    narrower: Path | None = None,
) -> Iterator["RunFolder"]:
    """The folder, for this process alone. The last two arguments are those of `Study.run`."""
    require_same_study(folder, settings)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".eautogr.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is writing {folder}. Wait for it to end, or give another out=."
        ) from None
    try:
        require_same_study(folder, settings)  # another run may have come and gone meanwhile
        if narrower and not (folder / TRIALS_FILE).exists():
            _take_over(narrower, folder, settings)
        elif narrower_trials(folder, settings):
            _take_over(folder, folder, settings)
        elif (folder / STUDY_FILE).exists() and not holds_study(folder, settings):
            (folder / TRIALS_FILE).unlink()  # the study before had only failures
            (folder / STUDY_FILE).unlink()
        yield RunFolder(folder, settings, param_names, started)
    finally:
        lock.release()


def _take_over(source: Path, folder: Path, settings: Mapping[str, Any]) -> None:
    """Go on in `folder` with the trials and clocks of `source`, under the wider `settings`."""
    state, trials = _read_record(source / STUDY_FILE), (source / TRIALS_FILE).read_bytes()
    full = [trial for trial in read_trials(source) if trial.graph == FULL]
    starts = {trial.algo for trial in full} - {""}  # `trials` leaves out each member's first
    state |= {"settings": settings, "reused": len(full) - len(starts)}
    if source != folder:
        state.pop("exported", None)
    write_atomically(folder / STUDY_FILE, _as_json(state))
    with replacing(folder / TRIALS_FILE) as stream:
        stream.write(trials)


class RunFolder:
    """`study.json` holds what a later run needs: the identity, the clocks and the last export."""

    def __init__(
        self, path: Path, settings: Mapping[str, Any], param_names: Sequence[str], started: float
    ) -> None:
        self.path = path
        self._state: dict[str, Any]
        if (path / STUDY_FILE).exists():
            self._state = _read_record(path / STUDY_FILE)
        else:
            self._state = {"format": FORMAT, "settings": settings, "seconds": 0.0, "phases": {}}
        self._started = started - self._state["seconds"]
        self._save()
        self.trials = open_trials(path, param_names, settings["algo"]["name"] == "auto")

    @property
    def seconds(self) -> float:
        """Wall time of this run and of all earlier ones on this study."""
        return float(time.monotonic() - self._started)

    @property
    def phases(self) -> dict[str, float]:
        return {name: round(seconds, 3) for name, seconds in self._state["phases"].items()}

    def charge(self, phase: str, seconds: float) -> None:
        self._state["phases"][phase] = self._state["phases"].get(phase, 0.0) + seconds

    @contextmanager
    def timing(self, phase: str) -> Iterator[Callable[[], float]]:
        """Charge the block's time to a phase. Afterwards, what it yields gives that time."""
        start = stop = time.monotonic()
        try:
            yield lambda: stop - start
        finally:
            stop = time.monotonic()
            self.charge(phase, stop - start)

    def record(self, trial: Trial) -> None:
        append_trial(self.path, trial)
        self.trials.append(trial)
        self._save()

    @property
    def reused(self) -> int:
        """How many of the tuner's full trials were run while the ranges were narrower."""
        return int(self._state.get("reused", 0))

    @property
    def ablated(self) -> list[Trial]:
        """The fits that ablations have needed so far, of earlier winners too."""
        return [*map(trial_from_row, self._state.get("ablated", []))]

    def record_ablated(self, fit: Trial) -> None:
        self._state.setdefault("ablated", []).append(trial_to_row(fit))
        self._save()

    @property
    def exported(self) -> dict[str, Any]:
        """The `request` that the exported `files` answer, their `notes`, and the test `items`."""
        return dict(self._state.get("exported", {"request": {}, "files": [], "notes": []}))

    def publish_export(
        self, request: Mapping[str, Any], write: Callable[[Path], tuple[list[str], int]]
    ) -> None:
        """Replace an earlier winner's files. `write` returns notes, and the test items' count."""
        written: list[tuple[list[str], int]] = []
        earlier = [Path(name).name for name in self.exported["files"]]
        files = publish(self.path, lambda staged: written.append(write(staged)), earlier)
        ((notes, items),) = written
        notes += [f"{name} is kept as you changed it." for name, ours in files.items() if not ours]
        self._state["exported"] = {
            "request": request,
            "files": list(files),
            "notes": notes,
            "items": items,
        }
        self._save()

    def end(self, summary: Mapping[str, Any], outdated: Sequence[str]) -> None:
        self._save()
        publish_text(self.path / SUMMARY_FILE, _as_json(summary), outdated)

    def _save(self) -> None:
        write_atomically(self.path / STUDY_FILE, _as_json(self._state | {"seconds": self.seconds}))


def _as_json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        version = record["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged or is not eautogr's: {error!r}.") from error
    require_known_format(version, path)
    return dict(record)


def require_known_format(version: object, source: Path) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{source} has format {version}, and this eautogr reads up to {FORMAT}. Upgrade it."
        )
