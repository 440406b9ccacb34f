"""The jobs of a command, with those that a preset from `conf/experiment/` lists."""

import json
from typing import Any

from eautogr.config import Config, job_config
from eautogr.overrides import Arguments, parse_arguments

Values = dict[str, Any]


def compose_jobs(arguments: Arguments) -> list[Config]:
    jobs = [
        job_config(row | typed, arguments.base)
        for typed in arguments.combinations()
        for row in _narrowed(_preset_rows(typed), typed) or [{}]
    ]
    for job in jobs:
        job.pop("sweep", None)
    return list({json.dumps(job, sort_keys=True): job for job in jobs}.values())


def is_sweep(arguments: Arguments) -> bool:
    return arguments.sweep or bool(_preset_rows(arguments.combinations()[0]))


def _preset_rows(typed: Values) -> list[Values]:
    """A preset's `sweep` lists lines of overrides, and each line is swept."""
    if "experiment" not in typed:
        return []
    preset = job_config({key: typed[key] for key in ("experiment", "config_dir") if key in typed})
    lines = (parse_arguments(["-m", *line.split()]) for line in preset.get("sweep", []))
    return [row for line in lines for row in line.combinations()]


def _narrowed(rows: list[Values], typed: Values) -> list[Values]:
    """A typed value picks the rows that have it. If none has, it applies to them all."""
    for key, value in typed.items():
        rows = [row for row in rows if key in row and row[key] == value] or rows
    return rows
