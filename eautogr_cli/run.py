"""`eautogr run`: one study, or with -m a sweep of them."""

import time

from eautogr.overrides import parse_arguments
from eautogr.presets import compose_jobs, is_sweep
from runners.errors import InputError
from runners.workers.pool import WorkerPool
from runners.workers.worker import import_quickly


def main(arguments: list[str]) -> int:
    started = time.monotonic()
    parsed = parse_arguments(arguments)
    configs = compose_jobs(parsed)
    if is_sweep(parsed):
        from eautogr_cli.sweep import run_sweep

        return run_sweep(configs, parsed.launcher)
    if parsed.launcher:
        raise InputError(f"'{parsed.launcher[0]}' is for sweeps: add -m.")
    config, pool = configs[0], WorkerPool()
    try:
        if config["isolate"] and config["threads"] != 1 and config["cluster"] is None:
            # The engine takes a second to load, here as there. Arrow loads pandas for the export.
            pool.preload("runners.study.study", "pandas")
        import_quickly("eautogr.job")
        from eautogr.job import Job
        from eautogr.progress import RunView
        from eautogr.terminal import console

        view, home = RunView(console()), parsed.base and parsed.base.absolute().parent
        view.show(Job(config, home).run_alone(started, view, pool))
    finally:
        pool.stop()
    return 0
