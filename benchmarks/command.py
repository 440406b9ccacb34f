"""Time the `eautogr` command as a user meets it, with the memory of all its processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

EAUTOGR = str(Path(sys.executable).with_name("eautogr"))
DATA_DIR = os.environ.get("EAUTOGR_DATA", "datasets")
SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    """`gigabytes` is the peak of the summed resident memory, so shared libraries count twice."""

    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(command: Sequence[str], watch: Callable[[Cost], None] = lambda cost: None) -> Cost:
    """Run `command` to its end. `watch` is told the cost so far, ten times a second."""
    start, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        watch(Cost(time.monotonic() - start, peak / 1e9))
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(SAMPLE_SECONDS):
                raise SystemExit(f"{' '.join(command)} ended with status {status}")
            return Cost(time.monotonic() - start, peak / 1e9)
