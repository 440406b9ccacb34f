"""GCN against the stock ways to write it in torch-geometric, by CPU time on one thread.

All get the same split, feature scale and settings, a cached normalisation and fused Adam. Every
form is timed for a few epochs, without its set-up. The fastest with input dropout and the fastest
without are then trained in full, by turns with eautogr, and their times include the set-up.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch_geometric.nn import GCNConv, SGConv
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks.command import DATA_DIR
from benchmarks.defaults import Classification
from benchmarks.scoring import score
from runners.algos.base import Embedding, NodeData
from runners.algos.gcn import GCN, divided, typical_length
from runners.arrays import Params
from runners.graphs.named import load

TRIAL_EPOCHS = 2


@dataclass(frozen=True)
class Stock:
    """Two GCNConv layers. `dropped` says which input features dropout draws for.

    Without input dropout, an SGConv can be the first layer, and keeps the `propagated` features.
    """

    adjacency: str
    features: str
    dropped: str

    def __str__(self) -> str:
        return f"{self.adjacency} adjacency, {self.features} features, input dropout {self.dropped}"

    def inputs(self, data: NodeData, rate: float) -> Callable[[bool], Tensor]:
        """Gives the features, for training or not."""
        matrix = divided(data.graph.features, typical_length(data.graph.features))
        parts = [torch.tensor(part) for part in (matrix.indptr, matrix.indices, matrix.data)]
        ends = torch.tensor(np.int64(matrix.tocoo().coords))
        places, dense = ends[0] * matrix.shape[1] + ends[1], torch.zeros(matrix.shape)

        def holding(values: Tensor) -> Tensor:
            if self.features == "CSR":
                return torch.sparse_csr_tensor(*parts[:2], values, matrix.shape)
            if self.features == "COO":
                return torch.sparse_coo_tensor(ends, values, matrix.shape, is_coalesced=True)
            return dense.put_(places, values)

        if self.dropped == "on non-zeros":
            return lambda training: holding(drop(parts[2], rate, training))
        whole = holding(parts[2])
        return lambda training: drop(whole, rate, training and self.dropped == "on all")

    def epochs(self, data: NodeData, params: Params, seed: int) -> Iterator[Callable[..., Tensor]]:
        """Trains for ever, and yields the network after each epoch."""
        torch.manual_seed(seed)
        features = self.inputs(data, params["dropout"])
        arcs = torch.from_numpy(np.array(data.graph.adjacency.nonzero(), np.int64))
        if self.adjacency == "CSR":
            arcs = to_torch_csr_tensor(arcs, size=data.graph.nodes)
        nodes, classes = torch.tensor(data.train_nodes), torch.tensor(data.train_labels.argmax(1))
        layer = SGConv if self.features == "propagated" else GCNConv
        first = layer(data.graph.features.shape[1], params["hidden"], cached=True)
        torch.nn.init.xavier_uniform_(first.lin.weight)
        bias = torch.nn.init.zeros_(first.lin.bias if layer is SGConv else first.bias)
        second = GCNConv(params["hidden"], data.class_count, cached=True)

        def logits(training: bool) -> Tensor:
            hidden = first(features(training), arcs).relu_()
            return second(drop(hidden, params["dropout"], training), arcs)

        decayed = {"params": [first.lin.weight], "weight_decay": params["weight_decay"]}
        others = {"params": [bias, *second.parameters()]}
        optimiser = torch.optim.Adam([decayed, others], lr=params["lr"], fused=True)
        while True:
            optimiser.zero_grad()
            cross_entropy(logits(training=True)[nodes], classes).backward()
            optimiser.step()
            yield logits

    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        epochs = self.epochs(data, params, seed)
        for _ in range(params["epochs"]):
            logits = next(epochs)
        output = logits(training=False).detach().numpy()
        return Embedding(output, class_logits=output)

    def epoch_seconds(self, data: NodeData, params: Params) -> float:
        epochs = self.epochs(data, params, 0)
        next(epochs)
        return min(timed(next, epochs)[1] for _ in range(TRIAL_EPOCHS))


FORMS = [
    Stock(*form)
    for form in product(("CSR", "edge list"), ("dense", "CSR", "COO"), ("on non-zeros", "off"))
] + [Stock("CSR", "propagated", "off"), Stock("CSR", "dense", "on all")]


def drop(values: Tensor, rate: float, training: bool) -> Tensor:
    """On the CPU, this is several times as fast as torch's own `dropout`."""
    return values * torch.rand_like(values).ge_(rate).div_(1 - rate) if training else values


def timed(function: Callable[..., object], *arguments: object) -> tuple[object, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="pubmed")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--hidden", type=int, nargs="+", default=[16, 64])
    options = parser.parse_args()
    dataset, ours = load(options.dataset, DATA_DIR), GCN(device="cpu")
    ours.warm_up()
    problems = [Classification().prepare(dataset, seed) for seed in range(options.seeds)]
    settings = {"epochs": options.epochs, "lr": 0.01, "dropout": 0.5, "weight_decay": 5e-4}

    for hidden in options.hidden:
        params = settings | {"hidden": hidden}
        print(f"\n{options.dataset}, {params}\n{'ms/epoch':>8}")
        seconds = {form: form.epoch_seconds(problems[0].data, params) for form in FORMS}
        ranked = sorted(FORMS, key=seconds.get)
        for form in ranked:
            print(f"{1000 * seconds[form]:8.1f}  {form}")
        peers = [next(f for f in ranked if (f.dropped == "off") == off) for off in (False, True)]
        rows = {algorithm: [] for algorithm in ("eautogr", *peers)}
        for (seed, problem), name in product(enumerate(problems), rows):
            fit = ours.fit if name == "eautogr" else name.fit
            embedding, spent = timed(fit, problem.data, params, seed, 1)
            scores = score(problem, embedding)
            rows[name].append((1000 * spent / options.epochs, scores.val, scores.test.value))
        print(f"{'ms/epoch':>8}{'ratio':>7}{'validation accuracy':>21}{'test accuracy':>17}")
        for name, found in rows.items():
            (spent, val, test), spread = np.mean(found, axis=0), np.std(found, axis=0)
            ratio = spent / np.mean(rows["eautogr"], axis=0)[0]
            accuracies = f"{val:12.4f} ± {spread[1]:.4f}{test:8.4f} ± {spread[2]:.4f}"
            print(f"{spent:8.1f}{ratio:7.1f}{accuracies}  {name}", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
