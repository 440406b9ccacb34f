"""Link scores from the edges alone, without their weights. Most are sums over short walks.

Each score is symmetric, so it also compares pairs that start at different nodes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from runners.algos.base import (
    Embedding,
    LinkScores,
    NodeAlgorithm,
    NodeData,
    NodeModel,
    require_between,
    require_whole,
)
from runners.arrays import Params


@dataclass
class WalkSums(NodeModel):
    """A walk of k steps counts `per_step[k − 1]`, less for the degrees of the nodes on its way.

    It is divided by each such degree to this `power`, or with None by its logarithm.
    """

    per_step: list[float]
    power: float | None

    def embed_nodes(self, data: NodeData) -> Embedding:
        from runners.algos.kernels.walk_sums import walk_sums

        adjacency, degrees = data.graph.adjacency, np.maximum(data.graph.degrees, 1).astype("f")
        factors = 1 / np.log(degrees.clip(2)) if self.power is None else degrees**-self.power
        steps = np.array(self.per_step, float)
        rows = partial(walk_sums, adjacency.indptr, adjacency.indices, factors, steps)
        return Embedding(link_scores=LinkScores(rows, slow=len(steps) > 2))


@dataclass
class ScaledDegrees(NodeModel):
    factor: float

    def embed_nodes(self, data: NodeData) -> Embedding:
        degrees = data.graph.degrees.astype(np.float32)
        scaled = self.factor * degrees
        return Embedding(link_scores=LinkScores(lambda nodes: scaled[nodes, None] * degrees))


class _LinkHeuristic(NodeAlgorithm):
    tasks = ("link_prediction",)
    positional = True


class DegreeProduct(_LinkHeuristic):
    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        return ScaledDegrees(1)


class RandomGuess(_LinkHeuristic):
    """All links tie, and ties are scored as the mean over their orders."""

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        return ScaledDegrees(0)


class AdamicAdar(_LinkHeuristic):
    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        return WalkSums([0, 1], None)


class PathsOfLengthThree(_LinkHeuristic):
    """Kovács et al. (Nature Communications, 2019), whose `power` is 0.5."""

    def check(self, params: Params) -> None:
        require_between(params, "power", 0, 4)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        return WalkSums([0, 0, 1], params["power"])


class PersonalisedPageRank(_LinkHeuristic):
    def check(self, params: Params) -> None:
        require_between(params, "restart", 1e-6, 1)
        require_whole(params, "steps", least=2)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        restart, steps = params["restart"], range(1, params["steps"] + 1)
        return WalkSums([restart * (1 - restart) ** step for step in steps], 1)
