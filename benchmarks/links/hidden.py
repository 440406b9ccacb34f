"""How many hidden edges `predictions.csv` finds, judged outside the product.

Usage: python -m benchmarks.links.hidden [NAME ...] [--against COMMIT]

A fifth of a graph's edges is hidden. The default link task gets the rest as a CSV file, and its
predictions are scored with pandas alone. Nodes that are left without an edge take no part.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.command import DATA_DIR, ROOT, check_out
from benchmarks.tabulate import print_table
from runners.graphs.named import load

NAMES = ["cora", "pubmed", "blogcatalog", "wikipedia", "ppi"]


def hide_a_fifth(name: str, path: Path) -> pd.DataFrame:
    """Write the other edges to `path`, and return the hidden ones in both directions."""
    pairs = np.random.default_rng(0).permutation(load(name, DATA_DIR).graph.edge_list()[0])
    hidden, shown = np.split(pairs, [len(pairs) // 5])
    pd.DataFrame(shown, columns=["source", "target"]).to_csv(path, index=False)
    hidden = hidden[np.isin(hidden, shown).all(axis=1)]
    return pd.DataFrame(np.vstack([hidden, hidden[:, ::-1]]), columns=["node", "target"])


def recalls(predictions: Path, hidden: pd.DataFrame) -> pd.Series:
    """For each node with a hidden edge, the share of them among its ten best links."""
    found = hidden.merge(pd.read_csv(predictions).query("rank <= 10"), how="left")
    return found["rank"].notna().groupby(found.node).mean()


def study(source: Path, edges: Path, algo: str, out: Path) -> dict:
    words = ["dataset=file", f"dataset.edges={edges}", f"algo={algo}", f"out={out}"]
    command = [sys.executable, "-m", "eautogr_cli", "run", *words]
    subprocess.run(command, cwd=source, check=True, stdout=subprocess.DEVNULL)
    return json.loads((out / "summary.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--against", metavar="COMMIT", help="also run this commit's code")
    options = parser.parse_args()
    means: dict[str, list[float]] = {"now": [], "then": []}

    def rows(folder: Path):
        earlier = options.against and check_out(options.against, folder / "earlier")
        for name in options.names:
            hidden = hide_a_fifth(name, edges := folder / f"{name}.csv")
            for algo in ("deepwalk", "arope"):
                cells = []
                for key, source in {"now": ROOT, "then": earlier}.items():
                    if source:
                        summary = study(source, edges, algo, out := folder / f"{name}-{algo}-{key}")
                        found, best = recalls(out / "predictions.csv", hidden), summary["best"]
                        means[key].append(found.mean())
                        cells.append(f"{found.mean():.3f} ± {found.sem():.3f}")
                    if key == "now":
                        cells.append(f"{best['test']:.3f} ± {best['test_se']:.3f}")
                        cells.append(f"{max(summary['baselines'].values()):.3f}")
                yield [name, algo, *cells]
        now, *then = (f"{fmean(values):.3f}" for values in means.values() if values)
        yield ["mean", "", now, "", "", *then]

    header = ["Graph", "Algorithm", "predictions.csv", "The run's test score", "Its best baseline"]
    with TemporaryDirectory() as folder:
        print_table(
            "Recall@10", header + [options.against] * bool(options.against), rows(Path(folder))
        )


if __name__ == "__main__":
    main()
