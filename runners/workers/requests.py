"""What a worker is asked to do, and how it does it. It knows nothing of graphs or algorithms."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from runners.errors import one_line, reporting_errors
from runners.process_state import limited_threads
from runners.workers import FAILED, OK, OUT_OF_MEMORY

T = TypeVar("T")


class Resource(Protocol):
    """An object that is sent to a worker once, and stays there for many requests."""

    def warm_up(self) -> None: ...


@dataclass(frozen=True)
class Request(Generic[T]):
    """Run `call(shared, resource)`: the resource that all requests share, and the named one.

    An error of a type in `fatal` is raised in the caller. Any other becomes an `Outcome`.
    """

    resource: str
    call: Callable[..., T]
    threads: int = 1
    fatal: tuple[type[Exception], ...] = ()


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """It has a `value` if the `status` is ok, and otherwise a `reason`."""

    status: str
    seconds: float
    value: T | None = None
    reason: str = ""


class Host:
    """Holds the resources, in the process where the requests run."""

    def __init__(self, shared: Resource) -> None:
        with reporting_errors(shared, "warm_up"):
            shared.warm_up()
        self._shared = shared
        self._resources: dict[str, Resource] = {}

    def receive(self, name: str, resource: Resource) -> None:
        resource.warm_up()
        self._resources[name] = resource

    def run(self, request: Request[T]) -> Outcome[T]:
        with limited_threads(request.threads):
            start = time.monotonic()
            try:
                value = request.call(self._shared, self._resources[request.resource])
            except request.fatal:
                raise
            except (Exception, SystemExit) as error:
                status = OUT_OF_MEMORY if "MemoryError" in type(error).__name__ else FAILED
                return Outcome(status, time.monotonic() - start, reason=one_line(error))
            return Outcome(OK, time.monotonic() - start, value)


_host: Host  # a worker process has one, which these two functions reach from outside


def start_host(shared: Resource) -> int:
    global _host
    _host = Host(shared)
    return os.getpid()


def call_host(method: Callable[..., Any], *arguments: object) -> Any:
    return method(_host, *arguments)
