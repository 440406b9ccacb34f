"""A patch layer, a stack of graph layers, a readout and two dense layers."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from runners.algos.egocnn.batches import Encoded
from runners.algos.egocnn.layers import Attention, Batch, Convolution, EgoConvolution

DENSE_UNITS = 128
EPSILON = 1e-5


@dataclass(frozen=True)
class Shape:
    """kind: egocnn, gat or gcn. mean_size: of the training graphs; it scales the sum readout."""

    kind: str
    inputs: int
    neighbours: int
    layers: int
    channels: int
    tied: bool
    readout: str
    classes: int
    mean_size: float


class Normalisation(nn.Module):
    """Batch normalisation with no scale or shift of its own, then ReLU."""

    mean: Tensor
    variance: Tensor

    def __init__(self, channels: int, momentum: float) -> None:
        super().__init__()
        self.momentum = momentum
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("variance", torch.ones(channels))

    @property
    def scale(self) -> Tensor:
        return (self.variance + EPSILON).rsqrt()

    def forward(self, states: Tensor) -> Tensor:
        return functional.batch_norm(
            states, self.mean, self.variance, None, None, self.training, self.momentum, EPSILON
        ).relu_()


class GraphNetwork(nn.Module):
    """Tied layers share their weights, but each keeps its own running statistics."""

    def __init__(self, shape: Shape, dropout: float = 0.0, momentum: float = 0.1) -> None:
        super().__init__()
        self.shape, self.dropout = shape, dropout
        self.patch = nn.Linear(shape.inputs, shape.channels, bias=False)
        distinct = 1 if shape.tied else shape.layers
        self.distinct_layers = nn.ModuleList(_layer(shape) for _ in range(distinct))
        self.layers = [self.distinct_layers[depth % distinct] for depth in range(shape.layers)]
        self.norms = [Normalisation(shape.channels, momentum) for _ in range(shape.layers + 1)]
        self.statistics = nn.ModuleList(self.norms)
        self.dense = nn.Linear(2 * shape.channels, DENSE_UNITS)
        self.output = nn.Linear(DENSE_UNITS, shape.classes)

    @property
    def device(self) -> torch.device:
        return self.patch.weight.device

    @property
    def reads_arcs(self) -> bool:
        return self.shape.kind != "egocnn"

    @property
    def filters(self) -> list[Tensor]:
        """The matrix of each ego-convolution; none in a GAT or GCN."""
        return [layer.filters.weight for layer in self.layers if isinstance(layer, EgoConvolution)]

    def batches(self, encoded: Encoded) -> Iterator[Batch]:
        """All the graphs, in order, a few thousand rows at a time."""
        return (Batch(piece, self.device) for piece in encoded.pieces(self.reads_arcs))

    def states(self, batch: Batch) -> list[Tensor]:
        """rows × D after the patch layer, and after each graph layer."""
        states = [self.norms[0](self.patch(batch.patches))]
        for layer, norm in zip(self.layers, self.norms[1:], strict=True):
            states.append(norm(layer(states[-1], batch)))
        return states

    def readout(self, states: Tensor, batch: Batch) -> Tensor:
        """The graphs' embeddings."""
        return torch.cat([batch.total(states) / self.divisor(batch), batch.largest(states)], dim=1)

    def divisor(self, batch: Batch) -> Tensor | float:
        """Of the sum over a graph's nodes."""
        return batch.sizes if self.shape.readout == "mean_max" else self.shape.mean_size

    def logits(self, vectors: Tensor) -> Tensor:
        hidden = self.dense(functional.dropout(vectors, self.dropout, self.training)).relu_()
        return self.output(functional.dropout(hidden, self.dropout, self.training))

    def forward(self, batch: Batch) -> Tensor:
        return self.logits(self.readout(self.states(batch)[-1], batch))


def _layer(shape: Shape) -> nn.Module:
    if shape.kind == "egocnn":
        return EgoConvolution(shape.channels, shape.neighbours)
    return Attention(shape.channels) if shape.kind == "gat" else Convolution(shape.channels)
