"""Why DeepWalk's link score on Pubmed is below the paper's: nodes that lose all their edges.

Each seed trains the configurations that won it in the published record, on each kind of split.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.command import DATA_DIR
from benchmarks.paper.claims import published_cases
from benchmarks.tabulate import print_table
from benchmarks.whole_job.gensim_script import embed
from runners.algos.arope import Arope
from runners.algos.base import NodeData
from runners.algos.deepwalk import DeepWalk
from runners.arrays import Array, Params, random_stream
from runners.graphs.graph import Graph
from runners.graphs.named import load
from runners.tasks.held_out_links import hide_edges
from runners.tasks.link_scores import pair_scores
from runners.tasks.metrics import auc
from runners.tasks.splits import Split, random_split

TEST_SHARE = 0.2


def uniform(graph: Graph, rng: np.random.Generator, val_share: float) -> Split:
    return random_split(np.arange(graph.edges), val_share, TEST_SHARE, rng)


def keeping_an_edge(graph: Graph, rng: np.random.Generator) -> Split:
    """Edges are hidden in random order, except for a node's last one."""
    pairs, left = graph.edge_list()[0], graph.degrees.copy()
    test: list[int] = []
    for edge in rng.permutation(graph.edges):
        if len(test) < round(TEST_SHARE * graph.edges) and left[pairs[edge]].min() > 1:
            left[pairs[edge]] -= 1
            test.append(edge)
    return Split(np.setdiff1d(np.arange(graph.edges), test), np.empty(0, int), np.sort(test))


SPLITS: dict[str, Callable[[Graph, np.random.Generator], Split]] = {
    "Uniform, 70 / 10 / 20 (ours)": partial(uniform, val_share=0.1),
    "Uniform, 80 / 20": partial(uniform, val_share=0),
    "80 / 20, each node keeps an edge": keeping_an_edge,
}


def measure(graph: Graph, split: str, params: dict[str, Params], seed: int) -> dict[str, float]:
    rng = random_stream(seed, "edge split")
    hidden = hide_edges(graph, SPLITS[split](graph, rng), "auc", "uniform", seed, rng)
    assert hidden is not None
    training, test = hidden.training, (hidden.test.edges, hidden.test.non_edges)
    linked = training.degrees > 0
    inner = [pairs[linked[pairs].all(axis=1)] for pairs in test]

    def scores(vectors: Array, parts: Sequence[Array]) -> list[Array]:
        return [pair_scores(vectors, vectors, pairs) for pairs in parts]

    deepwalk = DeepWalk().fit(NodeData(training), params["deepwalk"], seed, 1).vectors
    centred = (deepwalk - deepwalk[linked].mean(axis=0)) * linked[:, None]
    hierarchical = embed(training.adjacency, params["deepwalk"], seed, hs=1, negative=0)
    arope = Arope().fit(NodeData(training), params["arope"], seed, 1).vectors
    return {
        "Share of test edges with an isolated end": 1 - len(inner[0]) / len(test[0]),
        "Share of other non-edges that score above 0": (scores(deepwalk, inner)[1] > 0).mean(),
        "DeepWalk": auc(*scores(deepwalk, test)),
        "DeepWalk, pairs without an isolated end": auc(*scores(deepwalk, inner)),
        "DeepWalk, vectors centred": auc(*scores(centred, test)),
        "DeepWalk with hierarchical softmax (gensim)": auc(*scores(hierarchical, test)),
        "AROPE": auc(*scores(arope, test)),
        "Degree product": auc(*(training.degrees[pairs].prod(axis=1) for pairs in test)),
    }


def winners(dataset: str, seed: int) -> dict[str, Params]:
    """For each algorithm, the configuration with the best validation score of any tuner."""
    return {
        case.algo: max(
            (run.best for run in case.runs if run.summary["seed"] == seed), key=lambda t: t.val
        ).params
        for case in published_cases()
        if (case.dataset, case.task) == (dataset, "link_prediction")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    graph, params = load("pubmed", DATA_DIR).graph, [winners("pubmed", seed) for seed in seeds]

    with threadpool_limits(1):
        columns = [[measure(graph, split, params[s], s) for s in seeds] for split in SPLITS]
    rows = (
        [name, *(f"{fmean(each[name] for each in column):.3f}" for column in columns)]
        for name in columns[0][0]
    )
    print_table("Test AUC under the inner product", ["", *SPLITS], rows)


if __name__ == "__main__":
    main()
