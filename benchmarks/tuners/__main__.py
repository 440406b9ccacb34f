"""Compare the tuners on stored tables of real trials. Prints Markdown."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tabulate import paired_interval, print_table
from benchmarks.tuners.cases import CASES
from benchmarks.tuners.contestants import OURS, VARIANTS
from benchmarks.tuners.measure import BUDGETS, TIMED_ALGORITHMS, TRIALS, measure
from benchmarks.tuners.table import Table
from runners.arrays import Array

Results = dict[tuple[str, Table], dict[str, Array]]
BY_TRIALS = [f"after {count}" for count in TRIALS]
BY_SECONDS = [f"{budget} units" for budget in BUDGETS]


def regrets(results: Results, tuner: str, tables: Sequence[Table], column: str) -> Array:
    """Cases × seeds, of the tuner's variant that does best on this very figure."""
    variants = [[results[name, table][column] for table in tables] for name in VARIANTS[tuner]]
    return np.array(min(variants, key=np.mean))


def compare(title: str, results: Results, tables: Sequence[Table], columns: list[str]) -> None:
    def cell(tuner: str, column: str) -> str:
        theirs, ours = (regrets(results, name, tables, column) for name in (tuner, OURS))
        if tuner == OURS:
            return f"{ours.mean():.2f}"
        low, high = paired_interval(theirs - ours)
        return f"{theirs.mean():.2f} ({low:+.2f}, {high:+.2f})"

    if tables:
        rows = ([tuner, *(cell(tuner, column) for column in columns)] for tuner in VARIANTS)
        print_table(f"{title} ({len(tables)} cases)", ["Tuner", *columns], rows)


def list_cases(title: str, results: Results, tables: Sequence[Table]) -> None:
    def row(table: Table) -> list[str]:
        cells = [
            " / ".join(f"{regrets(results, tuner, [table], c).mean():.2f}" for c in BY_TRIALS[1:])
            for tuner in VARIANTS
        ]
        name = table.case.name + (" (held out)" if table.case.held_out else "")
        return [name, f"{table.median:.3f}–{table.best:.3f}", f"{table.floor:.2f}", *cells]

    print_table(title, ["Case", "Median–best", "Floor", *VARIANTS], map(row, tables))


def list_choosing(results: Results, tables: Sequence[Table]) -> None:
    def row(tuner: str) -> list[str]:
        seconds = np.concatenate([results[VARIANTS[tuner][0], t]["choosing"] for t in tables])
        repeats = np.mean([results[VARIANTS[tuner][0], t]["repeats"] for t in tables])
        return [
            tuner,
            f"{repeats:.0%}",
            *(f"{1000 * s:.0f}" for s in (seconds.mean(), seconds.max())),
        ]

    header = ["Tuner", "Near-repeats", "Mean ms", "Most ms"]
    print_table("Wasted trials, and CPU time to choose one", header, map(row, VARIANTS))


def report(results: Results, tables: Sequence[Table]) -> None:
    print(f"In brackets: the 95 % paired interval of a tuner's regret less that of {OURS}.")
    real = [table for table in tables if not table.is_noise]
    groups = {
        "Development": [table for table in real if not table.case.held_out],
        "Held out": [table for table in real if table.case.held_out],
        "Held out, with the noise": [table for table in tables if table.case.held_out],
    }
    for name, group in groups.items():
        compare(f"{name}: regret by full trials", results, group, BY_TRIALS)
    for name, group in groups.items():
        timed = [table for table in group if table.case.algo in TIMED_ALGORITHMS]
        compare(f"{name}: regret by total seconds", results, timed, BY_SECONDS)
    list_cases("Regret after 3 / 10 trials", results, real)
    list_cases("Cases that are noise", results, [table for table in tables if table.is_noise])
    list_choosing(results, tables)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tuners", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--development", action="store_true", help="leave the held-out cases out")
    parser.add_argument("--keep", type=Path, help="store the replays here, and reuse stored ones")
    options = parser.parse_args()
    tables = [Table.load(case) for case in CASES if not (case.held_out and options.development)]
    with threadpool_limits(1):
        results = {
            (variant, table): measure(variant, table, options.seeds, options.keep)
            for variants in VARIANTS.values()
            for variant in variants
            for table in tables
        }
    report(results, tables)


if __name__ == "__main__":
    main()
