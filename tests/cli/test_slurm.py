"""Sweeps on the stand-in for Slurm. Where the engine has no part, a job is a small function."""

import json
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from omegaconf import OmegaConf

from eautogr_cli import launchers, slurm
from eautogr_cli.launchers import Launcher
from eautogr_cli.main import main
from tests.cli.command import TOY, line_count, running, spawn, wait_until

SLURM = "hydra/launcher=submitit_slurm"
SWEEP = ["-m", *TOY, "tuner=random", "trials=2", "isolate=false"]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.plan()
        (folder / "polls").touch()
        script = Path(__file__).with_name("stand_in_slurm.py")
        for name in ("sbatch", "srun", "sacct", "scancel", "scontrol"):
            command = f'exec "{sys.executable}" "{script}" "{folder}" {name} "$@"'
            (folder / name).write_text(f"#!/bin/sh\n{command}\n")
            (folder / name).chmod(0o755)

    def plan(self, **faults):
        (self.folder / "plan.json").write_text(json.dumps(faults))

    def arrays(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("*.array"))]

    def states(self):
        return [path.read_text() for path in sorted(self.folder.glob("*.state"))]

    def launch(self, jobs, *keys, device="auto", gate=None):
        """Return the launcher's notes, and the jobs that came to their end.

        gate: a file for which each job waits, on its first attempt.
        """
        folder = self.folder

        def job(number):
            busy = Path(os.environ["TOY_LOG"])
            first = not busy.exists()
            busy.touch()
            while first and gate and not gate.exists():
                time.sleep(0.02)
            (folder / f"{number}.done").touch()

        launcher = Launcher([SLURM, *(f"hydra.launcher.{key}" for key in keys)], None, jobs, device)
        notes = launcher.launch([partial(job, number) for number in range(jobs)], folder / "out")
        return notes, sorted(int(path.stem) for path in folder.glob("*.done"))


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    (folder := tmp_path / "cluster").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(slurm, "SHORTEST_PAUSE", 0.1)
    yield Cluster(folder)
    for path in folder.glob("*.state"):
        path.write_text("CANCELLED by 7")


def test_each_job_is_shown_with_its_own_end(cluster, capsys, monkeypatch):
    monkeypatch.setattr("eautogr.terminal.PIPED_WIDTH", 400)
    fates = "FAILED", "CANCELLED by 7", "NODE_FAIL", "OUT_OF_MEMORY", "warned"
    cluster.plan(fates={f"1_{index}": fate for index, fate in enumerate(fates)})
    words = [*SWEEP, "seed=range(6)", "algo.pause=0.3", SLURM, "hydra.launcher.timeout_min=7"]
    assert main(["run", *words]) == 1
    shown = capsys.readouterr()
    rows = [line for line in shown.out.splitlines() if line.startswith("seed=")]
    expected = [
        "it failed (Slurm's job 1_0: FAILED)",
        "it was cancelled (Slurm's job 1_1: CANCELLED)",
        "its node failed (Slurm's job 1_2: NODE_FAIL)",
        "raise hydra.launcher.mem_gb (Slurm's job 1_3: OUT_OF_MEMORY)",
        "it passed hydra.launcher.timeout_min=7 (Slurm's job 1_4: TIMEOUT). The same command resum",
        " done ",
    ]
    for row, text in zip(rows, expected, strict=True):
        assert text in row
    assert "5 of 6 jobs failed" in shown.err
    assert all("never wrote results/.launcher/" in row for row in rows[:2])
    assert all(Path(row.partition("Log: ")[2].strip()).is_file() for row in rows[2:5])
    assert len(list(Path("results").glob("*/summary.json"))) == 1


def test_a_job_that_slurm_kills_at_the_limit_names_the_default(cluster):
    cluster.plan(fate="TIMEOUT")
    [note], done = cluster.launch(1, "stderr_to_stdout=true", gate=Path("never"))
    assert "timeout_min=60" in note and note.endswith("1_0_log.out") and not done


def test_a_job_that_is_requeued_at_the_limit_is_waited_for(cluster):
    cluster.plan(fate="warned")
    [note], done = cluster.launch(1, "max_num_timeout=1", "timeout_min=5", gate=Path("never"))
    assert note.startswith("Log: ") and done == [0]


def test_a_suspended_job_is_waited_for(cluster):
    cluster.plan(fate="SUSPENDED")
    [note], done = cluster.launch(1, gate=cluster.folder / "1.resumed")
    assert note.startswith("Log: ") and done == [0]


def test_a_cluster_without_sacct_still_runs_a_sweep(cluster, capsys):
    cluster.plan(no_accounting=True)
    assert cluster.launch(1)[1] == [0]
    assert capsys.readouterr().err.count("accounting storage is disabled") == 1


