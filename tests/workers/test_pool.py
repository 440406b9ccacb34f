import ctypes
import os
import threading
import time

import psutil
import pytest

from runners.parallel import side_by_side
from runners.workers.host import InlinePool
from runners.workers.pool import WorkerPool
from runners.workers.requests import Limits, Request


class Counter:
    def __init__(self, name):
        self.name, self.warmed, self.kept = name, 0, []

    def warm_up(self):
        self.warmed += 1


def visit(shared, own):
    own.kept.append(None)
    return os.getpid(), own.name, shared.warmed, own.warmed, len(own.kept)


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr("runners.workers.pool.START_SECONDS", 0)
    pool = WorkerPool()
    pool.assign(Counter("shared"), {name: Counter(name) for name in "ab"}, 2, 2)
    yield pool
    pool.stop()


def values(pool, *requests, limits=None):
    return [outcome.value for outcome in pool.run(requests, limits or Limits())]


def test_outcomes_keep_the_requests_order_and_a_resource_is_sent_once(pool):
    def slow(shared, own):
        time.sleep(0.5)
        return visit(shared, own)

    found = values(pool, Request("a", slow), Request("b", visit), Request("b", visit))
    assert [row[1:] for row in found] == [("a", 1, 1, 1), ("b", 1, 1, 1), ("b", 1, 1, 2)]
    assert len({row[0] for row in found} - {os.getpid()}) == 2
    pool.stop()
    assert not any(psutil.pid_exists(row[0]) for row in found)


def test_a_dead_or_overdue_worker_is_replaced_and_gets_its_resources_again(pool):
    faults = {"crashed": lambda *_: ctypes.string_at(0), "timeout": lambda *_: time.sleep(99)}
    for status, fault in faults.items():
        ((before, *_),) = values(pool, Request("a", visit))
        (outcome,) = pool.run([Request("a", fault)], Limits(seconds=1))
        ((after, *rest),) = values(pool, Request("a", visit))
        assert outcome.status == status and after != before and rest == ["a", 1, 1, 1]


def test_a_worker_that_grows_is_kept(pool):
    def grow(shared, own):
        own.kept.append(b"x" * 350_000_000)
        time.sleep(1.1)  # loky looks at a worker's memory once a second
        return os.getpid()

    requests = [Request("a", visit), Request("a", grow), Request("a", visit), Request("a", visit)]
    first, _, _, last = (values(pool, request)[0] for request in requests)
    assert last[0] == first[0] and last[-1] == 4


def test_a_request_takes_over_the_core_of_one_that_ends(pool, tmp_path):
    def long(shared, own):
        meeting = threading.Barrier(2, timeout=60)

        def piece(number):
            (tmp_path / str(number)).touch()
            meeting.wait()
            return (tmp_path / "ended").exists()

        return side_by_side(piece, range(2))

    def short(shared, own):
        while not (tmp_path / "0").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        (tmp_path / "ended").touch()
        return (tmp_path / "1").exists()

    assert values(pool, Request("a", long), Request("b", short)) == [[True, True], False]


def test_a_request_that_lacked_memory_runs_again_by_itself(pool, tmp_path):
    def neighbour(shared, own):
        if not (tmp_path / "neighbour").exists():
            (tmp_path / "neighbour").write_text(str(os.getpid()))
            time.sleep(99)
        return "neighbour"

    def hungry(shared, own):
        while not (tmp_path / "neighbour").exists() or not (tmp_path / "neighbour").read_text():
            time.sleep(0.01)
        if psutil.pid_exists(int((tmp_path / "neighbour").read_text())):
            raise MemoryError
        return "fed"

    assert values(pool, Request("a", hungry), Request("b", neighbour)) == ["fed", "neighbour"]


def test_so_does_one_that_lacked_it_before_its_turn_to_be_reported(pool, tmp_path):
    def earlier(shared, own):
        while not (tmp_path / "tried").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        (tmp_path / "freed").touch()
        return "earlier"

    def hungry(shared, own):
        if not (tmp_path / "freed").exists():
            (tmp_path / "tried").touch()
            raise MemoryError
        return "fed"

    assert values(pool, Request("a", earlier), Request("b", hungry)) == ["earlier", "fed"]


def test_only_one_worker_opens_the_gpu_and_a_lone_request_finds_its_kind(pool):
    def pid(shared, own):
        time.sleep(0.2)
        return os.getpid()

    first, second = values(pool, *(Request("a", pid, kind=kind) for kind in "xy"))
    assert first != second and values(pool, Request("a", pid, kind="y")) == [second]
    assert values(pool, *[Request("a", pid, kind="y", gpu=True)] * 3) == [first] * 3


def test_a_deadline_drops_what_is_running(pool):
    requests = [Request("a", lambda *_: time.sleep(99))]
    assert list(pool.run(requests, Limits(), time.monotonic() + 0.2)) == []


@pytest.mark.parametrize("inline", [False, True])
def test_an_error_is_an_outcome_unless_it_is_fatal(pool, inline):
    if inline:
        (pool := InlinePool()).assign(Counter("shared"), {"a": Counter("a")}, 1, 1)
    (outcome,) = pool.run([Request("a", lambda *_: 1 / 0)], Limits())
    assert outcome.status == "failed" and "ZeroDivisionError" in outcome.reason
    with pytest.raises(ZeroDivisionError):
        values(pool, Request("a", lambda *_: 1 / 0, fatal=(ArithmeticError,)))
