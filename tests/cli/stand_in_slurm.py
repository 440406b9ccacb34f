"""Slurm's commands for tests: `python stand_in_slurm.py FOLDER COMMAND ...`.

Jobs really run, on this machine. FOLDER holds the cluster: each array's options, each job's state,
and `plan.json` with what is to go wrong. A job meets its fate once it has written to $TOY_LOG.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

HOME = Path(sys.argv[1])
PLAN = json.loads((HOME / "plan.json").read_text())
ACTIVE = ("PENDING", "RUNNING", "SUSPENDED")


def state(job):
    return (HOME / f"{job}.state").read_text()


def set_state(job, text):
    (draft := HOME / f"{job}.{os.getpid()}").write_text(text)
    draft.replace(HOME / f"{job}.state")


def options_of(array):
    return json.loads((HOME / f"{array}.array").read_text())


def sbatch(script):
    text = Path(script).read_text()
    words = [shlex.split(line)[1] for line in text.splitlines() if line.startswith("#SBATCH")]
    options = dict(word[2:].partition("=")[::2] for word in words)
    last, _, at_once = options.get("array", "0-0%1")[2:].partition("%")
    array, size = len(list(HOME.glob("*.array"))) + 1, int(last) + 1
    if size > PLAN.get("max_array_size", 1001):
        sys.exit("sbatch: error: Batch job submission failed: Invalid job array specification")
    if array == PLAN.get("refused"):
        sys.exit("sbatch: error: Batch job submission failed: Invalid account")
    jobs = [f"{array}_{index}" for index in range(size)] if "array" in options else [str(array)]
    ahead = sum(path.read_text() in ACTIVE for path in HOME.glob("*.state"))
    options |= {"jobs": jobs, "at_once": int(at_once), "script": text, "ahead": ahead}
    (HOME / f"{array}.array").write_text(json.dumps(options))
    for job in jobs:
        set_state(job, "PENDING")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    subprocess.Popen([sys.executable, __file__, HOME, "schedule", str(array)], **quiet)
    if PLAN.get("interrupt_submission"):
        os.kill(os.getppid(), signal.SIGINT)
    print("Submitted batch job", array)


def schedule(array):
    options = options_of(array)
    with ThreadPoolExecutor(options["at_once"]) as nodes:
        nodes.map(lambda job: run(job, options), options["jobs"])


def run(job, options):
    fate = PLAN.get("fates", {}).get(job, PLAN.get("fate"))
    if fate in ("FAILED", "CANCELLED by 7"):  # before it could start
        set_state(job, fate)
    while state(job) == "PENDING":
        set_state(job, "RUNNING")
        ended = attempt(job, options, fate)
        if state(job) == "RUNNING":
            set_state(job, ended)
        fate = None


def attempt(job, options, fate):
    array, _, index = job.partition("_")
    busy = HOME / f"{job}.busy"
    environment = os.environ | {"SLURM_JOB_ID": job, "TOY_LOG": str(busy)}
    if index:
        environment |= {"SLURM_ARRAY_JOB_ID": array, "SLURM_ARRAY_TASK_ID": index}
    log = Path(options.get("error", options["output"]).replace("%A_%a", job).replace("%j", job))
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as stream:
        apart = {"stdout": stream, "stderr": stream, "start_new_session": True}
        process = psutil.Popen(
            ["bash", "-c", options["script"] + "\nexit"], env=environment, **apart
        )
    ended = None
    while process.poll() is None and state(job) != "CANCELLED by 7":
        if fate and busy.exists():
            ended, fate = befall(job, process, fate), None
        time.sleep(0.02)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    return ended or ("FAILED" if process.wait() else "COMPLETED")


def befall(job, process, fate):
    if fate == "warned":  # of the time limit, by sbatch's --signal
        for child in process.children():
            child.send_signal(signal.SIGUSR2)
    elif fate == "SUSPENDED":
        os.killpg(process.pid, signal.SIGSTOP)
        set_state(job, fate)
        polls = HOME / "polls"
        enough = len(polls.read_text()) + 4
        while len(polls.read_text()) < enough and state(job) == fate:
            time.sleep(0.02)
        set_state(job, "RUNNING")
        (HOME / f"{job}.resumed").touch()
        os.killpg(process.pid, signal.SIGCONT)
    elif fate == "OUT_OF_MEMORY":  # Linux kills the process that fits, and no other
        os.kill(int((HOME / f"{job}.busy").read_text().split()[0]), signal.SIGKILL)
        return fate
    else:
        os.killpg(process.pid, signal.SIGKILL)
        return fate


def sacct(*words):
    with (HOME / "polls").open("a") as polls:
        polls.write(".")
    if PLAN.get("no_accounting"):
        sys.exit("Slurm accounting storage is disabled")
    print("JobID|State")
    for job in options_of(words[-1])["jobs"]:
        array, _, index = job.partition("_")
        started = not index or state(job) in ACTIVE[1:] or (HOME / f"{job}.busy").exists()
        print(f"{job if started else f'{array}_[{index}%2]'}|{state(job)}")
        print(f"{job}.extern|COMPLETED")


def scancel(array):
    for job in options_of(array)["jobs"]:
        if state(job) in ACTIVE:
            set_state(job, "CANCELLED by 7")


def scontrol(verb, job):
    assert verb == "requeue"
    set_state(job, "PENDING")


def srun(*words):
    command = words[words.index(sys.executable) :]
    os.execv(command[0], command)


if __name__ == "__main__":
    globals()[sys.argv[2]](*sys.argv[3:])
