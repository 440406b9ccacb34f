"""A sweep, and one study, on a real Ray cluster of two nodes. Run it with `make test-ray`."""

import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.cli.command import OWN, TOY, line_count, results, run, spawn, trials, wait_until

RAY = Path(sys.executable).with_name("ray")
ADDRESS = "127.0.0.1:6379"


@pytest.fixture
def private(tmp_path, monkeypatch):
    """The command's folder, which the nodes cannot see."""
    (folder := tmp_path / "private").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cluster(private, monkeypatch):
    """A head and a second node with one core each. Gives their processes."""
    interfaces = {name for name, state in psutil.net_if_stats().items() if state.isup}
    assert interfaces == {"lo"}, "Ray probes outside addresses: run this with make test-ray"
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    shared = ["--block", "--num-cpus=1", "--disable-usage-stats", "--node-ip-address=127.0.0.1"]
    shared.append("--object-store-memory=100000000")
    with tempfile.TemporaryDirectory() as scratch:  # short: Ray puts sockets in it
        head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"]
        nodes = []
        try:
            for role in (head, [f"--address={ADDRESS}"]):
                node = psutil.Popen(
                    with_hidden(private, [RAY, "start", *shared, *role]), stdout=subprocess.DEVNULL
                )
                nodes.append(node)
                wait_until(lambda node=node: has_raylet(node) and listening(), pause=0.3)
            yield nodes
        finally:
            for node in nodes:
                kill(node)


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    node.wait()


def has_raylet(node):
    assert node.poll() is None, "ray start failed"
    with suppress(psutil.NoSuchProcess):
        return any(child.name() == "raylet" for child in node.children())


def listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 6379)) == 0


def test_a_sweep_runs_on_both_nodes_and_equals_single_runs(private, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    settings = [*TOY, "tuner=random", "trials=3", "algo.pause=0.5"]
    for seed in range(4):
        run(*settings, f"seed={seed}")

    log = tmp_path / "fits"
    monkeypatch.setenv("TOY_LOG", str(log))
    nodes = request.getfixturevalue("cluster")
    launcher = ["hydra/launcher=ray", f"hydra.launcher.ray.init.address={ADDRESS}"]
    process = spawn("-m", *settings, "seed=range(4)", *launcher, "out=ray")
    seen = [set(), set()]

    def ended():
        for node, pids in zip(nodes, seen, strict=True):
            pids.update(child.pid for child in node.children(recursive=True))
        return process.poll() is not None

    wait_until(ended, seconds=300, pause=0.3)
    assert process.returncode == 0, process.stdout.read()
    workers = {int(pid) for pid in log.read_text().split()}
    assert all(workers & pids for pids in seen)
    single = {folder.name: results(folder) for folder in Path("results").iterdir()}
    assert {folder.name: results(folder) for folder in Path("ray").glob("demo-*")} == single


def with_hidden(folder, command):
    """The command, in a view of the disk in which the folder is empty."""
    script = 'mount -t tmpfs none "$0" && cd / && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, folder, *command]


def same_files(first, second):
    names = ("predictions.csv", "out_of_fold.csv", "embeddings.csv", "model.npz")
    return [(first / n).read_bytes() for n in names] == [(second / n).read_bytes() for n in names]


def test_a_study_survives_a_lost_node_and_equals_one_on_this_machine(private, monkeypatch, request):
    shutil.copytree(OWN, private / "own")
    settings = ["--config-dir", "own", "algo=toy", "tuner=eautogr", "trials=3", "algo.pause=0.4"]
    assert spawn(*settings, "algo.pause=0", "out=alone").wait() == 0

    log = private.parent / "fits"
    monkeypatch.setenv("TOY_LOG", str(log))
    _, second = request.getfixturevalue("cluster")
    process = spawn(*settings, f"cluster={ADDRESS}", "out=ray")

    def second_node_is_fitting():
        assert process.poll() is None, process.stdout.read()
        fits = log.read_text().split() if log.exists() else []
        return len(fits) > 4 and int(fits[-1]) in [p.pid for p in second.children(recursive=True)]

    wait_until(second_node_is_fitting, seconds=300, pause=0.02)
    kill(second)
    assert process.wait(300) == 0, process.stdout.read()
    assert trials(private / "ray") == trials(private / "alone")
    assert same_files(private / "ray", private / "alone")
    assert line_count(log) > len(trials(private / "ray"))


def test_auto_and_a_trials_limits_work_as_on_this_machine(private, cluster):
    faulty = [*TOY, "tuner=random", "algo.space.steps=3", "algo.space.keep=0.5"]
    faulty += ["algo.space.noise=0", "algo.fault=hang", "trial_timeout=2", "ablation_budget=0"]
    auto = ["algo.members=[label_spreading,prone,propagated_features]", "trials=2"]
    for name, settings in {"faulty": faulty, "auto": auto}.items():
        for place, keys in {"alone": [], "ray": [f"cluster={ADDRESS}"]}.items():
            process = spawn(*settings, *keys, f"out={name}-{place}")
            assert process.wait(300) == 0, process.stdout.read()
        assert trials(private / f"{name}-ray") == trials(private / f"{name}-alone")
        assert same_files(private / f"{name}-ray", private / f"{name}-alone")
    assert "timeout" in [row["status"] for row in trials(private / "faulty-ray")]

    process = spawn("algo=gcn", "device=cuda", f"cluster={ADDRESS}")
    assert process.wait(120) == 1 and "no CUDA device" in process.stdout.read()
