"""Your own algorithm, by example: GraphSAGE (Hamilton et al., 2017) from torch-geometric.

eautogr run --config-dir examples/graphsage algo=graphsage dataset=cora
"""

from dataclasses import dataclass

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch_geometric.nn import GraphSAGE

from runners.algos.base import (
    Embedding,
    NodeAlgorithm,
    NodeData,
    NodeModel,
    require_between,
    require_whole,
)
from runners.arrays import Params


@dataclass
class GraphSage(NodeAlgorithm):
    """Full-batch and on the CPU. It reads no edge weights."""

    layers: int = 2

    needs_features = True

    def check(self, params: Params) -> None:
        require_whole(params, "epochs", "hidden")
        require_between(params, "dropout", 0, 1)

    def work(self, params: Params, nodes: int, edges: int) -> float:
        return params["epochs"] * params["hidden"] * (2000 + nodes + edges)

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> NodeModel:
        graph, sizes = data.pyg, (data.pyg.num_features, params["hidden"], data.class_count)
        model = Network(*sizes, self.layers, params["dropout"], params["aggregation"])
        optimiser = torch.optim.Adam(model.parameters(), lr=params["lr"])
        for _ in range(params["epochs"]):
            optimiser.zero_grad()
            output = model.head(model(graph.x, graph.edge_index))
            loss = (
                class_loss(output, data)
                if data.class_count
                else link_loss(output, graph.edge_index)
            )
            loss.backward()
            optimiser.step()
        return model


class Network(torch.nn.Module, NodeModel):
    """As a `NodeModel` it is saved with the results, and `eautogr predict` applies it."""

    def __init__(
        self, inputs: int, hidden: int, classes: int, layers: int, dropout: float, aggregation: str
    ) -> None:
        super().__init__()
        self.narrow = torch.nn.Linear(inputs, hidden)  # keeps each message small
        self.sage = GraphSAGE(hidden, hidden, layers, dropout=dropout, aggr=aggregation)
        self.head = torch.nn.Linear(hidden, classes) if classes else torch.nn.Identity()

    def forward(self, features: torch.Tensor, arcs: torch.Tensor) -> torch.Tensor:
        return self.sage(self.narrow(features), arcs)

    def embed_nodes(self, data: NodeData) -> Embedding:
        vectors = self(data.pyg.x, data.pyg.edge_index)
        return Embedding(vectors, class_logits=self.head(vectors) if data.class_count else None)


def class_loss(logits: torch.Tensor, data: NodeData) -> torch.Tensor:
    loss = binary_cross_entropy_with_logits if data.multi_label else cross_entropy
    return loss(logits[data.train_nodes], torch.tensor(data.train_labels, dtype=torch.float32))


def link_loss(vectors: torch.Tensor, arcs: torch.Tensor) -> torch.Tensor:
    """A node should score higher with its neighbour than with a random node."""
    sources, targets = arcs
    others = torch.randint_like(targets, len(vectors))
    gap = vectors.index_select(0, targets) - vectors.index_select(0, others)
    margins = (vectors.index_select(0, sources) * gap).sum(dim=1)
    return binary_cross_entropy_with_logits(margins, torch.ones_like(margins))
