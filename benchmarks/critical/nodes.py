"""Do tuned runs find the critical nodes of the generated sets? Five seeds, test graphs only.

Usage: python -m benchmarks.critical.nodes [FOLDER]

The runs are kept in FOLDER (default: results/critical-nodes), and finished ones are not repeated.
"""

import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.command import EAUTOGR
from benchmarks.critical.rankings import as_exported, precision, print_seeds, simple_rankings
from benchmarks.defaults import GraphClassification
from runners.algos.egocnn.algorithms import CRITICAL_METHODS
from runners.algos.model import MODEL_FILE, load_model
from runners.arrays import Array
from runners.graphs.collections.generated import alkane_alcohol, isomers
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_set import GraphSet
from runners.study.store import read_summary
from runners.tasks.critical.parts import relative_scores
from runners.tasks.metrics import auc

SEEDS = range(5)


def main(folder: Path) -> None:
    for collection in (alkane_alcohol(), isomers()):
        seeds = ",".join(map(str, SEEDS))
        sweep = [
            f"dataset={collection.name}",
            "algo=egocnn",
            "tuner=eautogr",
            f"seed={seeds}",
            "task.val_folds=1",
            "threads=1",
            "ablation_budget=0",
        ]
        out = folder / collection.name
        subprocess.run([EAUTOGR, "run", "-m", *sweep, f"out={out}"], check=True)
        table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        runs = sorted(path.parent for path in out.glob("*/summary.json"))
        for run in runs:
            for ranking, measures in score_run(collection, run).items():
                for measure, value in measures.items():
                    table[ranking][measure].append(value)
        accuracies = [read_summary(run)["best"]["test"] for run in runs]
        print_seeds(f"{collection.name}, at test accuracies of {accuracies}", table)


def score_run(collection: GraphCollection, run: Path) -> dict[str, dict[str, float]]:
    assert collection.true_nodes is not None
    problem = GraphClassification().prepare(collection, read_summary(run)["seed"])
    graphs = problem.test_graphs
    truth = collection.true_nodes[collection.graphs.nodes_of(problem.split.test)]
    classifier = load_model((run / MODEL_FILE).read_bytes(), "cpu").model
    rankings = {}
    for method in CRITICAL_METHODS:
        model = replace(classifier, critical=method)
        rankings[method] = as_exported(model, problem.data.train, graphs)
        rankings[f"{method} alone"] = relative_scores(graphs, model.critical_scores(graphs))
    rankings |= simple_rankings(problem.data.train, graphs)
    return {name: measure(collection.name, graphs, s, truth) for name, s in rankings.items()}


def measure(name: str, graphs: GraphSet, scores: Array, truth: Array) -> dict[str, float]:
    """Means over the graphs that have critical nodes."""
    beside_truth = np.bincount(graphs.neighbours, truth[graphs.sources], graphs.nodes) > 0
    rows = []
    for nodes in np.split(np.arange(graphs.nodes), graphs.starts[1:-1]):
        own, true = scores[nodes], truth[nodes]
        if not true.any():
            continue
        row = {"AUROC": auc(own[true], own[~true]), "precision": precision(own, true)}
        if name == "alkane_alcohol":
            judged = true | ~beside_truth[nodes]
            row["precision, carbon tolerated"] = precision(own[judged], true[judged])
        else:
            wider = true | (graphs.degrees[nodes] == 1)
            row["AUROC, with chain ends"] = auc(own[wider], own[~wider])
        rows.append(row)
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "results/critical-nodes"))
