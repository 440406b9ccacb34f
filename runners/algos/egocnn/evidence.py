"""Where, among the last layer's states, the evidence for a graph's class lies."""

from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from runners.algos.egocnn.batches import Encoded
from runners.algos.egocnn.descent import Adam
from runners.algos.egocnn.layers import Batch
from runners.algos.egocnn.network import GraphNetwork
from runners.algos.egocnn.training import batch_count
from runners.arrays import Array, random_stream

GATE_STEPS, GATE_LR, GATE_PENALTY = 150, 0.03, 0.1
TIED_MAXIMUM = 1 - 1e-4  # equal states can differ in their last digits


def gradient_evidence(
    network: GraphNetwork, states: Tensor, batch: Batch, classes: Tensor
) -> Tensor:
    """Grad-CAM: each state times the gradient, at its own node, of its graph's class's margin.

    Nodes that tie for a channel's maximum share its gradient, so their numbering cannot matter.
    """
    with torch.enable_grad():
        vectors = network.readout(states, batch).requires_grad_()
        logits = network.logits(vectors)
        margins = logits.gather(1, classes[:, None])[:, 0] - logits.mean(dim=1)
        of_sum, of_maximum = torch.autograd.grad(margins.sum(), vectors)[0].chunk(2, dim=1)
    winners = (states >= TIED_MAXIMUM * batch.largest(states)[batch.owners]).float()
    gradient = (of_sum / network.divisor(batch))[batch.owners]
    gradient += winners * (of_maximum / batch.total(winners))[batch.owners]
    return (gradient * states).relu()


class NodeAttention(nn.Module):
    """A gate a(v) = sigmoid(w · h(v) + b), and a linear classifier on the maximum of a(v) h(v)."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.gate = nn.Parameter(torch.zeros(1, channels))
        self.gate_bias = nn.Parameter(torch.zeros(1))
        self.votes = nn.Parameter(torch.zeros(classes, channels))
        self.votes_bias = nn.Parameter(torch.zeros(classes))

    def gates(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.gate, self.gate_bias).sigmoid()

    def fit(self, network: GraphNetwork, graphs: Encoded, classes: Array, seed: int) -> None:
        """On the frozen network's states. The penalty closes the gates that are not needed."""
        order = random_stream(seed, "attention batches").permutation(len(graphs))
        examples = []
        for chosen in np.array_split(order, batch_count(graphs))[:GATE_STEPS]:
            batch = Batch(graphs.take(chosen, network.reads_arcs), network.device)
            with torch.no_grad():
                states = network.states(batch)[-1]
            examples.append((batch, states, batch.tensor(classes[chosen]).long()))
        optimiser = Adam(self.parameters(), GATE_LR)
        for batch, states, targets in islice(cycle(examples), GATE_STEPS):
            gates = self.gates(states)
            logits = functional.linear(batch.largest(gates * states), self.votes, self.votes_bias)
            optimiser.step(functional.cross_entropy(logits, targets) + GATE_PENALTY * gates.mean())

    def evidence(
        self, network: GraphNetwork, states: Tensor, batch: Batch, classes: Tensor
    ) -> Tensor:
        """The gated states, in the channels that vote for their graph's class."""
        votes = (self.votes - self.votes.mean(dim=0)).relu()
        return votes[classes[batch.owners]] * self.gates(states) * states
