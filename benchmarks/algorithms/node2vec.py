"""node2vec against PecanPy in each of its exact modes: one thread each, and the same settings.

Both times hold making the walks and training on them.
"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.algorithms.deepwalk import PARAMS, PECANPY_RATE, SPLITS, train_pecanpy
from benchmarks.command import DATA_DIR
from benchmarks.defaults import Classification
from benchmarks.scoring import score
from benchmarks.tabulate import print_table
from runners.algos.base import NodeData
from runners.algos.deepwalk import Node2Vec
from runners.graphs.named import load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pecanpy", metavar="PYTHON", help="of an environment that has PecanPy")
    parser.add_argument("--dataset", default="blogcatalog")
    parser.add_argument("--modes", nargs="+", default=["SparseOTF", "DenseOTF", "PreComp"])
    options = parser.parse_args()
    dataset, algorithm = load(options.dataset, DATA_DIR), Node2Vec()
    task = Classification(known_label_count=True)
    splits = [task.prepare(dataset, seed) for seed in range(SPLITS)]
    algorithm.warm_up()

    def rows():
        for p, q in ((0.25, 4), (4, 0.25)):
            params, start = PARAMS | {"p": p, "q": q}, time.perf_counter()
            embedding = algorithm.fit(NodeData(dataset.graph), params, 0, 1)
            runs = {"eautogr": (embedding, ours := time.perf_counter() - start)}
            for mode in options.modes:
                settings = params | {"mode": mode, "seed": 0, "learning_rate": PECANPY_RATE}
                runs[f"PecanPy, {mode}"] = train_pecanpy(options.pecanpy, dataset.graph, settings)
            for name, (embedding, seconds) in runs.items():
                scores = [score(split, embedding, True) for split in splits]
                val, test = np.mean([(each.val, each.test.value) for each in scores], axis=0)
                times = f"{seconds:.2f}", f"{seconds / ours:.1f}"
                yield [f"{p}, {q}", name, *times, f"{val:.4f}", f"{test:.4f}"]

    print_table(
        options.dataset, ["p, q", "", "Seconds", "Times ours", "Validation", "Test"], rows()
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
