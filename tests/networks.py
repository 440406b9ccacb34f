"""Small graphs and stand-in algorithms for tests."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import Candidate, Embedding, NodeAlgorithm
from runners.algos.baselines import baselines_for
from runners.graphs.dataset import Labels, NodeDataset
from runners.graphs.graph import Graph, symmetric_adjacency
from runners.graphs.readers.merge import merge_rows


def graph_of(source, **parts):
    pairs = np.array(source.edges, int).reshape(-1, 2)
    weights = np.array([weight for _, _, weight in source.edges(data="weight", default=1)])
    if source.is_directed():
        merged = merge_rows(len(source), *pairs.T, weights.astype(float), directed=True)
        return Graph(merged.adjacency, arcs=merged.arcs, **parts)
    return Graph(symmetric_adjacency(len(source), pairs, weights), **parts)


def oriented(graph, seed=0, mutual=0.2):
    """Each edge points one way at random, or both ways."""
    random, (pairs, weights) = np.random.default_rng([seed, 7]), graph.edge_list()
    ways = random.integers(2, size=(len(pairs), 1)) == [0, 1]
    ways |= random.random((len(pairs), 1)) < mutual
    return graph.with_edges(pairs, ways * weights[:, None])


def dataset_of(graph, classes=None, **parts):
    """`classes` is a class number per node (-1 for none), or a boolean matrix."""
    labels = None
    if classes is not None:
        matrix = classes if classes.ndim == 2 else classes[:, None] == np.arange(classes.max() + 1)
        labels = Labels(csr_array(matrix), [f"c{index}" for index in range(matrix.shape[1])])
    ids = np.array([f"n{node}" for node in range(graph.nodes)], object)
    return NodeDataset("test", graph, ids, labels, **parts)


def planted(blocks=3, size=400, seed=0):
    """A graph of equal communities, and the community of each node."""
    source = nx.planted_partition_graph(blocks, size, 8 / size, 1 / size, seed=seed)
    return graph_of(source), np.repeat(np.arange(blocks), size)


class Smoothing(NodeAlgorithm):
    """Noise averaged over neighbours: quick, and it does find communities."""

    uses_labels = False

    def __init__(self):
        self.seen = []

    def fit(self, data, params, seed, threads):
        self.seen.append(data)
        adjacency = data.graph.adjacency
        vectors = context = np.random.default_rng(seed).normal(size=(data.graph.nodes, 16))
        for _ in range(params.get("steps", 6)):
            context, vectors = vectors, (adjacency @ vectors + vectors)
            vectors /= data.graph.degrees[:, None] + 1
        return Embedding(vectors, context)


def evaluate(problem, algorithm, params, seed=0):
    return problem.evaluate(Candidate(algorithm, params), seed).scores


def export(problem, algorithm, params, folder):
    """Writes the final model and its predictions, and returns the notes."""
    model, predictions = problem.final_model(Candidate(algorithm, params), 0, 1, 10)
    return predictions.write(folder) + model.save_in(folder, problem.dataset, predictions, True)


def baselines(problem):
    """Their test scores."""
    task = "link_prediction" if hasattr(problem, "hidden") else "classification"
    found = baselines_for(problem.dataset, task, getattr(problem, "ranked", False))
    return {name: problem.best_of(each, 0, 1).scores.test for name, each in found.items()}
