"""What runs inside a worker: it holds a study's problems, and works on them when asked."""

import math
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from runners.algos.base import Algorithm
from runners.arrays import Params
from runners.errors import one_line, reporting_errors
from runners.tasks.base import ExportOptions, Problem, Scores
from runners.trial import FAILED, OK, OUT_OF_MEMORY


@dataclass(frozen=True)
class Order:
    """Evaluate `params` on a graph; or, with `export`, write the results for them to a folder."""

    graph: str
    params: Params
    seed: int
    threads: int = 1
    export: tuple[Path, ExportOptions] | None = None


@dataclass(frozen=True)
class Outcome:
    """`value` is the `Scores` of a trial or the notes of an export, if `status` is ok."""

    status: str
    seconds: float
    value: Any = None
    reason: str = ""


class Bench:
    def __init__(self, algorithm: Algorithm) -> None:
        with reporting_errors(algorithm, "warm_up"):
            algorithm.warm_up()
        self.algorithm = algorithm
        self.problems: dict[str, Problem] = {}
        self._threads = 0

    def carry_out(self, order: Order) -> Outcome:
        self._limit_threads(order.threads)
        problem = self.problems[order.graph]
        arguments = self.algorithm, order.params, order.seed, order.threads
        start = time.monotonic()
        try:
            value: Any
            if order.export is None:
                value = _finite(problem.evaluate(*arguments))
            else:
                value = problem.export(*arguments, *order.export)
        except (Exception, SystemExit) as error:
            if order.export is not None and isinstance(error, OSError):
                raise
            status = OUT_OF_MEMORY if "MemoryError" in type(error).__name__ else FAILED
            return Outcome(status, time.monotonic() - start, reason=one_line(error))
        return Outcome(OK, time.monotonic() - start, value)

    def _limit_threads(self, threads: int) -> None:
        if threads != self._threads:
            self._threads = threads
            threadpool_limits(threads)
            if "torch" in sys.modules:
                sys.modules["torch"].set_num_threads(threads)


def _finite(scores: Scores) -> Scores:
    test = (scores.test.value, scores.test.se) if scores.test else ()
    if not all(map(math.isfinite, (scores.val, scores.val_se, *test))):
        raise ValueError("the score is NaN")
    return scores


# A worker process has one bench, which these three calls reach from outside.
_bench: Bench


def set_up(algorithm: Algorithm) -> int:
    global _bench
    _bench = Bench(algorithm)
    return os.getpid()


def receive(graph: str, problem: Problem) -> None:
    problem.warm_up()
    _bench.problems[graph] = problem


def carry_out(order: Order) -> Outcome:
    return _bench.carry_out(order)
