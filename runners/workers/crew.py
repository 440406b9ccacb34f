"""Share a round of orders between workers, and give back the outcomes in the orders' sequence."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait

from runners.algos.base import Algorithm
from runners.tasks.base import Problem
from runners.workers.bench import Bench, Order, Outcome
from runners.workers.worker import Limits, Worker

POLL_SECONDS = 0.05


class Crew:
    """Worker processes, which may serve one study after another.

    A round of one order always goes to the first worker, so only that one holds the full graph.
    """

    def __init__(self) -> None:
        self._workers: list[Worker] = []

    def assign(self, algorithm: Algorithm, problems: Mapping[str, Problem], size: int) -> None:
        self._workers += [Worker() for _ in range(size - len(self._workers))]
        self._size = size
        for worker in self._workers[:size]:
            worker.assign(algorithm, problems)
        self._workers[0].wake()  # the others start when there are orders for them

    def run(
        self, orders: Sequence[Order], limits: Limits, deadline: float | None = None
    ) -> Iterator[Outcome]:
        """At the `deadline`, on the monotonic clock, it drops what is running and ends."""
        waiting = dict(enumerate(orders))
        idle = self._workers[: self._size]
        busy: dict[Worker, int] = {}
        finished: dict[int, Outcome] = {}
        try:
            for position in range(len(orders)):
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

    def _next_for(self, worker: Worker, waiting: Mapping[int, Order]) -> int:
        """Keep a graph with one worker where possible: an algorithm may cache work on it."""
        others = {graph for each in self._workers[: self._size] for graph in each.held}
        others -= worker.held
        return min(waiting, key=lambda position: waiting[position].graph in others)

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()


class InlineCrew(Crew):
    """Works in this process, where a debugger can follow. It cannot stop a running trial."""

    def assign(self, algorithm: Algorithm, problems: Mapping[str, Problem], size: int) -> None:
        self._bench = Bench(algorithm)
        self._bench.problems.update(problems)

    def run(
        self, orders: Sequence[Order], limits: Limits, deadline: float | None = None
    ) -> Iterator[Outcome]:
        for order in orders:
            if deadline is not None and time.monotonic() > deadline:
                return
            yield self._bench.carry_out(order)