def test_a_cuda_sweep_is_submitted_from_a_machine_without_a_gpu(cluster, monkeypatch):
    monkeypatch.setattr("runners.algos.device.gpu_count", lambda: 0)
    cluster.plan(fate="FAILED")
    keys = ["partition=big", "mem_gb=3", "setup=[date]", "array_parallelism=1", "name=mine"]
    words = ["-m", "algo=gcn", "device=cuda", "seed=0,1", "threads=3", SLURM]
    main(["run", *words, *(f"hydra.launcher.{key}" for key in keys)])
    [array] = cluster.arrays()
    asked = {"gpus-per-node": "1", "cpus-per-task": "3", "partition": "big", "mem": "3GB"}
    assert array.items() >= (asked | {"array": "0-1%1", "job-name": "mine", "time": "60"}).items()
    assert "\ndate\n" in array["script"]


@pytest.mark.parametrize(
    ("device", "key", "gpus"),
    [
        ("auto", "qos=low", None),
        ("cuda:1", "partition=gpus", 2),
        ("cuda", "mem_per_gpu=8G", 1),
        ("cuda", "gres=scratch:1", 1),
        ("cuda", "gpus_per_node=4", 4),
        ("cuda", "gpus_per_task=1", None),
        ("cuda", "gres=gpu:a100:1", None),
        ("cuda", "additional_parameters={gpus:1}", None),
    ],
)
def test_a_gpu_is_asked_for_unless_the_user_has(monkeypatch, tmp_path, device, key, gpus):
    monkeypatch.setattr(slurm, "run_jobs", lambda calls, cluster, settings, at_once: settings)
    settings = Launcher([SLURM, f"++hydra.launcher.{key}"], None, 1, device).launch([], tmp_path)
    assert settings["gpus_per_node"] == gpus


def test_cpus_per_gpu_takes_the_place_of_cpus_per_task(cluster):
    cluster.plan(fate="FAILED")
    cluster.launch(1, "gpus_per_task=1", "cpus_per_gpu=4")
    [array] = cluster.arrays()
    assert array["cpus-per-gpu"] == "4" and "cpus-per-task" not in array


@pytest.mark.parametrize(("remote", "added"), [({}, True), ({"num_gpus": 0.5}, False)])
def test_ray_is_asked_for_a_gpu_too(monkeypatch, remote, added):
    ray = {"ray": {"remote": remote, "init": {"address": None}}}
    config = OmegaConf.create({"hydra": {"launcher": ray}})
    monkeypatch.setattr(Launcher, "_require_installed", lambda self: None)
    monkeypatch.setattr(launchers, "hydra_config", lambda *given, **options: config)
    overrides = Launcher(["hydra/launcher=ray"], None, 1, "cuda")._overrides
    assert ("++hydra.launcher.ray.remote.num_gpus=1" in overrides) == added


@pytest.mark.parametrize(
    ("launcher", "stop"), [("submitit_slurm", signal.SIGINT), ("submitit_local", signal.SIGTERM)]
)
def test_stopping_a_sweep_cancels_its_jobs(cluster, tmp_path, launcher, stop):
    words = [*SWEEP, "seed=0,1", "algo.pause=600", f"hydra/launcher={launcher}"]
    words += ["hydra.launcher.array_parallelism=1" if "slurm" in launcher else "threads=999"]
    log = cluster.folder / "1_0.busy"
    process = spawn(*words, env=os.environ | {"TOY_LOG": str(log)})
    wait_until(lambda: line_count(log))
    fitting = psutil.Process(int(log.read_text()))
    process.send_signal(stop)
    shown, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and "cancelled" in shown and "Traceback" not in shown
    wait_until(lambda: not running([fitting]), seconds=20)
    assert cluster.states() == ["CANCELLED by 7"] * 2 * ("slurm" in launcher)


def test_ctrl_c_while_sbatch_runs_cancels_what_it_queued(cluster):
    cluster.plan(interrupt_submission=True)
    with pytest.raises(KeyboardInterrupt):
        cluster.launch(2, gate=Path("never"))
    assert cluster.states() == ["CANCELLED by 7"] * 2


def test_a_large_sweep_goes_in_arrays_of_a_thousand(cluster):
    cluster.plan(fate="FAILED")
    notes, _ = cluster.launch(1002)
    assert [array["array"] for array in cluster.arrays()] == ["0-999%256", "0-1%2"]
    assert len(notes) == 1002 and "2_1: FAILED" in notes[-1]


def test_arrays_shrink_to_fit_and_a_refusal_costs_only_the_jobs_after_it(cluster):
    cluster.plan(max_array_size=2, refused=3)
    notes, done = cluster.launch(5, "array_parallelism=2")
    assert done == [0, 1, 2, 3]
    assert [(array["array"], array["ahead"]) for array in cluster.arrays()] == [("0-1%2", 0)] * 2
    refusal = "sbatch: error: Batch job submission failed: Invalid account"
    assert notes[4:] == [f"it was not submitted: {refusal}"]
