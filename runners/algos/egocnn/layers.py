"""The three kinds of layer. Each maps rows × D states to rows × D, before normalisation."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from runners.algos.egocnn.batches import Encoded
from runners.arrays import Array

MAX_MODE = 2  # of torch.embedding_bag


class Batch:
    """Encoded graphs on a device. Each tensor is made when a layer first asks for it."""

    def __init__(self, encoded: Encoded, device: torch.device) -> None:
        self.encoded, self.device = encoded, device
        self.patches = self.tensor(encoded.patches)
        self.copies = self.tensor(encoded.copies)
        self.starts = self.tensor(encoded.starts[:-1])
        self.rows = torch.arange(len(encoded.copies), device=device)
        self.sizes = self.tensor(np.add.reduceat(encoded.copies, encoded.starts[:-1])[:, None])

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @cached_property
    def slots(self) -> Tensor:
        """Each row, then its table. An empty slot points one past the last row."""
        rows = len(self.encoded.table)
        table = np.column_stack([np.arange(rows), self.encoded.table % (rows + 1)])
        return self.tensor(table.ravel())

    @cached_property
    def arcs(self) -> Tensor:
        """2 × arcs, from a neighbour to its row; then a loop at each row."""
        rows = np.arange(len(self.encoded.copies))
        targets = np.repeat(rows, np.diff(self.encoded.indptr))
        return self.tensor(np.block([[self.encoded.neighbours, rows], [targets, rows]]))

    @cached_property
    def arc_weights(self) -> Tensor:
        """1 / √((deg u + 1)(deg v + 1)) for each of `arcs`."""
        scale = self.tensor((np.diff(self.encoded.indptr) + 1).astype(np.float32)).rsqrt()
        return scale[self.arcs].prod(dim=0)[:, None]

    @cached_property
    def owners(self) -> Tensor:
        """The graph of each row."""
        return self.tensor(np.repeat(np.arange(len(self.encoded)), np.diff(self.encoded.starts)))

    def gather(self, states: Tensor) -> Tensor:
        """rows × (K + 1)·D: each row's state, then those in its table."""
        padded = functional.pad(states, (0, 0, 0, 1))
        return padded.index_select(0, self.slots).view(len(states), -1)

    def largest(self, states: Tensor) -> Tensor:
        """graphs × D: the maximum of each channel."""
        # The bag's own backward pass loops over channels; that of a gather is one operation.
        winners = torch.embedding_bag(states.detach(), self.rows, self.starts, mode=MAX_MODE)[3]
        return states.gather(0, winners)

    def total(self, states: Tensor) -> Tensor:
        """graphs × D: the sum over nodes."""
        return functional.embedding_bag(
            self.rows, states, self.starts, mode="sum", per_sample_weights=self.copies
        )


class EgoConvolution(nn.Module):
    """h′(v) = W · [h(v) ‖ h(n₁) ‖ … ‖ h(n_K)], over v's first K neighbours; an empty slot is 0.

    W: D × (K + 1)·D. From Tzeng and Wu, ICML 2019.
    """

    def __init__(self, channels: int, neighbours: int) -> None:
        super().__init__()
        self.filters = nn.Linear((neighbours + 1) * channels, channels, bias=False)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return functional.linear(batch.gather(states), self.filters.weight)


class Attention(nn.Module):
    """h′(v) = Σ α(v, u) W h(u), over v and its neighbours: one head of Veličković et al., 2018."""

    def __init__(self, channels: int) -> None:
        from torch_geometric.nn import GATConv

        super().__init__()
        # A merged row may be its own neighbour, and GATConv's own loops would replace such arcs.
        self.head = GATConv(channels, channels, heads=1, add_self_loops=False, bias=False)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states, batch.arcs)


class Convolution(nn.Module):
    """H′ = D^−½ (A + I) D^−½ H W, from Kipf and Welling, ICLR 2017."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Linear(channels, channels, bias=False)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        messages = states.index_select(0, batch.arcs[0]) * batch.arc_weights
        return self.mix(torch.zeros_like(states).index_add_(0, batch.arcs[1], messages))
