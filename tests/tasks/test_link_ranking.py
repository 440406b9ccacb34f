"""Recall@K and MRR, against torch-geometric, against counting, and against the exported links."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.metrics import LinkPredMRR, LinkPredRecall

from benchmarks.defaults import LinkPrediction
from benchmarks.scoring import score
from runners.algos.base import Embedding
from runners.graphs.graph import symmetric_adjacency
from runners.tasks import held_out_links, link_ranking
from runners.tasks.link_block import Block
from runners.tasks.link_metrics import query_scores
from runners.tasks.link_ranking import Candidates, best_new_links
from runners.tasks.link_scores import Factors, Term
from tests.networks import dataset_of, graph_of

ONE_SIDED = graph_of(nx.powerlaw_cluster_graph(500, 2, 0.4, seed=0))
TWO_SIDED = graph_of(nx.bipartite.random_graph(160, 90, 0.03, seed=0), sides=np.arange(250) >= 160)
every_graph = pytest.mark.parametrize("graph", [ONE_SIDED, TWO_SIDED], ids=["one side", "two"])


def prepare(graph, metric="recall@10"):
    return LinkPrediction(metric=metric, val_folds=1).prepare(dataset_of(graph), 0)


def vectors_for(graph):
    random = np.random.default_rng(0).normal(size=(graph.nodes, 8))
    return (random + graph.adjacency @ random).astype(np.float32)


def dot(vectors):
    return Factors.of(Term(vectors, vectors))


def open_scores(graph, vectors, known_pairs, eligible):
    scores = vectors @ vectors.T
    sides = np.arange(graph.nodes) if graph.sides is None else graph.sides
    scores[(sides[:, None] == sides) | ~eligible] = -np.inf
    scores[*known_pairs.T] = scores[*known_pairs.T[::-1]] = -np.inf
    return scores


@every_graph
@pytest.mark.parametrize("metric", ["recall@1", "recall@10", "recall@50", "mrr"])
def test_scores_equal_torch_geometric(graph, metric):
    problem, vectors = prepare(graph, metric), vectors_for(graph)
    hidden, found = problem.hidden, score(problem, Embedding(vectors))
    training = hidden.training.edge_list()[0]
    # Test edges compete on validation, but validation edges are known by the time of the test.
    for edges, known, value in [
        (hidden.val.edges, training, found.val),
        (hidden.test.edges, np.vstack([training, hidden.val.edges]), found.test.value),
    ]:
        scores = open_scores(graph, vectors, known, np.isin(range(graph.nodes), training))
        mrr = metric == "mrr"
        theirs = LinkPredMRR(graph.nodes) if mrr else LinkPredRecall(int(metric[7:]))
        best = torch.tensor(scores).topk(theirs.k).indices
        theirs.update(best, torch.tensor(np.vstack([edges, edges[:, ::-1]]).T).long())
        assert 0 < value == pytest.approx(theirs.compute().item(), abs=1e-6)
    assert found.test.items == len(np.unique(hidden.test.edges))


@pytest.mark.parametrize("seed", range(12))
def test_ties_count_as_the_mean_over_all_their_orders(seed):
    random = np.random.default_rng(seed)
    scores, wanted = random.integers(0, 3, 6), random.permutation(6)[: 1 + seed % 3]
    orders = [
        order for order in permutations(range(6)) if (np.diff(scores[list(order)]) <= 0).all()
    ]
    hits = np.isin(orders, wanted)
    expected = {f"recall@{k}": hits[:, :k].sum(axis=1).mean() / len(wanted) for k in (1, 2, 4, 9)}
    expected["mrr"] = np.mean(1 / (1 + hits.argmax(axis=1)))
    hidden = symmetric_adjacency(7, np.column_stack([wanted, np.full(len(wanted), 6)]))
    block = Block(np.array([6]), np.array([0, 6]), np.arange(6, dtype="i"), scores.astype("f"))
    for metric, value in expected.items():
        assert query_scores(metric, hidden, block) == pytest.approx([value])


@every_graph
def test_new_links_equal_the_top_of_the_dense_matrix(graph):
    vectors, linked = vectors_for(graph), graph.degrees > 0
    targets, _ = best_new_links(Candidates(graph, graph, linked, 0), dot(vectors), 5)
    scores = open_scores(graph, vectors, graph.edge_list()[0], linked)
    assert np.array_equal(targets[linked], np.argsort(-scores, axis=1)[linked, :5])


def test_tied_links_are_exported_in_a_random_order():
    ones = np.ones((500, 1), np.float32)
    candidates = Candidates(ONE_SIDED, ONE_SIDED, np.ones(500, bool), 0)
    assert 150 < best_new_links(candidates, dot(ones), 30)[0].mean() < 350


@every_graph
@pytest.mark.parametrize("exhaustive_nodes", [10, 1000])
def test_the_score_is_that_of_the_links_that_would_be_exported(
    graph, exhaustive_nodes, monkeypatch
):
    monkeypatch.setattr(link_ranking, "EXHAUSTIVE_NODES", exhaustive_nodes)
    monkeypatch.setattr(held_out_links, "MAX_QUERIES", 50)
    val, vectors = prepare(graph).hidden.val, vectors_for(graph)
    training = val.candidates.graph
    exporting = Candidates(training, training, training.degrees > 0, 0)
    targets, scores = best_new_links(exporting, dot(vectors), 10)
    hidden = nx.Graph(val.edges.tolist())
    recalls = [np.isin(list(hidden[node]), targets[node]).mean() for node in val.queries.tolist()]
    assert len(recalls) == 50 and 0 < val.score(dot(vectors)).value == pytest.approx(
        np.mean(recalls)
    )

    allowed = open_scores(graph, vectors, training.edge_list()[0], exporting.eligible)
    nodes, places = np.nonzero(targets >= 0)
    assert scores[nodes, places] == pytest.approx(allowed[nodes, targets[nodes, places]], abs=1e-4)
    assert (np.diff(scores[(targets >= 0).all(axis=1)], axis=1) < 0).all()


def test_the_error_matches_the_spread_over_graphs():
    found = []
    for seed in range(60):
        graph = graph_of(nx.planted_partition_graph(20, 20, 0.2, 0.001, seed=seed))
        noise = np.random.default_rng(seed).normal(0, 0.1, (400, 20))
        vectors = np.eye(20)[np.arange(400) // 20] + noise
        found.append(score(prepare(graph), Embedding(vectors)).test)
    spread = np.std([score.value for score in found], ddof=1)
    assert np.mean([score.se for score in found]) == pytest.approx(spread, rel=0.25)


def test_the_search_earns_a_vector_of_zeros_nothing(monkeypatch):
    monkeypatch.setattr(link_ranking, "EXHAUSTIVE_NODES", 10)
    assert score(prepare(ONE_SIDED), Embedding(np.zeros((500, 4)))).test.value == 0
