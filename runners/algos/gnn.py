"""A classic GNN with what makes it strong (Luo, Shi and Wu, NeurIPS 2024).

Each layer weighs a node and its neighbours apart, normalises, and adds to what came before.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import (
    Embedding,
    NodeAlgorithm,
    NodeData,
    NodeModel,
    require_between,
    require_whole,
)
from runners.algos.device import check_device, pick_device
from runners.algos.gcn import typical_length
from runners.algos.model import State
from runners.arrays import Array, Params, random_stream
from runners.graphs.graph import Graph, damped, neighbourhoods, normalised, symmetric_adjacency

if TYPE_CHECKING:
    from runners.algos.gnn_network import ResidualNetwork

STOPPING_SHARE = 0.1  # of the training labels, so that no validation label decides the epoch
MIN_STOPPING = 50
OTHER_GRAPH = (
    "This is no newer form of the training graph, so its labels are no inputs here, and the GNN "
    "may score lower. One that is tuned with shown=0 never relies on them."
)


@dataclass
class GNN(NodeAlgorithm):
    """It stops after `patience` checks without progress, and keeps the best weights."""

    device: str
    patience: int

    tasks = ("classification",)
    signals = ("features", "labels")
    needs_features = refit_for_test = True

    def __post_init__(self) -> None:
        check_device(self.device)
        require_whole(vars(self), "patience")

    def check(self, params: Params) -> None:
        require_whole(params, "epochs", "hidden", "layers")
        require_between(params, "hidden", 1, 10_000)
        require_between(params, "layers", 1, 100)
        require_between(params, "lr", 1e-9, 10)
        for name in ("dropout", "shown"):
            require_between(params, name, 0, 1)

    def warm_up(self) -> None:
        pair = Graph(symmetric_adjacency(2, np.array([[0, 1]])), csr_array(np.eye(2, dtype="f")))
        params = dict.fromkeys(("epochs", "hidden", "layers"), 1) | {
            "lr": 0.1,
            "dropout": 0.1,
            "shown": 0,
        }
        self.fit(NodeData(pair, np.arange(2), np.eye(2, dtype=bool)), params, 0, 1)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        hidden = params["hidden"]
        layer = 3e-4 + 1e-9 * hidden * (nodes * (4 + hidden / 12) + 0.4 * edges)
        return 0.05 + params["epochs"] * (params["layers"] + 1) * layer

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        from runners.algos.gnn_network import initial_weights

        assert data.train_nodes is not None and data.train_labels is not None
        features, random = data.graph.require_features(), random_stream(seed, "gnn")
        sizes = features.shape[1], data.class_count, len(neighbourhoods(data.graph))
        weights = initial_weights(*sizes, params, random)
        known = data.label_matrix() if params["shown"] else None
        model = GNNModel(weights, typical_length(features), known, self.device)
        network = model.network(data.graph, seed)
        order = random.permutation(len(data.train_nodes))
        held = int(STOPPING_SHARE * len(order))
        stopping, training = map(data.only, np.split(order, [held * (held >= MIN_STOPPING)]))
        model.weights = network.train(training, stopping, params, self.patience, seed)
        return model.embed_nodes(data)


@dataclass(eq=False)
class GNNModel(NodeModel):
    """Applies to any graph with the same kind of features.

    `known` has the training labels, which are inputs wherever their nodes are found again.
    """

    weights: dict[str, Array]
    feature_scale: float
    known: Array | None
    device: str

    @classmethod
    def restore(cls, state: State, device: str) -> Self:
        return cls(**dict[str, Any](state, device=device))

    def embed_nodes(self, data: NodeData) -> Embedding:
        related = data.match is None or not data.match.refusal
        labels = np.zeros((data.graph.nodes, len(self.weights["label"])), bool)
        if self.known is not None and related:
            labels = data.by_node(self.known)
        vectors, logits = self.network(data.graph, seed=0).infer(labels)
        notes = () if self.known is None or related else (OTHER_GRAPH,)
        return Embedding(vectors, class_logits=logits, model=self, notes=notes)

    def network(self, graph: Graph, seed: int) -> "ResidualNetwork":
        from runners.algos.gcn_operators import operators_for
        from runners.algos.gnn_network import ResidualNetwork

        device = pick_device(self.device)
        features = graph.require_features(len(self.weights["input"])).astype(np.float32)
        features.data /= self.feature_scale
        steps = [normalised(damped(each)) for each in neighbourhoods(graph)]
        return ResidualNetwork(self.weights, operators_for(steps, features, seed, device), device)
