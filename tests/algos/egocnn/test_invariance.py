from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch

from benchmarks.defaults import GAT, EgoCNN
from runners.algos.egocnn.layers import Batch
from runners.algos.gcn import GCN
from runners.algos.model import load_model
from runners.graphs.graph_set import GraphSet
from runners.tasks.critical.parts import relative_scores
from tests.collections import SMALL, graph_set, renumbered, training_data, varied


def graph_gcn(device):
    return GCN(device).for_graphs()


CASES = {
    "egocnn": (EgoCNN, False, {}),
    "egocnn, labelled": (EgoCNN, True, {"neighbours": 12, "readout": "sum_max"}),
    "egocnn, deep and tied": (EgoCNN, False, {"neighbours": 2, "layers": 6, "tied": True}),
    "gat": (GAT, True, {}),
    "gcn": (graph_gcn, True, {}),
}


@pytest.fixture(scope="module", params=CASES)
def trained(request):
    """A classifier, and graphs that it has not seen."""
    algorithm, labelled, params = CASES[request.param]
    data = training_data(varied(0, labelled=labelled))
    return algorithm("cpu").fit(data, SMALL | params, 0, 1), varied(1, 60, labelled)


def test_renumbering_changes_no_prediction_and_no_critical_score(trained):
    classifier, graphs = trained
    random = np.random.default_rng(0)
    copies, orders = zip(*(renumbered(graph, random) for graph in graphs), strict=True)
    before, after = graph_set(graphs), graph_set(copies)
    logits = classifier.classify(before).logits
    assert len(np.unique(logits[:, 0].round(4))) > 40
    np.testing.assert_allclose(classifier.classify(after).logits, logits, atol=1e-5)

    moved = np.concatenate(orders) + before.starts[before.owners]
    for method in ("gradcam", "attention"):
        score = replace(classifier, critical=method).critical_scores
        expected = relative_scores(before, score(before))
        assert len(np.unique(expected)) > 100
        np.testing.assert_allclose(relative_scores(after, score(after)), expected[moved], atol=1e-3)


def test_a_graph_does_not_depend_on_its_batch(trained):
    classifier, graphs = trained
    together = graph_set(graphs[:12])
    alone = list(map(together.take, np.arange(12)[:, None]))
    logits = np.vstack([classifier.classify(graph).logits for graph in alone])
    scores = np.concatenate([classifier.critical_scores(graph) for graph in alone])
    np.testing.assert_allclose(classifier.classify(together).logits, logits, atol=1e-5)
    np.testing.assert_allclose(classifier.critical_scores(together), scores, atol=1e-5)


def test_merging_equivalent_nodes_changes_nothing(trained, monkeypatch):
    classifier, graphs = trained
    every = graph_set(graphs)
    monkeypatch.setattr(GraphSet.pieces, "__defaults__", (100, 1000))
    assert len(classifier.encoder.encode(every).copies) < every.nodes
    unmerged = Batch(classifier.encoder.encode_nodes(every).encoded, torch.device("cpu"))
    expected = classifier.network(unmerged).detach().numpy()
    np.testing.assert_allclose(classifier.classify(every).logits, expected, atol=1e-5)


def test_a_stored_model_gives_the_same_answers(trained):
    classifier, graphs = trained
    every = graph_set(graphs)
    loaded = load_model(classifier.save(), "cpu")
    np.testing.assert_array_equal(loaded.classify(every).logits, classifier.classify(every).logits)
    for method in ("gradcam", "attention"):
        first, second = (replace(each, critical=method) for each in (classifier, loaded))
        np.testing.assert_array_equal(first.critical_scores(every), second.critical_scores(every))


def test_a_seed_fixes_the_model_and_leaves_the_callers_random_state():
    data = training_data(varied(0))
    state = torch.get_rng_state()
    first, again, other = (EgoCNN("cpu").fit(data, SMALL, seed, 1) for seed in (3, 3, 4))
    assert torch.equal(torch.get_rng_state(), state)
    logits = [each.classify(data.val).logits for each in (first, again, other)]
    assert np.array_equal(logits[0], logits[1]) and not np.allclose(logits[0], logits[2])


@pytest.mark.parametrize("algorithm", [EgoCNN, GAT, graph_gcn])
def test_graphs_without_edges_train_and_are_explained(algorithm):
    data = training_data([nx.empty_graph(1 + number % 2) for number in range(5)])
    classifier = algorithm("cpu").fit(data, SMALL, 0, 1)
    denser = graph_set(varied(0))
    assert np.isfinite(classifier.classify(denser).logits).all()
    assert np.isfinite(classifier.critical_scores(denser)).all()
