"""Time and memory of `eautogr run dataset=pubmed algo=arope`, beside release 0.1.0.

python -m benchmarks.runs.pubmed [KEY=VALUE ...]

The two take turns. Each row is the median of five runs, after one that may download and compile.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR, RELEASE, ROOT, Cost, check_out, measure, run_from
from benchmarks.tabulate import print_table

RUNS = 5


def row(label: str, costs: list[Cost]) -> list[str]:
    seconds, gigabytes = median(c.seconds for c in costs), median(c.gigabytes for c in costs)
    return [label, f"{seconds:.2f}", f"{gigabytes:.2f}"]


def main() -> None:
    words = ["dataset=pubmed", "algo=arope", *sys.argv[1:]]
    with TemporaryDirectory() as folder:
        sources = {"now": ROOT, "release": check_out(RELEASE, Path(folder, "release"))}
        costs: dict[str, list[Cost]] = {name: [] for name in sources}
        for run in range(RUNS + 1):
            for name, source in sources.items():
                costs[name].append(run_from(source, [*words, f"out={folder}/{name}{run}"]))
        ended = [run_from(ROOT, [*words, f"out={folder}/now0"]) for _ in range(RUNS)]
    rows = [
        row("`eautogr --help`", [measure([EAUTOGR, "--help"]) for _ in range(RUNS)]),
        row(f"`eautogr run {' '.join(words)}`", costs["now"][1:]),
        row("The same in release 0.1.0", costs["release"][1:]),
        row("Again, once its study has ended", ended),
    ]
    print_table("The first command", ["Command", "Seconds", "GB"], rows)


if __name__ == "__main__":
    main()
