import ctypes
import os
import time

import psutil
import pytest

from runners.workers.pool import InlinePool, Limits, WorkerPool
from runners.workers.requests import Request


class Counter:
    def __init__(self, name):
        self.name, self.warmed, self.kept = name, 0, []

    def warm_up(self):
        self.warmed += 1


def visit(shared, own):
    own.kept.append(None)
    return os.getpid(), own.name, shared.warmed, own.warmed, len(own.kept)


@pytest.fixture
def pool():
    pool = WorkerPool()
    pool.assign(Counter("shared"), {name: Counter(name) for name in "ab"}, 2)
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


def test_a_deadline_drops_what_is_running(pool):
    requests = [Request("a", lambda *_: time.sleep(99))]
    assert list(pool.run(requests, Limits(), time.monotonic() + 0.2)) == []


@pytest.mark.parametrize("inline", [False, True])
def test_an_error_is_an_outcome_unless_it_is_fatal(pool, inline):
    if inline:
        (pool := InlinePool()).assign(Counter("shared"), {"a": Counter("a")}, 1)
    (outcome,) = pool.run([Request("a", lambda *_: 1 / 0)], Limits())
    assert outcome.status == "failed" and "ZeroDivisionError" in outcome.reason
    with pytest.raises(ZeroDivisionError):
        values(pool, Request("a", lambda *_: 1 / 0, fatal=(ArithmeticError,)))
