"""Share requests between worker processes, enforce their limits, and return outcomes in order."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any

import psutil
from loky import BrokenProcessPool

from runners.errors import InputError
from runners.workers import CRASHED, OUT_OF_MEMORY, TIMEOUT
from runners.workers.process import ChildProcess, cause_of_death
from runners.workers.requests import Host, Outcome, Request, Resource, T, call_host, start_host

# When the whole command is killed, a worker may die first. Waiting keeps that from being recorded
# as a crashed trial.
GRACE_SECONDS = 0.5
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Limits:
    """For one trial. None is no limit."""

    seconds: float | None = None
    gigabytes: float | None = None


class Worker:
    """The caller's side of one worker process: it watches it, and replaces it if it is lost."""

    def __init__(self) -> None:
        self._process = ChildProcess()
        self._set_up: Future[int] | None = None
        self.held: set[str] = set()
        self._steps: list[Future[Any]] = []
        self._started: float | None = None

    def assign(self, shared: Resource, resources: Mapping[str, Resource]) -> None:
        """Begin a study. The process, with what it has imported, stays."""
        self._shared, self._resources = shared, resources
        self._set_up = None

    def wake(self) -> "Future[int]":
        if self._set_up is None:
            self._set_up = self._process.submit(start_host, self._shared)
            self.held.clear()
        return self._set_up

    def start(self, request: Request[Any]) -> None:
        try:
            self._submit(request)
        except BrokenProcessPool:  # it died while idle, which is no fault of this trial
            self.stop()
            self._submit(request)

    def _submit(self, request: Request[Any]) -> None:
        self._steps = [self.wake()]
        if request.resource not in self.held:
            self.held.add(request.resource)
            resource = request.resource, self._resources[request.resource]
            self._steps.append(self._process.submit(call_host, Host.receive, *resource))
        self._steps.append(self._process.submit(call_host, Host.run, request))
        self._started = None

    @property
    def awaited(self) -> "Future[Any]":
        return self._steps[0]

    def poll(self, limits: Limits) -> Outcome[Any] | None:
        """The outcome of the request, once there is one."""
        try:
            while len(self._steps) > 1 and self._steps[0].done():
                self._steps.pop(0).result()
            if len(self._steps) > 1:
                return None
            self._started = self._started or time.monotonic()
            seconds = time.monotonic() - self._started
            if self._steps[0].done():
                outcome: Outcome[Any] = self._steps[0].result()
                return outcome
        except BrokenProcessPool as error:
            return self._on_death(cause_of_death(error))
        except PicklingError as error:
            cause = str(error.__cause__).strip('\n"').splitlines()[-1]
            raise InputError(
                f"algo cannot be sent to a worker process ({cause}). Create that object inside "
                "it, or set isolate=false."
            ) from None
        return self._enforce(limits, seconds)

    def _enforce(self, limits: Limits, seconds: float) -> Outcome[Any] | None:
        if limits.seconds is not None and seconds > limits.seconds:
            self.stop()
            return Outcome(TIMEOUT, seconds, reason=f"passed trial_timeout={limits.seconds:g} s")
        if limits.gigabytes is not None and self._gigabytes() > limits.gigabytes:
            self.stop()
            reason = f"passed trial_memory={limits.gigabytes:g} GB"
            return Outcome(OUT_OF_MEMORY, seconds, reason=reason)
        return None

    def _gigabytes(self) -> float:
        try:
            return float(psutil.Process(self.wake().result()).memory_info().rss / 1e9)
        except psutil.NoSuchProcess:
            return 0.0

    def _on_death(self, cause: str) -> Outcome[Any]:
        started = self._started
        self.stop()
        if started is None:
            raise InputError(f"A worker process died before it could start a trial: {cause}.")
        seconds = time.monotonic() - started
        time.sleep(GRACE_SECONDS)
        if "SIGKILL" in cause:
            reason = "its process was killed (SIGKILL), as the system does when memory runs out"
            return Outcome(OUT_OF_MEMORY, seconds, reason=reason)
        return Outcome(CRASHED, seconds, reason=f"its process died: {cause}")

    def stop(self) -> None:
        self._process.kill()
        self._set_up = None


class WorkerPool:
    """Worker processes, which may serve one study after another.

    A round of one request always goes to the first worker, so only that one holds its resource.
    """

    def __init__(self) -> None:
        self._workers: list[Worker] = []

    def assign(self, shared: Resource, resources: Mapping[str, Resource], size: int) -> None:
        self._workers += [Worker() for _ in range(size - len(self._workers))]
        self._size = size
        for worker in self._workers[:size]:
            worker.assign(shared, resources)
        self._workers[0].wake()  # the others start when there are requests for them

    def run(
        self, requests: Sequence[Request[T]], limits: Limits, deadline: float | None = None
    ) -> Iterator[Outcome[T]]:
        """At the `deadline`, on the monotonic clock, it drops what is running and ends."""
        waiting = dict(enumerate(requests))
        idle = self._workers[: self._size]
        busy: dict[Worker, int] = {}
        finished: dict[int, Outcome[T]] = {}
        try:
            for position in range(len(requests)):
                while position not in finished:
                    if deadline is not None and time.monotonic() > deadline:
                        return
                    while idle and waiting:
                        worker = idle.pop(0)
                        busy[worker] = self._next_for(worker, waiting)
                        worker.start(waiting.pop(busy[worker]))
                    wait([worker.awaited for worker in busy], POLL_SECONDS, FIRST_COMPLETED)
                    for worker in list(busy):
                        if (outcome := worker.poll(limits)) is not None:
                            finished[busy.pop(worker)] = outcome
                            idle.append(worker)
                yield finished.pop(position)
        finally:
            for worker in busy:
                worker.stop()

    def _next_for(self, worker: Worker, waiting: Mapping[int, Request[Any]]) -> int:
        """Keep a resource with one worker where possible, since work on it may be cached."""
        others = {name for each in self._workers[: self._size] for name in each.held}
        others -= worker.held
        return min(waiting, key=lambda position: waiting[position].resource in others)

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()


class InlinePool(WorkerPool):
    """Works in this process, where a debugger can follow. It cannot stop a running request."""

    def assign(self, shared: Resource, resources: Mapping[str, Resource], size: int) -> None:
        self._host = Host(shared)
        for name, resource in resources.items():
            self._host.receive(name, resource)

    def run(
        self, requests: Sequence[Request[T]], limits: Limits, deadline: float | None = None
    ) -> Iterator[Outcome[T]]:
        for request in requests:
            if deadline is not None and time.monotonic() > deadline:
                return
            yield self._host.run(request)
