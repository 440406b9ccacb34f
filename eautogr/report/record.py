"""Many runs in three CSV files: small enough to commit, and read back like run folders."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from runners.errors import InputError
from runners.explain.findings import Explanation, Importance, Verdict
from runners.files import publish, read_receipt, require_own
from runners.graphs.profile import FULL
from runners.spreadsheet import unescape, write_csv
from runners.study.result import FOLDER_SHAPE, StudyResult, check_summary, checked
from runners.trial import Trial
from runners.tuners.space import Space
from runners.wording import counted

RUNS, TRIALS, IMPORTANCE = "runs.csv", "run_trials.csv", "run_importance.csv"
NAMES = ("dataset", "algo", "task", "tuner", "seed")
TRIAL_NUMBERS = ("val", "test", "val_se", "seconds", "choose_seconds")
IMPORTANCE_NUMBERS = ("hyperdeco", "share", "low", "high")
LEFT_OUT = (*FOLDER_SHAPE, "files", "export", "keys")

Row = dict[str, Any]


def holds_record(folder: Path) -> bool:
    return (folder / RUNS).is_file() and (folder / TRIALS).is_file()


def refuse_loss(folder: Path, runs: Sequence[StudyResult]) -> None:
    """A record is replaced only by one that keeps all of its runs."""
    if holds_record(folder):
        stored = read_record(folder)
        if lost := {run.key for run in stored} - {run.key for run in runs}:
            raise InputError(
                f"The record in {folder} holds {counted(len(lost), 'other run')}, which would be "
                f"lost. Add {folder} to the paths to keep them, or choose another --record."
            )
        if RUNS not in read_receipt(folder):
            # A record of format 1 has no receipt. Writing it again makes one, if its files are
            # unchanged.
            write_record(folder, stored)
    require_own(folder, (RUNS, TRIALS, IMPORTANCE))


def write_record(folder: Path, runs: Sequence[StudyResult]) -> None:
    publish(folder, lambda staged: _write_files(staged, runs))


def _write_files(folder: Path, runs: Sequence[StudyResult]) -> None:
    named = {f"{run.key[0]}-{run.key[1]}": run for run in runs}
    trials = [row for name, run in named.items() for row in _trial_rows(name, run)]
    importance = [
        {"run": name, **vars(row)} for name, r in named.items() for row in r.explanation.importance
    ]
    write_csv(folder / TRIALS, list(trials[0]), trials)
    write_csv(folder / IMPORTANCE, ["run", "param", *IMPORTANCE_NUMBERS], importance)
    rows = [_run_row(name, run) for name, run in named.items()]
    write_csv(folder / RUNS, list(rows[0]), rows)


def read_record(folder: Path) -> list[StudyResult]:
    try:
        trials, importance = _by_run(folder / TRIALS), _by_run(folder / IMPORTANCE)
        return [
            _read_run(row, trials[row["run"]], importance[row["run"]], folder)
            for row in _read_csv(folder / RUNS)
        ]
    except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
        raise InputError(f"The record in {folder} is damaged ({error!r}).") from error


def _read_csv(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        return [{key: unescape(text) for key, text in row.items() if key} for row in rows]


def _by_run(path: Path) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in _read_csv(path):
        rows[row["run"]].append(row)
    return rows


def _read_run(
    row: Row, trial_rows: list[Row], importance_rows: list[Row], folder: Path
) -> StudyResult:
    summary = json.loads(row["summary"])
    check_summary(summary, folder / RUNS)
    space = Space.parse(summary["settings"]["algo"]["space"])
    trials = []
    for each in trial_rows:
        values, algo = json.loads(each["params"]), ""
        if "auto" in summary:
            ((algo, params),) = values.items()
        else:
            params = dict(zip(space.names, values, strict=True)) | space.fixed
        numbers = _numbers(each, TRIAL_NUMBERS)
        trials.append(
            Trial(int(each["trial"]), each["graph"], each["status"], params, algo=algo, **numbers)
        )
    importance = [
        Importance(r["param"], **_numbers(r, IMPORTANCE_NUMBERS)) for r in importance_rows
    ]
    verdict = row["verdict"]
    if verdict not in get_args(Verdict) or (verdict == "ranked" and not importance):
        raise ValueError(f"the explanation of {row['run']} is incomplete")
    return checked(StudyResult(summary, trials, Explanation(verdict, "", importance)), folder)


def _numbers(row: Row, names: Sequence[str]) -> Row:
    return {name: float(row[name]) for name in names if row[name]}


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _run_row(name: str, run: StudyResult) -> Row:
    summary = {key: value for key, value in run.summary.items() if key not in LEFT_OUT}
    return {
        "run": name,
        **{key: summary[key] for key in NAMES},
        "val": run.best.val,
        "test": run.test,
        "verdict": run.explanation.verdict,
        "summary": _compact(summary),
    }


def _trial_rows(name: str, run: StudyResult) -> Iterator[Row]:
    """Full-graph scores keep every digit, since the winner of a near tie depends on them."""
    tuned = run.space.names
    for trial in run.trials:
        yield {
            "run": name,
            "trial": trial.trial,
            "graph": trial.graph,
            "status": trial.status,
            "params": _compact(
                {trial.algo: trial.params} if trial.algo else [trial.params[p] for p in tuned]
            ),
            "val": trial.val if trial.graph == FULL else trial.val and round(trial.val, 5),
            "test": trial.test,
            "val_se": trial.val_se and round(trial.val_se, 5),
            "seconds": round(trial.seconds, 3),
            "choose_seconds": round(trial.choose_seconds, 3),
        }
