"""Your own algorithm, by example: GraphSAGE (Hamilton et al., 2017) from torch-geometric.

eautogr run --config-dir examples/graphsage algo=graphsage dataset=cora
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch_geometric.nn import GraphSAGE

from runners.algos.base import Embedding, NodeAlgorithm, NodeData, require_between, require_whole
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

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        torch.manual_seed(seed)
        features = torch.from_numpy(data.graph.features.toarray())
        arcs = torch.from_numpy(np.array(data.graph.adjacency.nonzero(), np.int64))
        hidden, labels = params["hidden"], data.train_labels
        narrow = torch.nn.Linear(features.shape[1], hidden)  # keeps each message small
        sage = GraphSAGE(
            hidden, hidden, self.layers, dropout=params["dropout"], aggr=params["aggregation"]
        )
        head = torch.nn.Identity() if labels is None else torch.nn.Linear(hidden, labels.shape[1])
        model = torch.nn.ModuleList([narrow, sage, head])

        optimiser = torch.optim.Adam(model.parameters(), lr=params["lr"])
        for _ in range(params["epochs"]):
            optimiser.zero_grad()
            output = head(sage(narrow(features), arcs))
            (link_loss(output, arcs) if labels is None else class_loss(output, data)).backward()
            optimiser.step()

        model.eval()
        with torch.no_grad():
            vectors = sage(narrow(features), arcs)
            logits = None if labels is None else head(vectors).numpy()
        return Embedding(vectors.numpy(), class_logits=logits)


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
