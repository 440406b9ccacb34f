"""Nodes that arrive after a run: their micro-F1 from `predict`, against that from a whole new run.

The first run has a random part of the nodes with all their labels. The new run has the whole graph
and the same labels. Both are judged by the labels of the late nodes.

For an embedding it also times, on one thread, matching the ids and placing the late nodes, against
one fit of the first run's winner on the whole graph.
"""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import eautogr
from benchmarks.command import DATA_DIR
from benchmarks.tabulate import fastest, print_table
from eautogr.components import build_algorithm
from eautogr.config import job_config
from runners.algos.base import NodeData
from runners.algos.model import MODEL_FILE, load_model
from runners.graphs.dataset import NodeDataset
from runners.graphs.named import load


def tables(data: NodeDataset, nodes: np.ndarray, algo: str) -> tuple[pd.DataFrame, object]:
    """The edges among `nodes`, and the features of those that have any."""
    pairs = data.graph.edge_list()[0]
    edges = pd.DataFrame(pairs[np.isin(pairs, nodes).all(axis=1)], columns=["source", "target"])
    if algo != "auto" or data.graph.features is None:
        return edges, None
    return edges, pd.Series(list(data.graph.features[nodes].toarray()), nodes)


def micro_f1(predictions: pd.DataFrame, truth: np.ndarray, late: np.ndarray) -> float:
    own = predictions[predictions.index.isin(late)]
    return 2 * truth[own.index, own.label].sum() / (len(own) + truth[late].sum())


def seconds(result: eautogr.Result, data: NodeDataset) -> tuple[float, float]:
    """Of placing, and of a fit."""
    model = load_model((result.folder / MODEL_FILE).read_bytes())
    algorithm = build_algorithm(job_config({"algo": result.best_algo}))
    inputs = vars(model.unlabelled(data.graph))

    def place() -> None:
        model.model.embed_nodes(NodeData(**inputs | {"match": model.trained_on.match(data)[0]}))

    with threadpool_limits(1):
        algorithm.warm_up()
        fit = fastest(lambda: algorithm.fit(NodeData(data.graph), result.best_params, 0, 1), 2)
        return fastest(place, 2), fit


def measure(data: NodeDataset, algo: str, share: float, seed: int) -> list[float]:
    every, truth = np.arange(data.graph.nodes), data.labels.matrix.toarray()
    order = np.random.default_rng(seed).permutation(every)
    late, early = map(np.sort, np.split(order, [round(share * len(order))]))
    labels = {node: np.flatnonzero(truth[node]).tolist() for node in early.tolist()}
    keys = {"algo": algo, "seed": seed, "progress": False, "ablation_budget": 0}
    (before, known), (edges, features) = (tables(data, nodes, algo) for nodes in (early, every))
    with TemporaryDirectory() as folder:
        first = eautogr.tune(before, labels, known, out=folder, **keys)
        times = () if algo == "auto" else seconds(first, data)
    refit = eautogr.tune(edges, labels, features, **keys).predictions
    with redirect_stdout(StringIO()):  # its notes would stand among the rows
        placed = first.predict(edges, features)
    return [micro_f1(placed, truth, late), micro_f1(refit, truth, late), *times]


def row(name: str, algo: str, share: float, seeds: list[int]) -> list[str]:
    data = load(name, DATA_DIR)
    placed, refit, *times = np.array([measure(data, algo, share, seed) for seed in seeds]).T
    gaps = placed - refit
    gap = f"{fmean(gaps):+.3f}" + (f" ± {stdev(gaps) / len(gaps) ** 0.5:.3f}" if seeds[1:] else "")
    cells = [name, algo, f"{share:g}", f"{fmean(placed):.3f}", f"{fmean(refit):.3f}", gap]
    if not times:
        return [*cells, "", "", ""]
    return [*cells, *(f"{1000 * fmean(own):.0f}" for own in times), f"{max(np.divide(*times)):.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=["cora", "pubmed", "blogcatalog"])
    parser.add_argument("--algos", nargs="+", default=["deepwalk", "prone", "auto"])
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1], help="that are late")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    header = ["Data set", "algo", "Late", "predict", "New run", "Gap", "Placing, ms", "Fit, ms"]
    rows = (
        row(name, algo, share, given.seeds)
        for name in given.datasets
        for algo in given.algos
        for share in given.shares
    )
    print_table("late nodes", [*header, "Worst ratio"], rows)


if __name__ == "__main__":
    main()
