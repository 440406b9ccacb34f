"""The study's side of one worker: hand it an order, watch it, and replace it if it is lost."""

import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import psutil
from loky import BrokenProcessPool

from runners.algos.base import Algorithm
from runners.errors import InputError
from runners.tasks.base import Problem
from runners.trial import CRASHED, OUT_OF_MEMORY, TIMEOUT
from runners.workers import bench
from runners.workers.bench import Order, Outcome
from runners.workers.process import ChildProcess, cause_of_death

# If the whole command is being killed, the study must go too before it blames the trial.
GRACE_SECONDS = 0.5


@dataclass(frozen=True)
class Limits:
    """For one trial. None is no limit."""

    seconds: float | None = None
    gigabytes: float | None = None


class Worker:
    def __init__(self) -> None:
        self._process = ChildProcess()
        self._set_up: Future[int] | None = None
        self.held: set[str] = set()
        self._steps: list[Future[Any]] = []
        self._started: float | None = None

    def assign(self, algorithm: Algorithm, problems: Mapping[str, Problem]) -> None:
        """Begin a study. The process, with what it has imported, stays."""
        self._algorithm, self._problems = algorithm, problems
        self._set_up = None

    def wake(self) -> "Future[int]":
        if self._set_up is None:
            self._set_up = self._process.submit(bench.set_up, self._algorithm)
            self.held.clear()
        return self._set_up

    def start(self, order: Order) -> None:
        try:
            self._submit(order)
        except BrokenProcessPool:  # it died while idle, which is no fault of this trial
            self.stop()
            self._submit(order)

    def _submit(self, order: Order) -> None:
        self._steps = [self.wake()]
        if order.graph not in self.held:
            self.held.add(order.graph)
            problem = self._problems[order.graph]
            self._steps.append(self._process.submit(bench.receive, order.graph, problem))
        self._steps.append(self._process.submit(bench.carry_out, order))
        self._started = None

    @property
    def awaited(self) -> "Future[Any]":
        return self._steps[0]

    def poll(self, limits: Limits) -> Outcome | None:
        """The outcome of the order, once there is one."""
        try:
            while len(self._steps) > 1 and self._steps[0].done():
                self._steps.pop(0).result()
            if len(self._steps) > 1:
                return None
            self._started = self._started or time.monotonic()
            seconds = time.monotonic() - self._started
            if self._steps[0].done():
                outcome: Outcome = self._steps[0].result()
                return outcome
        except BrokenProcessPool as error:
            return self._lost(cause_of_death(error))
        return self._enforce(limits, seconds)

    def _enforce(self, limits: Limits, seconds: float) -> Outcome | None:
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

    def _lost(self, cause: str) -> Outcome:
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
