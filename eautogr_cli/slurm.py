"""Run a sweep's jobs through submitit, on Slurm or on this machine.

Hydra's plugin gives the settings. Its own `launch` is not used: that gives up at the first lost
job, and keeps to itself the ids that are needed to cancel the others.
"""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

from eautogr.terminal import console, printable, short_path
from eautogr_cli.sweep_job import job_process

Jobs = Sequence[submitit.Job[None]]

TOO_MANY = re.compile("Invalid job array specification|MaxSubmitJob")  # in sbatch's refusals
# The states in which Slurm has given a job up. In any other but COMPLETED, it may still run.
LOST = {
    "BOOT_FAIL": "its node did not start",
    "CANCELLED": "it was cancelled",
    "DEADLINE": "it missed its deadline",
    "FAILED": "it failed",
    "NODE_FAIL": "its node failed",
    "OUT_OF_MEMORY": "it ran out of memory; raise hydra.launcher.mem_gb",
    "PREEMPTED": "it had to give way to another job",
    "TIMEOUT": "it passed hydra.launcher.timeout_min={timeout_min}",
}
ENDED = {*LOST, "COMPLETED", "FINISHED", "INTERRUPTED"}  # the last two are submitit_local's
SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 30.0  # seconds between two calls of sacct


class Resumable(submitit.helpers.Checkpointable):
    """submitit may requeue it, up to max_num_timeout times: a study goes on from its folder."""

    def __call__(self, call: Callable[[], None]) -> None:
        try:
            call()
        finally:
            job_process().kill()  # or this process, told to stop, would wait for it


def run_jobs(
    calls: Sequence[Callable[[], None]], cluster: str, settings: dict[str, Any], at_once: int
) -> list[str]:
    """Return, for each call, what is known from outside about how it ended.

    One array follows another, so that array_parallelism holds for the whole sweep, and nothing
    is in the queue when sbatch refuses an array.
    """
    executor = _executor(cluster, settings)
    notes: list[str] = []
    while rest := calls[len(notes) :]:
        array = rest[:at_once]
        jobs: Jobs = []
        try:
            with _on_stop(signal.default_int_handler):
                with _uninterrupted():  # until the ids are known, nothing could be cancelled
                    jobs = _submit(executor, array)
                if _on_slurm(jobs):
                    first, last = len(notes) + 1, len(notes) + len(jobs)
                    console().print(f"Jobs {first} to {last} are Slurm's job {_array_id(jobs)}.")
                states = _wait(jobs)
        except BaseException as error:
            if jobs:
                error.add_note(_cancel(jobs))
            if jobs or not isinstance(error, Exception):
                raise
            if len(array) == 1 or not TOO_MANY.search(str(error)):
                return notes + [f"it was not submitted: {' '.join(str(error).split())}"] * len(rest)
            at_once = len(array) // 2
        else:
            notes += [_note(job, states[job.job_id], settings) for job in jobs]
    return notes


def _executor(cluster: str, settings: dict[str, Any]) -> submitit.AutoExecutor:
    keys = {
        key if key in BaseQueueConf.__dataclass_fields__ else f"{cluster}_{key}": value
        for key, value in settings.items()
        if key != "_target_"
    }
    folder, requeues = keys.pop("submitit_folder"), keys.pop("slurm_max_num_timeout", 0)
    executor = submitit.AutoExecutor(folder, cluster, **{f"{cluster}_max_num_timeout": requeues})
    executor.update_parameters(**keys)
    return executor


def _submit(executor: submitit.AutoExecutor, calls: Sequence[Callable[[], None]]) -> Jobs:
    """With stderr shut: submitit repeats refusals there, and a local cancel prints a traceback."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        return executor.map_array(Resumable(), calls)
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _wait(jobs: Jobs) -> dict[str, str]:
    """Return each job's last state.

    A job's end has two signs, its state and its result file. One alone must be seen twice in a
    row: either may lag behind the other, and Slurm may requeue a job that it has just lost.
    """
    started, waiting, ended = time.monotonic(), list(jobs), {}
    signs = {job.job_id: 0 for job in jobs}
    while waiting:
        slack = (time.monotonic() - started) / 10 if _on_slurm(jobs) else 0
        time.sleep(min(max(slack, SHORTEST_PAUSE), LONGEST_PAUSE))
        states = _states(waiting)
        for job in waiting:
            state = states.get(job.job_id, "UNKNOWN")
            seen = (state in ENDED) + job.paths.result_pickle.exists()
            signs[job.job_id] = seen and signs[job.job_id] + seen
            if signs[job.job_id] >= 2:
                ended[job.job_id] = state
        waiting = [job for job in waiting if job.job_id not in ended]
    return ended


def _states(jobs: Jobs) -> dict[str, str]:
    """submitit's own watcher takes a suspended job for ended, and a preempted one for running."""
    if not _on_slurm(jobs):
        return {job.job_id: job.state for job in jobs}
    try:
        table = _slurm("sacct", "-o", "JobID,State", "--parsable2", "-j", _array_id(jobs))
    except OSError as error:
        _warn_once(f"sacct failed, and until it works, a lost job is waited for. {error}")
        return {}
    rows = jobs[0].watcher.read_info(table)
    return {name: row["State"].partition(" ")[0] for name, row in rows.items()}  # CANCELLED by 7


def _note(job: submitit.Job[None], state: str, settings: dict[str, Any]) -> str:
    log = job.paths.stdout if settings["stderr_to_stdout"] else job.paths.stderr
    where = f"Log: {short_path(log)}" if log.exists() else f"It never wrote {short_path(log)}"
    answered = job.paths.result_pickle.exists()
    raised = job.task(0).exception() if answered else None
    if "Job not requeued because: timed-out" in str(raised):
        state = "TIMEOUT"  # submitit ends the job just before the limit, so Slurm says FAILED
    if answered and not raised and state not in LOST:
        return where
    cause = LOST.get(state, "it left no result").format_map(settings)
    slurm = f" (Slurm's job {job.job_id}: {state})" if _on_slurm([job]) else ""
    return f"{cause}{slurm}. The same command resumes it. {where}"


def _cancel(jobs: Jobs) -> str:
    with _on_stop(signal.SIG_IGN):  # a second Ctrl-C is not to keep the jobs alive
        if not _on_slurm(jobs):
            for job in jobs:
                job.cancel()
            _wait(jobs)
            return "Its jobs are cancelled."
        try:
            _slurm("scancel", _array_id(jobs))
        except OSError as error:
            return f"Its jobs may still run, as `scancel {_array_id(jobs)}` failed: {error}"
        return f"Slurm's job {_array_id(jobs)} is cancelled."


def _slurm(*command: str) -> str:
    whole_lists = os.environ | {"SLURM_BITSTR_LEN": "0"}  # or a long list of jobs is cut short
    done = subprocess.run(command, capture_output=True, text=True, env=whole_lists)
    if done.returncode:
        raise OSError(" ".join(done.stderr.split()))
    return done.stdout


def _on_slurm(jobs: Jobs) -> bool:
    return isinstance(jobs[0], submitit.SlurmJob)


def _array_id(jobs: Jobs) -> str:
    return jobs[0].job_id.partition("_")[0]


@cache
def _warn_once(message: str) -> None:
    console(stderr=True).print(printable(message))


@contextmanager
def _on_stop(handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put Ctrl-C and SIGTERM off until the block's end."""
    caught: list[int] = []
    try:
        with _on_stop(lambda number, frame: caught.append(number)):
            yield
    finally:
        if caught:
            raise KeyboardInterrupt
