import os
import shutil

import psutil
import pytest

from eautogr_cli import launchers
from eautogr_cli.launchers import Launcher
from eautogr_cli.main import main
from tests.cli.command import OWN, TOY, line_count, results, run, running, spawn, wait_until

SWEEP = [*TOY, "tuner=random", "trials=2", "seed=0,1", "-m", "task=auto,link_prediction"]


def sweep(*words, **options):
    process = spawn(*words, **options)
    shown, _ = process.communicate(timeout=240)
    return process.returncode, shown


def all_results(parent):
    return {folder.name: results(folder) for folder in parent.glob("demo-*")}


@pytest.fixture(scope="module")
def one_by_one(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one by one")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for seed in (0, 1):
            for task in ("auto", "link_prediction"):
                run(*TOY, "tuner=random", "trials=2", f"seed={seed}", f"task={task}")
    return all_results(folder / "results")


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_every_launcher_gives_the_results_of_single_runs(tmp_path, one_by_one, launcher):
    out = tmp_path / "résultats, 2"
    status, shown = sweep(*SWEEP, f"hydra/launcher={launcher}", f"out={out}", cwd=tmp_path)
    assert status == 0, shown
    assert len(one_by_one) == 4 and all_results(out) == one_by_one
    assert (out / "report.html").exists() and list(tmp_path.iterdir()) == [out]


def test_failed_jobs_stop_no_other_and_a_second_sweep_does_what_is_missing(tmp_path):
    log = tmp_path / "fits"
    # Without isolation a crash takes its whole job down, as running out of memory there would.
    words = ["-m", "--config-dir", OWN, "algo=toy", "algo.fault=crash,spoil,null", "seed=0,1"]
    words += ["algo.space.kind=bad", "tuner=random", "trials=1", "isolate=false", f"out={tmp_path}"]
    status, shown = sweep(*words, "hydra/launcher=joblib")
    assert status == 1 and "4 of 6 jobs failed" in shown
    table = shown[shown.index("what went wrong") :]
    assert (table.count("SIGSEGV"), table.count("None of the 1 full trials")) == (2, 2)
    first, _ = sorted(path.parent for path in tmp_path.glob("*/summary.json"))

    shutil.rmtree(first)
    status, shown = sweep(*words, "algo.fault=null", env=os.environ | {"TOY_LOG": str(log)})
    assert status == 0 and line_count(log) == 1 and "done before" in shown


def test_a_launcher_that_fails_still_ends_in_the_table(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))  # no sbatch
    assert main(["run", *SWEEP, "hydra/launcher=submitit_slurm", f"out={tmp_path}"]) == 1
    shown = capsys.readouterr()
    assert shown.out.count("the launcher gave no result") == 4 and "4 of 4 jobs" in shown.err


def test_no_process_outlives_a_killed_sweep(tmp_path):
    words = [*SWEEP, "algo.fault=hang", "algo.space.kind=bad", "hydra/launcher=joblib"]
    process = spawn(*words, f"out={tmp_path}", env=os.environ | {"TOY_LOG": str(tmp_path / "fits")})
    wait_until(lambda: line_count(tmp_path / "fits"))
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not running(children), seconds=20)


@pytest.mark.parametrize(
    ("overrides", "asked", "jobs", "threads"),
    [
        ([], None, 20, 8),
        (["hydra/launcher=joblib"], None, 20, 1),
        (["hydra/launcher=joblib"], None, 2, 4),
        (["hydra/launcher=joblib", "hydra.launcher.n_jobs=4"], None, 20, 2),
        (["hydra/launcher=submitit_local"], None, 20, 1),
        (["hydra/launcher=submitit_slurm", "hydra.launcher.cpus_per_task=16"], None, 20, 16),
        (["hydra/launcher=joblib"], 4, 20, 4),
    ],
)
def test_jobs_share_the_cores(monkeypatch, overrides, asked, jobs, threads):
    monkeypatch.setattr(launchers, "usable_cores", lambda: 8)
    assert Launcher(overrides, asked, jobs).threads == threads
