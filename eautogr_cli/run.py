"""`eautogr run`: one study, or with -m a sweep of them."""

import time

from eautogr.job import Job
from eautogr.overrides import parse_arguments
from eautogr.presets import compose_jobs, is_sweep
from eautogr.progress import RunView
from eautogr.terminal import console, short_path
from runners.errors import InputError
from runners.workers.crew import Crew


def main(arguments: list[str]) -> int:
    started = time.monotonic()
    parsed = parse_arguments(arguments)
    configs = compose_jobs(parsed)
    if is_sweep(parsed):
        from eautogr_cli.sweep import run_sweep

        return run_sweep(configs, parsed.launcher)
    if parsed.launcher:
        raise InputError(f"'{parsed.launcher[0]}' is for sweeps: add -m.")
    return _run_one(Job(configs[0], parsed.base and parsed.base.absolute().parent), started)


def _run_one(job: Job, started: float) -> int:
    crew, view = Crew(), RunView(console())
    try:
        with view:
            result = job.run(crew, started, view.announce, view.observe)
    except (KeyboardInterrupt, OSError) as error:
        if view.folder is not None:
            error.add_note(
                f"The finished trials are saved in {short_path(view.folder)}. "
                "Run the same command again to go on."
            )
        raise
    finally:
        crew.stop()
    view.show(result)
    return 0
