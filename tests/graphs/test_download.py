import hashlib
import os
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from runners.errors import InputError
from runners.graphs import download
from runners.graphs.download import Remote, Wheel, fetch

CONTENT = b"MATLAB and then some data" * 1000
PIN = hashlib.sha256(CONTENT).hexdigest()
WHEEL = Wheel("toy==1.0", "toy/data")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        folder = self.path.split("/")[1]
        if folder == "together":
            self.server.barrier.wait(10)
        body = b"<html>Please log in</html>" if folder == "portal" else CONTENT
        self.send_response(404 if folder == "gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        cut = folder == "cut" or (folder == "flaky" and len(self.server.asked) == 1)
        self.wfile.write(body[:100] if cut else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def local_only(monkeypatch, tmp_path):
    """No proxy, and pip sees only a folder of wheels."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("PIP_"):
            monkeypatch.delenv(name)
    (tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "wheels").as_uri())


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.barrier = [], threading.Barrier(2)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def make_wheel(folder, content):
    with zipfile.ZipFile(folder / "toy-1.0-cp310-cp310-manylinux1_x86_64.whl", "w") as wheel:
        wheel.writestr("toy/data/a.mat", content)
        wheel.writestr(
            "toy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n"
        )
        wheel.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")


def failure(folder, remote, wheel=None):
    with pytest.raises(InputError) as caught:
        fetch(folder, [remote], wheel)
    assert remote.url in str(caught.value) and str(folder) in str(caught.value)
    assert not list(folder.glob("*"))
    return str(caught.value)


def test_only_missing_files_are_downloaded(tmp_path, server):
    (folder := tmp_path / "set").mkdir()
    (folder / "a.mat").write_bytes(b"the user's own")
    paths = fetch(folder, [Remote(f"{server.url}/ok/{name}.mat", PIN) for name in "ab"])
    assert [path.read_bytes() for path in paths] == [b"the user's own", CONTENT]
    assert server.asked == ["/ok/b.mat"] and sorted(folder.iterdir()) == paths


@pytest.mark.parametrize(
    ("where", "check", "cause"),
    [
        ("gone", {}, "HTTP 404"),
        ("cut", {}, "no full answer"),
        ("portal", {"sha256": PIN}, "not the expected file"),
        ("portal", {"magic": b"MATLAB"}, "not the expected file"),
    ],
)
def test_a_bad_answer_leaves_no_file(tmp_path, server, where, check, cause):
    assert cause in failure(tmp_path / "set", Remote(f"{server.url}/{where}/a.mat", **check))


def test_a_broken_transfer_is_tried_again(tmp_path, server):
    (path,) = fetch(tmp_path / "set", [Remote(f"{server.url}/flaky/a.mat", PIN)])
    assert path.read_bytes() == CONTENT and len(server.asked) == 2


def test_a_silent_server_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        remote = Remote(f"http://127.0.0.1:{silent.getsockname()[1]}/a.mat")
        assert "Timeout" in failure(tmp_path / "set", remote)


def test_a_folder_that_cannot_be_made_is_named(tmp_path, server):
    (tmp_path / "file").write_text("in the way")
    assert "cannot be written" in failure(tmp_path / "file/set", Remote(f"{server.url}/ok/a.mat"))


def test_two_jobs_can_download_at_once(tmp_path, server):
    remotes = [Remote(f"{server.url}/together/a.mat", PIN)]
    with ThreadPoolExecutor(2) as pool:
        jobs = pool.map(lambda _: fetch(tmp_path / "set", remotes)[0].read_bytes(), range(2))
        assert list(jobs) == [CONTENT, CONTENT]
    assert [path.name for path in (tmp_path / "set").iterdir()] == ["a.mat"]


def test_a_wheel_is_the_second_source(tmp_path, server):
    make_wheel(tmp_path / "wheels", CONTENT)
    (path,) = fetch(tmp_path / "set", [Remote(f"{server.url}/gone/a.mat", PIN)], WHEEL)
    assert path.read_bytes() == CONTENT and list(path.parent.iterdir()) == [path]


def test_a_wheel_must_match_the_hash_too(tmp_path, server):
    make_wheel(tmp_path / "wheels", b"something else")
    message = failure(tmp_path / "set", Remote(f"{server.url}/gone/a.mat", PIN), WHEEL)
    assert "HTTP 404" in message and "the wheel's a.mat is not the expected file" in message


def test_when_no_source_answers_both_are_named(tmp_path, server):
    message = failure(tmp_path / "set", Remote(f"{server.url}/gone/a.mat", PIN), WHEEL)
    assert "HTTP 404" in message and "pip did not get toy==1.0" in message
