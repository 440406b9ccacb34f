"""What keeping the directions gains, in the default run and for single algorithms.

Usage: python -m benchmarks.graphs.direction [generated] [chameleon] [collegemsg]

generated   three classes on a random graph, which only its directions tell apart; three seeds
chameleon   the ten published splits
collegemsg  who writes to whom next: recall@10 of the newest arcs, beside the baselines
"""

import sys
from statistics import fmean

import networkx as nx
import numpy as np

import eautogr
from benchmarks.command import DATA_DIR
from benchmarks.tabulate import print_table


def cyclic_classes(nodes: int, degree: int, seed: int) -> tuple[nx.DiGraph, dict[int, int]]:
    """Edges join nodes at random. One between two classes points from 0 to 1, 1 to 2 or 2 to 0.

    So each class has the same in- and out-degrees, and without directions there is nothing to see.
    """
    random, graph = np.random.default_rng([seed, 1]), nx.empty_graph(nodes, nx.DiGraph)
    classes = random.permutation(nodes) % 3
    for pair in nx.gnm_random_graph(nodes, nodes * degree // 2, seed).edges:
        u, v = random.permutation(pair).tolist()
        graph.add_edge(*((v, u) if (classes[v] + 1) % 3 == classes[u] else (u, v)))
    return graph, dict(enumerate(classes.tolist()))


def cell(results: list[eautogr.Result]) -> str:
    error = fmean(result.test_se for result in results) / len(results) ** 0.5
    return f"{fmean(result.test for result in results):.3f} ± {error:.3f}"


def both_ways(title: str, algos: list[str], runs: list[dict]) -> None:
    def row(algo: str) -> list[str]:
        return [algo] + [
            cell([eautogr.tune(**run, algo=algo, directed=way, progress=False) for run in runs])
            for way in (True, False)
        ]

    print_table(title, ["algo", "Directed", "Undirected"], map(row, algos))


def generated() -> None:
    graphs = (cyclic_classes(1500, 16, seed) for seed in range(3))
    runs = [{"graph": g, "labels": y, "seed": seed} for seed, (g, y) in enumerate(graphs)]
    both_ways("generated", ["auto", "deepwalk"], runs)


def chameleon() -> None:
    keys = {"graph": "chameleon_filtered", "data_dir": DATA_DIR}
    both_ways("chameleon", ["auto", "gnn"], [keys | {"published_split": k} for k in range(10)])


def collegemsg() -> None:
    path, rows = f"{DATA_DIR}/collegemsg/CollegeMsg.txt.gz", []
    for algo in ("auto", "deepwalk"):
        result = eautogr.tune(path, algo=algo, directed=True, time_column=3, progress=False)
        rows.append([algo, cell([result])])
    for name, score in sorted(result.summary["baselines"].items(), key=lambda each: -each[1]):
        rows.append([name, f"{score:.3f} ± {result.summary['baseline_errors'][name]['se']:.3f}"])
    print_table("collegemsg", ["algo", "Recall@10"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (generated, chameleon, collegemsg)}
    for name in sys.argv[1:] or tables:
        tables[name]()
