"""What an explanation holds, and its files: `explanation.json` and `importance.csv`."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from runners.errors import InputError
from runners.files import write_atomically
from runners.spreadsheet import escape

Verdict = Literal["ranked", "noise", "too_few", "untuned", "members", "missing"]
INTERVAL = (0.05, 0.95)
DIGITS = 5  # stored once and rounded, so that every view shows the same figures
EXPLANATION = "explanation.json"
IMPORTANCE = "importance.csv"


@dataclass(frozen=True)
class Importance:
    """
    hyperdeco: the paper's measure.
    share: of the full-graph score's variance, interactions included. Only a `ranked` study has one.
    low, high: the share's 90 % interval.
    """

    param: str
    hyperdeco: float | None = None
    share: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Effect:
    """The full-graph validation score at each of `values`, averaged over the other hyperparameters.

    low, high: a 90 % band.
    """

    param: str
    scale: Literal["linear", "log", "choices"]
    values: list[Any]
    mean: list[float]
    low: list[float]
    high: list[float]
    sentence: str


@dataclass(frozen=True)
class Transfer:
    """How well the subgraph trials, on their own, foretold the full-graph trials.

    forecast: for each of the full-graph `trials`, its score on a subgraph less the average there.
    correlation: Spearman's, of the forecasts and the validation scores.
    """

    trials: list[int]
    forecast: list[float]
    correlation: float | None
    sentence: str


@dataclass(frozen=True)
class Explanation:
    """
    verdict: `ranked` if the hyperparameters measurably move the score, `noise` if the trials show
        that they do not, `too_few` if they show neither, `untuned` if there was nothing to tune.
        `members` if the study chose among algorithms, and the sentence says where the signal lies.
        A report says `missing` of a run whose explanation it cannot read.
    sentence: the verdict in words.
    importance: the largest share first, or in the space's order where nothing is ranked.
    """

    verdict: Verdict
    sentence: str
    importance: list[Importance] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    transfer: Transfer | None = None
    remarks: list[str] = field(default_factory=list)


def write_explanation(folder: Path, explanation: Explanation) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["param", "hyperdeco", "share", "low", "high"])
    for row in explanation.importance:
        writer.writerow([escape(row.param), row.hyperdeco, row.share, row.low, row.high])
    write_atomically(folder / IMPORTANCE, text.getvalue())
    write_atomically(folder / EXPLANATION, json.dumps(asdict(explanation), allow_nan=False) + "\n")


def read_explanation(folder: Path) -> Explanation:
    path = folder / EXPLANATION
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        return Explanation(
            verdict=stored["verdict"],
            sentence=stored["sentence"],
            importance=[Importance(**row) for row in stored["importance"]],
            effects=[Effect(**effect) for effect in stored["effects"]],
            transfer=stored["transfer"] and Transfer(**stored["transfer"]),
            remarks=stored["remarks"],
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is missing or damaged. To make it anew, delete it and the summary.json beside "
            "it, and run the study again: its trials are kept."
        ) from error
