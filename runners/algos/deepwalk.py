"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): skip-gram over truncated random walks."""

from typing import ClassVar

import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm, NodeData, require_between, require_whole
from runners.arrays import Params
from runners.graphs.graph import Graph, symmetric_adjacency, unit_mean_adjacency


class DeepWalk(NodeAlgorithm):
    """`vectors` are skip-gram's input vectors and `context` its output vectors."""

    signals = ("place",)
    uses_labels = False
    positional = unsupervised = True
    # From python -m benchmarks.tuners.starts
    starts: ClassVar = {
        "classification": {"num_walks": 18, "walk_length": 80, "window": 7},
        "link_prediction": {"num_walks": 20, "walk_length": 79, "window": 17},
    }

    def check(self, params: Params) -> None:
        require_whole(params, "num_walks", "window", "dimension")
        require_whole(params, "walk_length", least=2)
        for name in ("num_walks", "walk_length", "window", "dimension"):
            require_between(params, name, 1, 10_000)
        require_between(params, "learning_rate", 1e-6, 0.5)

    def in_effect(self, params: Params) -> Params:
        """A window that is longer than the walk reaches no further node."""
        return params | {"window": min(params["window"], params["walk_length"] - 1)}

    def warm_up(self) -> None:
        pair = Graph(symmetric_adjacency(2, np.array([[0, 1]])))
        counts = dict.fromkeys(("num_walks", "walk_length", "window", "dimension"), 2)
        self.fit(NodeData(pair), counts | {"learning_rate": 0.1}, seed=0, threads=1)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        """Seconds, roughly: a cost for each step of a walk, and one for each pair in a window."""
        length = params["walk_length"]
        reaches = np.minimum(np.arange(1, params["window"] + 1), length - 1)
        pairs = float(np.mean(reaches * (2 * length - reaches - 1)))
        per_walk = (170 * length + 25 * pairs) * (0.25 + 0.75 * params["dimension"] / 64)
        return 0.01 + 1e-9 * nodes * (10_000 + params["num_walks"] * per_walk)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        from runners.algos.kernels.skipgram import NOISE_POWER, train
        from runners.algos.kernels.walks import Walks

        walks = Walks(data.graph, params["num_walks"], params["walk_length"], seed)
        inputs, outputs = train(
            walks, params["dimension"], params["window"], params["learning_rate"], seed, threads
        )
        # Skip-gram learns how much likelier a pair is than its negatives, which favour the nodes
        # that walks often visit. Adding the bias undoes that handicap of popular nodes.
        strengths = unit_mean_adjacency(data.graph).sum(axis=1)
        bias = NOISE_POWER * np.log(np.where(strengths > 0, strengths, 1))
        return Embedding(inputs, context=outputs, bias=bias[:, None])
