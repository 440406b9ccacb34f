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

import eautogr
from benchmarks.algorithms.ego_cnn import FIXED
from benchmarks.command import DATA_DIR
from benchmarks.critical.rankings import as_exported, print_seeds, simple_rankings
from benchmarks.defaults import GAT, EgoCNN, GraphClassification
from runners.algos.egocnn.classifier import NetworkClassifier
from runners.algos.egocnn.layers import Batch
from runners.arrays import Array
from runners.graphs.collections.named import load
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_set import GraphSet, spans
from runners.tasks.metrics import auc

SEEDS, GRAPHS = range(5), 60
PARAMS = FIXED | {"epochs": 30}


def main() -> None:
    collection = load("mutagenicity", DATA_DIR)
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    accuracies: dict[str, list[float]] = defaultdict(list)
    for seed in SEEDS:
        problem = GraphClassification().prepare(collection, seed)
        data, random = problem.data, np.random.default_rng(seed)
        chosen = mutagens_with_truth(collection, problem.split.test, seed)
        graphs, nodes = collection.graphs.take(chosen), collection.graphs.nodes_of(chosen)
        truth = collection.true_arcs[spans(collection.graphs.indptr, nodes)[0]]
        shuffled = replace(
            data,
            train_classes=random.permutation(data.train_classes),
            val_classes=random.permutation(data.val_classes),
        )
        models = {
            "Ego-CNN": EgoCNN("cpu").fit(data, PARAMS, seed, 1),
            "Ego-CNN on shuffled labels": EgoCNN("cpu").fit(shuffled, PARAMS, seed, 1),
            "GAT": GAT("cpu").fit(data, PARAMS, seed, 1),
            "GAT without patches": GAT("cpu").fit(data, PARAMS | {"neighbours": 0}, seed, 1),
        }
        classes = problem.classes.codes[problem.split.test]
        for name, model in models.items():
            logits = model.classify(problem.test_graphs).logits
            accuracies[name].append(np.mean(logits.argmax(axis=1) == classes))
        torch.manual_seed(seed)
        rankings = arc_rankings(models, data.train, graphs)
        rankings["algo=auto trials=0"] = auto_scores(collection, seed)[nodes][graphs.sources]
        right = (
            models["Ego-CNN"].classify(graphs).logits.argmax(axis=1)
            == problem.classes.codes[chosen]
        )
        for name, scores in rankings.items():
            found = aurocs(graphs, scores, truth)
            table[name]["edge AUROC"].append(found.mean())
            table[name]["where Ego-CNN says mutagen"].append(found[right].mean())
    print_seeds("Rankings", table)
    print("On shuffled labels:", np.round(table["Ego-CNN on shuffled labels"]["edge AUROC"], 2))
    print_seeds("Models", {name: {"test accuracy": values} for name, values in accuracies.items()})


def auto_scores(collection: GraphCollection, seed: int) -> Array:
    """From the run's `critical.csv`, for every node."""
    keys = {"trials": 0, "val_folds": 1, "threads": 1, "data_dir": DATA_DIR}
    found = eautogr.tune(collection.name, seed=seed, progress=False, **keys).critical.reset_index()
    scores = found.astype({"graph": str, "node": str}).set_index(["graph", "node"]).score
    ids = zip(collection.graph_ids[collection.graphs.owners], collection.node_ids, strict=True)
    return scores.loc[list(ids)].to_numpy()


def mutagens_with_truth(collection: GraphCollection, test: Array, seed: int) -> Array:
    """A random sample, since GNNExplainer trains a mask for each graph."""
    graphs, truth = collection.graphs, collection.true_arcs
    assert truth is not None and collection.classes is not None
    owners = graphs.owners[graphs.sources]
    mixed = np.intersect1d(owners[truth], owners[~truth])
    mutagens = np.intersect1d(mixed, test[collection.classes.texts[test] == "mutagen"])
    return np.random.default_rng(seed).permutation(mutagens)[:GRAPHS]


def arc_rankings(
    models: dict[str, NetworkClassifier], train: GraphSet, graphs: GraphSet
) -> dict[str, Array]:
    """A score for each arc; an edge's score is the sum of its two arcs'."""
    ego, control, *gats = models
    by_node = {name: as_exported(models[name], train, graphs) for name in (ego, control)}
    by_node[f"{ego}, attention"] = as_exported(
        replace(models[ego], critical="attention"), train, graphs
    )
    by_node[f"{ego}, Grad-CAM alone"] = models[ego].critical_scores(graphs)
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
        self.network = classifier.network.requires_grad_(False)
        self.batch = Batch(classifier.encoder.encode_nodes(graph).encoded, self.network.device)
        self.eval()

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        self.batch.patches, self.batch.arcs = x, edge_index
        return self.network(self.batch)


def attention(model: OneGraph) -> Array:
    """The mean over the layers."""
    layers = zip(model.network.layers, model.network.states(model.batch), strict=False)
    heads = (
        layer.head(states, model.batch.arcs, return_attention_weights=True)
        for layer, states in layers
    )
    return torch.stack([weights[:, 0] for _, (_, weights) in heads]).mean(dim=0).numpy()


def gnn_explainer(model: OneGraph) -> Array:
    about = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(), "model", about, edge_mask_type="object")
    return explainer(model.batch.patches, model.batch.arcs).edge_mask.numpy()


def aurocs(graphs: GraphSet, scores: Array, truth: Array) -> Array:
    edges = scores + scores[np.lexsort((graphs.sources, graphs.neighbours))]
    cuts = graphs.indptr[graphs.starts[1:-1]]
    pairs = zip(np.split(edges, cuts), np.split(truth, cuts), strict=True)
    return np.array([auc(own[true], own[~true]) for own, true in pairs])


if __name__ == "__main__":
    main()
