import os

import psutil
import pytest

from tests.cli.command import (
    TOY,
    line_count,
    refusal,
    run,
    running,
    spawn,
    summary,
    trials,
    wait_until,
)

# Three configurations in all, so the bad one is tried exactly once.
THREE = [*TOY, "tuner=random", "algo.space.steps=3", "algo.space.keep=0.5", "algo.space.noise=0"]


@pytest.mark.parametrize(
    ("fault", "settings", "status", "reason"),
    [
        ("raise", [], "failed", "IndexError"),
        ("spoil", [], "failed", "NaN"),
        ("short", [], "failed", "a row for each node"),
        ("exit", [], "failed", "SystemExit"),
        ("allocate", [], "out_of_memory", "Unable to allocate"),
        ("crash", ["isolate=true"], "crashed", "SIGSEGV"),
        ("killed", ["isolate=true"], "out_of_memory", "SIGKILL"),
        ("hang", ["isolate=true", "trial_timeout=3"], "timeout", "trial_timeout=3"),
        ("hog", ["isolate=true", "trial_memory=0.7"], "out_of_memory", "trial_memory=0.7"),
    ],
)
def test_a_bad_trial_is_recorded_and_the_study_goes_on(tmp_path, fault, settings, status, reason):
    run(*THREE, f"algo.fault={fault}", *settings, f"out={tmp_path}")
    rows = {row["param.kind"]: row for row in trials(tmp_path)}
    bad = rows.pop("bad")
    assert (bad["status"], bad["val"]) == (status, "") and reason in bad["note"]
    assert [row["status"] for row in rows.values()] == ["ok", "ok"]
    assert summary(tmp_path)["best"]["params"]["kind"] != "bad"


def test_a_study_without_a_good_trial_fails(tmp_path, capsys):
    message = refusal(capsys, *THREE, "algo.space.kind=bad", "algo.fault=spoil", f"out={tmp_path}")
    assert "None of the 1 full trials succeeded" in message and "NaN" in message
    assert not (tmp_path / "summary.json").exists()


def test_workers_are_reused_and_work_side_by_side(tmp_path):
    log = tmp_path / "fits"
    settings = [*TOY, "tuner=eautogr", "trials=3", "threads=2", "algo.pause=0.2"]
    settings.append("ablation_budget=0")
    process = spawn(*settings, f"out={tmp_path}", env=os.environ | {"TOY_LOG": str(log)})
    assert process.wait() == 0, process.stdout.read()
    process.stdout.close()
    workers = log.read_text().split()
    assert len(workers) == 28 and len(set(workers)) == 2 and len(set(workers[25:])) == 1
    assert not any(psutil.pid_exists(int(pid)) for pid in workers)


def test_a_worker_stuck_in_a_kernel_dies_with_the_command(tmp_path):
    settings = [*THREE, "algo.fault=hang", "algo.space.kind=bad", f"out={tmp_path}"]
    process = spawn(*settings, env=os.environ | {"TOY_LOG": str(tmp_path / "fits")})
    wait_until(lambda: line_count(tmp_path / "fits"))
    children = psutil.Process(process.pid).children(recursive=True)
    assert int((tmp_path / "fits").read_text()) in [child.pid for child in children]
    process.kill()
    process.communicate(timeout=30)
    wait_until(lambda: not running(children), seconds=20)
