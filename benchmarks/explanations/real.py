"""Explanations of real searches, replayed from the tuner benchmark's stored trials.

Rankings from 10 full trials are compared with one from over 100, and the verdicts are counted on
cases whose answer is known.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.explanations.peers import fanova, gaussian_process
from benchmarks.explanations.synthetic import METHODS, all_measures, column, names_the_top
from benchmarks.tabulate import print_table
from benchmarks.tuners.cases import BY_NAME
from benchmarks.tuners.replay import replay
from benchmarks.tuners.starts import start_for
from benchmarks.tuners.table import Table
from eautogr.components import build_tuner
from eautogr.config import compose_job
from runners.arrays import Array
from runners.explain.explanation import explain
from runners.explain.findings import Explanation
from runners.explain.scored_trials import ScoredTrials
from runners.graphs.profile import FULL
from runners.trial import Trial
from runners.tuners.base import Observation
from runners.workers import OK

RANKED_CASES = ("pubmed-arope-link_prediction", "cora-gcn-classification")
VERDICT_CASES = (
    "wikipedia-arope-classification",
    "wikipedia-deepwalk-classification",
    "blogcatalog-deepwalk-classification",
)
TUNERS = ("eautogr_plus", "eautogr", "random")


def as_trials(history: list[Observation]) -> list[Trial]:
    return [
        Trial(n, o.graph, "failed" if o.val is None else OK, o.params, o.val, val_se=o.val_se)
        for n, o in enumerate(history, 1)
    ]


def searches(
    table: Table, tuner_name: str, seeds: range
) -> Iterator[tuple[Explanation, ScoredTrials]]:
    tuner = build_tuner(compose_job([f"tuner={tuner_name}"]))
    for seed in seeds:
        run = replay(tuner, table, seed, trials=10, start=start_for(table.case))
        trials = as_trials(run.history)
        yield (
            explain(table.space, run.search.graphs, trials, seed),
            ScoredTrials.of(table.space, trials),
        )


def shown(shares: Array, names: list[str]) -> str:
    return ", ".join(f"{names[axis]} {shares[axis]:.0%}" for axis in np.argsort(-shares))


def compare_rankings(table: Table, seeds: range) -> None:
    names, rows = table.space.names, range(len(table.full.val))
    trials = as_trials([table.full.observation(FULL, row) for row in rows])
    everything = ScoredTrials.of(table.space, trials)
    truth = gaussian_process(everything)
    ours = column(explain(table.space, {FULL: table.full}, trials, 0), names, "share")
    print(f"\n{table.case.name}, from all {len(everything)} full trials")
    print("  Gaussian process (the reference):", shown(truth, names))
    print("  fANOVA:", shown(fanova(everything), names))
    print("  ours:", shown(ours, names))

    def row(tuner: str) -> list[str]:
        found = list(searches(table, tuner, seeds))
        shares = np.array([all_measures(explanation, names, seen) for explanation, seen in found])
        if np.isnan(shares[:, 0]).all():
            return [tuner, "never ranked"]
        right = names_the_top(shares, truth).mean(axis=0)
        errors = np.nanmean(np.abs(shares - truth), axis=(0, 2))
        cells = (f"{100 * top:.0f} / {100 * e:.0f}" for top, e in zip(right, errors, strict=True))
        ends = [
            [column(e, names, end) for end in ("low", "high")]
            for e, _ in found
            if e.verdict == "ranked"
        ]
        covered = np.mean([(low <= truth) & (truth <= high) for low, high in ends])
        return [tuner, *cells, f"{100 * covered:.0f}", shown(np.nanmean(shares[:, 0], 0), names)]

    print_table(
        "From 10 full trials: top hyperparameter right (%) / mean error of a share (points)",
        ["Tuner", *METHODS, "our intervals cover (%)", "our mean shares"],
        map(row, TUNERS),
    )


def count_verdicts(seeds: range) -> None:
    def row(name: str) -> list[str]:
        table = Table.load(BY_NAME[name])
        counts = (Counter(e.verdict for e, _ in searches(table, tuner, seeds)) for tuner in TUNERS)
        return [name, *(f"{n['ranked']} / {n['too_few']} / {n['noise']}" for n in counts)]

    title = "Verdicts: ranked / too few trials / noise"
    print_table(title, ["Case", *TUNERS], map(row, VERDICT_CASES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--first-seed", type=int, default=200, help="develop on lower ones")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for name in RANKED_CASES:
        compare_rankings(Table.load(BY_NAME[name]), seeds)
    count_verdicts(seeds)


if __name__ == "__main__":
    main()
