"""An explanation in a run's folder: `explanation.json`, and `importance.csv` for scripts."""

import csv
import io
import json
from dataclasses import asdict
from pathlib import Path

from runners.errors import InputError
from runners.explain.findings import Effect, Explanation, Importance, Transfer
from runners.files import write_atomically
from runners.spreadsheet import escape

EXPLANATION = "explanation.json"
IMPORTANCE = "importance.csv"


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
