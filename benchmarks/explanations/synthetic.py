"""How often the explanation is right, on made-up functions whose true importance is known."""

import argparse
import time
from collections import Counter

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.explanations.functions import NOISE_SCENARIOS, SCENARIOS, SPACE, make_study
from benchmarks.explanations.peers import PEERS
from benchmarks.tabulate import print_table
from runners.arrays import Array, random_stream
from runners.explain.explanation import explain
from runners.explain.findings import Explanation
from runners.explain.scored_trials import ScoredTrials

METHODS = ["ours", "HyperDeco", *PEERS]


def column(explanation: Explanation, names: list[str], field: str) -> Array:
    """One field of the importance, in the space's order; NaN where nothing was ranked."""
    rows = {row.param: getattr(row, field) for row in explanation.importance}
    return np.array([rows[name] for name in names], float)


def all_measures(explanation: Explanation, names: list[str], scored: ScoredTrials) -> Array:
    """Methods × hyperparameters."""
    own = [column(explanation, names, field) for field in ("share", "hyperdeco")]
    return np.array([*own, *(peer(scored) for peer in PEERS.values())])


def names_the_top(shares: Array, truth: Array) -> Array:
    """No ranking counts as a wrong one."""
    return (shares.argmax(axis=-1) == truth.argmax()) & ~np.isnan(shares[..., 0])


def measure(name: str, seeds: range, seconds: list[float]) -> list[object]:
    """The scenario's row. `seconds` gets the CPU time of each explanation."""
    right, inert, covered = [], [], []
    for seed in seeds:
        study = make_study(SCENARIOS[name], random_stream(seed, name))
        start = time.process_time()
        explanation = explain(SPACE, study.graphs, study.trials, seed)
        seconds.append(time.process_time() - start)
        shares = all_measures(explanation, SPACE.names, ScoredTrials.of(SPACE, study.trials))
        right.append(names_the_top(shares, study.truth))
        inert.append(shares[:, study.truth.argmin()])
        if explanation.verdict == "ranked":
            low, high = (column(explanation, SPACE.names, end) for end in ("low", "high"))
            covered.append(((low <= study.truth) & (study.truth <= high))[study.truth > 0])
    figures = zip(np.mean(right, axis=0), np.nanmean(inert, axis=0), strict=True)
    cells = (f"{100 * top:.0f} / {100 * share:.1f}" for top, share in figures)
    return [name, *cells, f"{100 * np.mean(covered):.0f}", len(seeds) - len(covered)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", type=int, default=30, help="for each scenario")
    parser.add_argument("--first-seed", type=int, default=0, help="develop on 1000 and above")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.functions)

    seconds: list[float] = []
    print_table(
        "Top hyperparameter right (%) / mean share of the inert one (%)",
        ["Subgraphs, function", *METHODS, "our intervals cover (%)", "not ranked"],
        (measure(name, seeds, seconds) for name in SCENARIOS),
    )
    print()
    for name, scenario in NOISE_SCENARIOS.items():
        studies = (make_study(scenario, random_stream(seed, name, 1)) for seed in seeds)
        verdicts = Counter(explain(SPACE, s.graphs, s.trials, 0).verdict for s in studies)
        print(f"{name}: {dict(verdicts.most_common())}", flush=True)
    print(f"One explanation takes {np.median(seconds):.2f} CPU seconds.")


if __name__ == "__main__":
    with threadpool_limits(1):  # as in a run; idle BLAS threads would count as CPU time
        main()
