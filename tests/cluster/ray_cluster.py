"""A sweep on a real Ray cluster of two nodes. Run it with `make test-ray`."""

import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.cli.command import TOY, results, run, spawn, wait_until

RAY = Path(sys.executable).with_name("ray")
ADDRESS = "127.0.0.1:6379"


@pytest.fixture
def cluster(monkeypatch):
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
                node = psutil.Popen([RAY, "start", *shared, *role], stdout=subprocess.DEVNULL)
                nodes.append(node)
                wait_until(lambda node=node: has_raylet(node) and listening(), pause=0.3)
            yield nodes
        finally:
            for node in nodes:
                for process in [*node.children(recursive=True), node]:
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


def test_a_sweep_runs_on_both_nodes_and_equals_single_runs(tmp_path, monkeypatch, request):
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
