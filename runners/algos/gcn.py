"""GCN (Kipf and Welling, ICLR 2017), as a node classifier or a graph auto-encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import (
    Embedding,
    NodeAlgorithm,
    NodeData,
    TrainedModel,
    require_between,
    require_whole,
)
from runners.algos.device import check_device, pick_device
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError
from runners.graphs.graph import Graph, symmetric_adjacency

if TYPE_CHECKING:
    from runners.algos.egocnn.algorithms import GraphGCN
    from runners.algos.gcn_network import Network


@dataclass
class GCN(NodeAlgorithm):
    """Two layers. `dimension` is the auto-encoder's output; a classifier's vectors are `hidden`."""

    device: str = "auto"

    needs_features = True

    def __post_init__(self) -> None:
        check_device(self.device)

    def for_graphs(self) -> "GraphGCN":
        """The same settings, for classifying whole graphs."""
        from runners.algos.egocnn.algorithms import GraphGCN

        return GraphGCN(device=self.device)

    def check(self, params: Params) -> None:
        require_whole(params, "epochs", "hidden", "dimension")
        for name in ("hidden", "dimension"):
            require_between(params, name, 1, 10_000)
        require_between(params, "lr", 1e-9, 10)
        require_between(params, "dropout", 0, 1)
        require_between(params, "weight_decay", 0, 10)

    def warm_up(self) -> None:
        pair = Graph(symmetric_adjacency(2, np.array([[0, 1]])), csr_array(np.eye(2, dtype="f")))
        sizes = dict.fromkeys(("epochs", "hidden", "dimension"), 1)
        self.fit(
            NodeData(pair), sizes | dict.fromkeys(("lr", "dropout", "weight_decay"), 0.1), 0, 1
        )

    def work(self, params: Params, nodes: int, edges: int) -> float:
        """Seconds, roughly."""
        strips = -(-params["hidden"] // 16)
        epoch = 1e-3 + 1e-9 * (nodes * (300 + 150 * strips) + edges * (10 + 10 * strips))
        return 0.01 + (params["epochs"] + 3) * epoch

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        from runners.algos.gcn_network import classification_loss, initial_weights, link_loss

        features, labels = _features(data.graph), data.train_labels
        random = random_stream(seed, "gcn")
        outputs = params["dimension"] if labels is None else labels.shape[1]
        weights = initial_weights(features.shape[1], params["hidden"], outputs, random)
        settings = {
            "task": "link_prediction" if labels is None else "classification",
            "feature_scale": _typical_length(features),
        }
        network = self._network(TrainedModel(settings, weights), data.graph, seed)
        if labels is None:
            network.train(link_loss(data.graph, network.operators, random), params)
        else:
            network.train(classification_loss(data, network.device), params)
        return _embedding(network, settings)

    def apply(self, model: TrainedModel, graph: Graph) -> Embedding:
        """Run a model that `fit` returned on any graph with the same kind of features."""
        found, expected = _features(graph).shape[1], len(model.weights["weight1"])
        if found != expected:
            raise InputError(
                f"The model was trained on {expected:,} features, but this data has {found:,}."
            )
        return _embedding(self._network(model, graph, seed=0), model.settings)

    def _network(self, model: TrainedModel, graph: Graph, seed: int) -> "Network":
        from runners.algos.gcn_network import Network
        from runners.algos.gcn_operators import operators_for

        device = pick_device(self.device)
        features = _features(graph).astype(np.float32)
        features.data /= model.settings["feature_scale"]
        return Network(model.weights, operators_for(graph, features, seed, device), device)


def _features(graph: Graph) -> csr_array:
    if graph.features is None:
        raise InputError("GCN needs node features, and this data has none: give dataset.features.")
    return graph.features


def _typical_length(features: csr_array) -> float:
    """One divisor for all rows: dividing each by its own sum would blow up signed features."""
    values: Array = features.data
    squares = float(np.square(values, dtype=np.float64).sum())
    return (squares / np.count_nonzero(np.diff(features.indptr))) ** 0.5 if squares else 1.0


def _embedding(network: "Network", settings: dict[str, Any]) -> Embedding:
    hidden, output = network.infer()
    model = TrainedModel(settings, network.weights())
    if settings["task"] == "classification":
        return Embedding(hidden, class_logits=output, model=model)
    return Embedding(output, model=model)
