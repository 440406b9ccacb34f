"""The default run's AUC on the scaffold split of BBBP, for seeds 0 to 4.

Usage: python -m benchmarks.molecules.bbbp [KEY=VALUE ...]

It reads MoleculeNet's BBBP.csv from bbbp/ in the data folder. Finished runs stay in
results/bbbp-benchmark, and are not run again.
"""

import sys
from statistics import fmean

import eautogr
from benchmarks.command import DATA_DIR, measure
from benchmarks.tabulate import print_table


def scores(seed: int, keys: list[str]) -> list[float]:
    out = f"results/bbbp-benchmark/seed{seed}"
    data = ["dataset=smiles", f"dataset.path={DATA_DIR}/bbbp/BBBP.csv", "task.metric=auc"]
    measure(
        [sys.executable, "-m", "eautogr_cli", "run", *data, f"seed={seed}", f"out={out}", *keys]
    )
    result = eautogr.load(out)
    alone = result.leaderboard.set_index("algo").test["fingerprints"]
    return [
        result.val,
        result.test,
        result.test_se,
        alone,
        max(result.summary["baselines"].values()),
    ]


def main() -> None:
    rows = {str(seed): scores(seed, sys.argv[1:]) for seed in range(5)}
    rows["mean"] = [*map(fmean, zip(*rows.values(), strict=True))]
    header = ["Seed", "Validation", "Test", "Its error", "fingerprints alone", "Best baseline"]
    print_table("BBBP", header, ([name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()))


if __name__ == "__main__":
    main()
