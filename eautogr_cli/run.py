"""`eautogr run`: one study, or with -m a sweep of them."""

import time

from eautogr.job import Job
from eautogr.overrides import parse_arguments
from eautogr.presets import compose_jobs, is_sweep
from eautogr.progress import RunView
from eautogr.terminal import console
from runners.errors import InputError


def main(arguments: list[str]) -> int:
    started = time.monotonic()
    parsed = parse_arguments(arguments)
    configs = compose_jobs(parsed)
    if is_sweep(parsed):
        from eautogr_cli.sweep import run_sweep

        return run_sweep(configs, parsed.launcher)
    if parsed.launcher:
        raise InputError(f"'{parsed.launcher[0]}' is for sweeps: add -m.")
    view, home = RunView(console()), parsed.base and parsed.base.absolute().parent
    view.show(Job(configs[0], home).run_alone(started, view))
    return 0
