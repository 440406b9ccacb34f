import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm


class Smoothing(NodeAlgorithm):
    """Random vectors, averaged over neighbours a few times."""

    uses_labels = False

    def fit(self, data, params, seed, threads):
        graph, keep = data.graph, params["keep"]
        vectors = np.random.default_rng(seed).normal(size=(graph.nodes, params["dimension"]))
        strengths = graph.adjacency.sum(axis=1)[:, None] + 1e-9
        for _ in range(params["steps"]):
            vectors = keep * vectors + (1 - keep) * (graph.adjacency @ vectors) / strengths
        return Embedding(vectors)
