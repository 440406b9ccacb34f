"""The GNN's layers and their training: H ← H + relu(norm(H·W_own + Â·H·W_around)).

In a directed graph, the out-neighbours and the in-neighbours each add such a term of their own.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from runners.algos.base import NodeData
from runners.algos.gcn_network import class_loss, glorot
from runners.algos.gcn_operators import Operators
from runners.algos.kernels.lanes import padded
from runners.arrays import Array, Params, random_stream

CHECK_EVERY = 4  # epochs
WEIGHT_DECAY = 0.05
WIDE = 100  # fewer features do not stand in for each other as words do, so none is dropped


def initial_weights(
    features: int, classes: int, steps: int, params: Params, random: np.random.Generator
) -> dict[str, Array]:
    """The width is rounded up to one that the compiled loops take. `steps` counts the Â."""
    width, layers = padded(params["hidden"]), params["layers"]
    return {
        "input": glorot(random, features, width),
        "label": glorot(random, classes, width),
        "own": np.stack([glorot(random, width, width) / 2 for _ in range(layers)]),
        "around": np.array(
            [[glorot(random, width, width) for _ in range(steps)] for _ in range(layers)]
        ),
        "gain": np.ones((layers, width), np.float32),
        "shift": np.zeros((layers, width), np.float32),
        "output": glorot(random, width, classes) / 4,
        "bias": np.zeros(classes, np.float32),
    }


class ResidualNetwork:
    def __init__(
        self, weights: dict[str, Array], operators: Operators, device: torch.device
    ) -> None:
        self.operators, self.device = operators, device
        self.parameters = {
            name: torch.tensor(values, device=device, requires_grad=True)
            for name, values in weights.items()
        }

    def forward(self, dropout: float, shown: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer's vectors, and the logits. `shown` is nodes × classes, 0 if unknown."""
        steps, weights = self.operators, self.parameters
        hidden = steps.project(weights["input"], dropout * (len(weights["input"]) >= WIDE))
        hidden = torch.addmm(hidden, shown, weights["label"])
        layers = (weights[name] for name in ("own", "around", "gain", "shift"))
        for own, around, gain, shift in zip(*layers, strict=True):
            mixed = hidden @ own
            for step, weight in enumerate(around):
                mixed.addmm_(steps.propagate(hidden, step), weight)
            hidden = hidden + steps.activate(layer_norm(mixed, gain.shape, gain, shift), dropout)
        return hidden, torch.addmm(weights["bias"], hidden, weights["output"])

    def train(
        self, training: NodeData, stopping: NodeData, params: Params, patience: int, seed: int
    ) -> dict[str, Array]:
        """The weights with the least loss on `stopping`, or the last if it has no nodes."""
        assert training.train_nodes is not None
        known, held_out = self.shown(training.label_matrix()), class_loss(stopping, self.device)
        optimiser = torch.optim.AdamW(
            self.parameters.values(), params["lr"], weight_decay=WEIGHT_DECAY, fused=True
        )
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, params["epochs"])
        random, best, least, waited = random_stream(seed, "shown labels"), None, np.inf, 0
        for epoch in range(1, params["epochs"] + 1):
            # Some labels are inputs, and the others are to be predicted (Shi et al., IJCAI 2021).
            order = random.permutation(len(training.train_nodes))
            count = int(random.uniform(0, params["shown"]) * len(order))
            given, asked = map(training.only, np.split(order, [count]))
            optimiser.zero_grad()
            shown = self.shown(given.label_matrix())
            class_loss(asked, self.device)(
                self.forward(float(params["dropout"]), shown)[1]
            ).backward()
            optimiser.step()
            schedule.step()
            if epoch % CHECK_EVERY or not np.any(stopping.train_labels):
                continue
            with torch.no_grad():
                logits = self.forward(0.0, known)[1]
                # Networks grow overconfident before they grow worse, which calibration undoes.
                found = min(float(held_out(logits * slope)) for slope in (1, 0.7, 0.5))
            if found < least:
                best, least, waited = self.weights(), found, 0
            elif (waited := waited + 1) >= patience:
                break
        return best or self.weights()

    def shown(self, labels: Array) -> Tensor:
        return torch.as_tensor(labels, dtype=torch.float32, device=self.device)

    @torch.no_grad()
    def infer(self, labels: Array) -> tuple[Array, Array]:
        vectors, logits = self.forward(0.0, self.shown(labels))
        return vectors.cpu().numpy(), logits.cpu().numpy()

    def weights(self) -> dict[str, Array]:
        return {name: own.detach().cpu().numpy().copy() for name, own in self.parameters.items()}
