"""GCN against two stock GCNConv layers with input dropout: one thread each, the same settings.

Both get the same split and feature scale, and the stock layers cache their normalised adjacency.
The time of an epoch is that of the whole fit, divided by the epochs.
"""

import argparse
import time

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import GCNConv

from benchmarks.command import DATA_DIR
from benchmarks.defaults import Classification
from benchmarks.scoring import score
from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.algos.gcn import GCN
from runners.arrays import Params
from runners.graphs.named import load


class StockGCN(NodeAlgorithm):
    def fit(self, data: NodeData, params: Params, seed: int, threads: int) -> Embedding:
        torch.manual_seed(seed)
        features = torch.from_numpy(data.graph.features.toarray())
        features /= features.square().sum(dim=1).mean().sqrt()
        arcs = torch.from_numpy(np.array(data.graph.adjacency.nonzero(), np.int64))
        classes = torch.from_numpy(data.train_labels.argmax(axis=1))
        first = GCNConv(features.shape[1], params["hidden"], cached=True)
        second = GCNConv(params["hidden"], data.train_labels.shape[1], cached=True)

        def logits(training: bool) -> torch.Tensor:
            hidden = first(dropout(features, params["dropout"], training), arcs).relu()
            return second(dropout(hidden, params["dropout"], training), arcs)

        decayed = {"params": [first.lin.weight], "weight_decay": params["weight_decay"]}
        others = {"params": [first.bias, *second.parameters()]}
        optimiser = torch.optim.Adam([decayed, others], lr=params["lr"], fused=True)
        for _ in range(params["epochs"]):
            optimiser.zero_grad()
            cross_entropy(logits(training=True)[data.train_nodes], classes).backward()
            optimiser.step()
        output = logits(training=False).detach().numpy()
        return Embedding(output, class_logits=output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="pubmed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--hidden", type=int, nargs="+", default=[16, 64])
    options = parser.parse_args()
    dataset = load(options.dataset, DATA_DIR)
    ours = GCN(device="cpu")
    ours.warm_up()
    problem = Classification().prepare(dataset, options.seed)
    params = {"epochs": options.epochs, "lr": 0.01, "dropout": 0.5, "weight_decay": 5e-4}

    print(f"{options.dataset}, {params}; scores are accuracies")
    print(f"{'':10}{'hidden':>6}{'ms/epoch':>10}{'validation':>12}{'test':>8}")
    for hidden in options.hidden:
        times = {}
        for name, algorithm in (("eautogr", ours), ("GCNConv", StockGCN())):
            start = time.perf_counter()
            embedding = algorithm.fit(problem.data, params | {"hidden": hidden}, options.seed, 1)
            times[name] = 1000 * (time.perf_counter() - start) / options.epochs
            scores = score(problem, embedding)
            print(
                f"{name:10}{hidden:6}{times[name]:10.1f}{scores.val:12.4f}{scores.test.value:8.4f}"
            )
        print(f"eautogr is {times['GCNConv'] / times['eautogr']:.1f}× as fast", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
