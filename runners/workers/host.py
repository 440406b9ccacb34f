"""Run requests in this process: a worker's, or with `isolate=false` the caller's own."""

import mmap
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from runners.errors import one_line, reporting_errors
from runners.parallel import using_cores
from runners.process_state import limited_threads
from runners.workers import FAILED, OK, OUT_OF_MEMORY
from runners.workers.requests import Limits, Outcome, Pool, Request, Resource, T
from runners.workers.shared_memory import Shared, mapped


class Host:
    """Holds the resources. `cores` says how many this process may use just now."""

    def __init__(self, shared: Resource, cores: Callable[[], int]) -> None:
        with reporting_errors(shared, "warm_up"):
            shared.warm_up()
        self._shared, self._cores = shared, cores
        self._resources: dict[str, Resource] = {}

    def receive(self, name: str, resource: Resource) -> None:
        resource.warm_up()
        self._resources[name] = resource

    def run(self, request: Request[T]) -> Outcome[T]:
        given = self._shared, self._resources[request.resource], *filter(None, [request.folder])
        with limited_threads(request.threads), using_cores(self._cores):
            start = time.monotonic()
            try:
                value = request.call(*given)
            except request.fatal:
                raise
            except (Exception, SystemExit) as error:
                status = OUT_OF_MEMORY if "MemoryError" in type(error).__name__ else FAILED
                return Outcome(status, time.monotonic() - start, reason=one_line(error))
            return Outcome(OK, time.monotonic() - start, value)


class InlinePool(Pool):
    """Works in this process, where a debugger can follow. It cannot stop a running request."""

    inline = True

    def assign(
        self, shared: Resource, resources: Mapping[str, Resource], cores: int, workers: int
    ) -> None:
        self._host = Host(shared, lambda: cores)
        for name, resource in resources.items():
            self._host.receive(name, resource)

    def run(
        self, requests: Sequence[Request[T]], limits: Limits, deadline: float | None = None
    ) -> Iterator[Outcome[T]]:
        for request in requests:
            if deadline is not None and time.monotonic() > deadline:
                return
            yield self._host.run(request)


_host: Host  # a worker process has one, which the functions below reach from outside


def start(shared: Resource, share_path: str) -> int:
    """The file at `share_path` holds this worker's share of the cores, which the pool changes."""
    global _host
    share = memoryview(mapped(share_path, mmap.ACCESS_READ)).cast("i")
    _host = Host(shared, lambda: share[0])
    return os.getpid()


def receive(name: str, resource: Shared) -> None:
    _host.receive(name, resource.load())


def run(request: Request[T]) -> Outcome[T]:
    return _host.run(request)
