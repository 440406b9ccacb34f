"""Which method finds the NO₂ and NH₂ bonds of Mutagenicity's test mutagens? Edge AUROC.

Usage: python -m benchmarks.critical.edges

All networks have one fixed configuration. The patch layer already shows a GAT the bonds around a
node, which an edge mask cannot hide, so the peers are also run on a GAT without it.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.explain import Explainer, GNNExplainer

from benchmarks.algorithms.ego_cnn import FIXED
from benchmarks.command import DATA_DIR
from benchmarks.critical.rankings import print_seeds, simple_rankings
from benchmarks.defaults import GAT, EgoCNN, GraphClassification
from runners.algos.egocnn.algorithms import CRITICAL_METHODS
from runners.algos.egocnn.classifier import NetworkClassifier
from runners.algos.egocnn.layers import Batch
from runners.arrays import Array
from runners.graphs.collections.named import load
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_set import GraphSet, spans
from runners.tasks.metrics import auc

SEEDS, GRAPHS = range(3), 60
PARAMS = FIXED | {"epochs": 30}


def main() -> None:
    collection = load("mutagenicity", DATA_DIR)
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    accuracies: dict[str, list[float]] = defaultdict(list)
    for seed in SEEDS:
        problem = GraphClassification().prepare(collection, seed)
        graphs, truth = mutagens_with_truth(collection, problem.split.test, seed)
        models = {
            "Ego-CNN": EgoCNN("cpu").fit(problem.data, PARAMS, seed, 1),
            "GAT": GAT("cpu").fit(problem.data, PARAMS, seed, 1),
            "GAT without patches": GAT("cpu").fit(
                problem.data, PARAMS | {"neighbours": 0}, seed, 1
            ),
        }
        classes = problem.classes.codes[problem.split.test]
        for name, model in models.items():
            logits = model.classify(problem.test_graphs).logits
            accuracies[name].append(np.mean(logits.argmax(axis=1) == classes))
        torch.manual_seed(seed)
        for name, scores in arc_rankings(models, problem.data.train, graphs).items():
            table[name]["edge AUROC"].append(mean_auroc(graphs, scores, truth))
    print_seeds("Rankings", table)
    print_seeds("Models", {name: {"test accuracy": values} for name, values in accuracies.items()})


def mutagens_with_truth(
    collection: GraphCollection, test: Array, seed: int
) -> tuple[GraphSet, Array]:
    """A random sample, since GNNExplainer trains a mask for each graph; and its true arcs."""
    graphs, truth = collection.graphs, collection.true_arcs
    assert truth is not None and collection.classes is not None
    owners = graphs.owners[graphs.sources]
    mixed = np.intersect1d(owners[truth], owners[~truth])
    mutagens = np.intersect1d(mixed, test[collection.classes.texts[test] == "mutagen"])
    chosen = np.random.default_rng(seed).permutation(mutagens)[:GRAPHS]
    return graphs.take(chosen), truth[spans(graphs.indptr, graphs.nodes_of(chosen))[0]]


def arc_rankings(
    models: dict[str, NetworkClassifier], train: GraphSet, graphs: GraphSet
) -> dict[str, Array]:
    """A score for each arc; an edge's score is the sum of its two arcs'."""
    ego, *gats = models
    by_node = {
        f"{ego}: {method}": replace(models[ego], critical=method).critical_scores(graphs)
        for method in CRITICAL_METHODS
    }
    by_node |= simple_rankings(train, graphs)
    rankings = {name: scores[graphs.sources] for name, scores in by_node.items()}
    singles = list(map(graphs.take, np.arange(len(graphs))[:, None]))
    for name in gats:
        for title, method in (("attention weights", attention), ("GNNExplainer", gnn_explainer)):
            scores = [method(OneGraph(models[name], single)) for single in singles]
            without_loops = [s[: 2 * g.edges] for s, g in zip(scores, singles, strict=True)]
            rankings[f"{name}: {title}"] = np.concatenate(without_loops)
    return rankings


class OneGraph(nn.Module):
    """A trained GAT on one graph, called as PyTorch Geometric's explainers expect."""

    def __init__(self, classifier: NetworkClassifier, graph: GraphSet) -> None:
        super().__init__()
        self.dataset = classifier.dataset.requires_grad_(False)
        self.batch = Batch(classifier.encoder.encode_nodes(graph).encoded, self.dataset.device)
        self.eval()

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        self.batch.patches, self.batch.arcs = x, edge_index
        return self.dataset(self.batch)


def attention(model: OneGraph) -> Array:
    """The mean over the layers."""
    layers = zip(model.dataset.layers, model.dataset.states(model.batch), strict=False)
    heads = (
        layer.head(states, model.batch.arcs, return_attention_weights=True)
        for layer, states in layers
    )
    return torch.stack([weights[:, 0] for _, (_, weights) in heads]).mean(dim=0).numpy()


def gnn_explainer(model: OneGraph) -> Array:
    about = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(), "model", about, edge_mask_type="object")
    return explainer(model.batch.patches, model.batch.arcs).edge_mask.numpy()


def mean_auroc(graphs: GraphSet, scores: Array, truth: Array) -> float:
    edges = scores + scores[np.lexsort((graphs.sources, graphs.neighbours))]
    cuts = graphs.indptr[graphs.starts[1:-1]]
    pairs = zip(np.split(edges, cuts), np.split(truth, cuts), strict=True)
    return float(np.mean([auc(own[true], own[~true]) for own, true in pairs]))


if __name__ == "__main__":
    main()
