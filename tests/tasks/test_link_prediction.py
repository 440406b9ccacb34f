import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from runners.algos.base import Embedding
from runners.errors import InputError
from runners.graphs.network import FirstSeen
from runners.graphs.profile import SubgraphRequest
from runners.tasks import new_links
from runners.tasks.base import ExportOptions
from runners.tasks.link_prediction import LinkPrediction
from runners.tasks.link_scores import score_factors
from tests.networks import Smoothing, graph_of, network_of

SOURCE = nx.powerlaw_cluster_graph(1200, 4, 0.4, seed=0)
GRAPH = graph_of(SOURCE)
TWO_SIDED = graph_of(nx.bipartite.random_graph(60, 90, 0.1, seed=0), sides=np.arange(150) >= 60)


def prepare(graph=GRAPH, first_seen=None, **settings):
    network = network_of(graph, first_seen=first_seen)
    return LinkPrediction(**settings).prepare(network, Smoothing(), 0)


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


@pytest.mark.parametrize("negatives", ["uniform", "degree_matched"])
@pytest.mark.parametrize("graph", [GRAPH, TWO_SIDED, graph_of(nx.gnp_random_graph(30, 0.55, 1))])
def test_edges_are_partitioned_and_negatives_are_distinct_non_edges(graph, negatives):
    hidden = prepare(graph, negatives=negatives).hidden
    edges = unordered(graph.edge_list()[0])
    parts = [hidden.training.edge_list()[0], hidden.val[0], hidden.test[0]]
    assert sum(map(len, parts)) == len(edges) and unordered(np.vstack(parts)) == edges
    assert len(hidden.test[0]) == round(0.2 * len(edges))
    others = np.vstack([hidden.val[1], hidden.test[1]])
    assert len(unordered(others)) == len(parts[1]) + len(parts[2])
    assert not unordered(others) & edges and (others[:, 0] != others[:, 1]).all()
    if graph.sides is not None:
        assert (graph.sides[others].sum(axis=1) == 1).all()


def test_degree_matched_negatives_remove_the_degree_shortcut():
    assert prepare().baselines()["degree_product"] > 0.62
    matched = prepare(negatives="degree_matched").baselines()["degree_product"]
    assert matched == pytest.approx(0.5, abs=0.02)


def test_baselines_equal_networkx():
    problem = prepare()
    training = nx.from_scipy_sparse_array(problem.graph.adjacency)
    pairs = np.vstack(problem.hidden.test).tolist()
    truth = np.arange(len(pairs)) < len(pairs) / 2
    indices = {"degree_product": nx.preferential_attachment, "adamic_adar": nx.adamic_adar_index}
    expected = {
        name: roc_auc_score(truth, [score for _, _, score in index(training, pairs)])
        for name, index in indices.items()
    }
    assert problem.baselines() == pytest.approx(expected, abs=1e-4)


def test_the_decoder_is_chosen_on_validation_and_scored_on_test():
    problem = prepare()
    embedding = Smoothing().fit(problem.data, {"steps": 1}, 0, 1)
    mixed = embedding.vectors @ embedding.context.T
    matrices = {"dot": embedding.vectors @ embedding.vectors.T, "context": mixed + mixed.T}

    def area(decoder, part):
        pairs = np.vstack(part)
        return roc_auc_score(np.arange(len(pairs)) < len(part[0]), matrices[decoder][*pairs.T])

    for decoder in matrices:
        scores = prepare(decoder=decoder).evaluate(Smoothing(), {"steps": 1}, 0, 1)
        assert scores.test == pytest.approx(area(decoder, problem.hidden.test), abs=1e-5)
    best = max(matrices, key=lambda decoder: area(decoder, problem.hidden.val))
    scores = problem.evaluate(Smoothing(), {"steps": 1}, 0, 1)
    assert scores.note == f"decoder {best}"
    assert scores.test == pytest.approx(area(best, problem.hidden.test), abs=1e-5)


def test_no_held_out_edge_reaches_a_subgraph():
    weights = np.arange(1, GRAPH.edges + 1)  # a weight names its edge
    problem = prepare(GRAPH.with_edges(GRAPH.edge_list()[0], weights))
    training = set(problem.graph.adjacency.data)
    assert len(training) == GRAPH.edges - len(problem.hidden.val[0]) - len(problem.hidden.test[0])
    for subgraph in problem.cut([SubgraphRequest(kind, 0.2) for kind in ("walk", "core")], 0):
        assert subgraph.graph.edges > 100 and set(subgraph.graph.adjacency.data) <= training


def test_the_newest_edges_are_held_out_and_later_weight_is_unseen():
    pairs, _ = GRAPH.edge_list()
    times = np.random.default_rng(0).integers(0, 10, len(pairs))
    heavy = GRAPH.with_edges(pairs, np.full(len(pairs), 5))
    hidden = prepare(heavy, FirstSeen(times, np.full(len(pairs), 2)), time_column="t").hidden
    assert unordered(hidden.test[0]) == unordered(pairs[times >= 8])
    assert unordered(hidden.val[0]) == unordered(pairs[times == 7])
    assert set(hidden.training.adjacency.data) == {2}


def test_a_split_file_may_list_the_test_edges_alone(tmp_path):
    test = GRAPH.edge_list()[0][::10]
    rows = [f"n{v},n{u},test" for u, v in test]
    (tmp_path / "split.csv").write_text("\n".join(["source,target,split", *rows]))
    hidden = prepare(split_file=str(tmp_path / "split.csv")).hidden
    assert unordered(hidden.test[0]) == unordered(test)
    assert hidden.training.edges + len(hidden.val[0]) == GRAPH.edges - len(test)


@pytest.mark.parametrize(
    ("source", "message"), [(nx.path_graph(9), "too small"), (nx.complete_graph(20), "too dense")]
)
def test_a_graph_that_cannot_be_split_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        prepare(graph_of(source))


def best_by_dense_matrix(graph, left, right, count):
    scores = left @ right.T
    scores[graph.adjacency.toarray() > 0] = -np.inf
    sides = np.arange(graph.nodes) if graph.sides is None else graph.sides
    scores[sides[:, None] == sides] = -np.inf
    return np.argsort(-scores, axis=1)[:, :count]


@pytest.mark.parametrize("graph", [GRAPH, TWO_SIDED])
def test_new_links_equal_the_top_of_the_dense_matrix(graph):
    embedding = Embedding(*np.random.default_rng(0).normal(size=(2, graph.nodes, 8)))
    left, right = score_factors(embedding, "context")
    targets, _ = new_links.best_new_links(graph, left, right, 5, 0)
    assert np.array_equal(targets, best_by_dense_matrix(graph, left, right, 5))


@pytest.mark.parametrize("graph", [GRAPH, TWO_SIDED])
def test_on_a_large_graph_new_links_are_sound_and_in_order(graph, monkeypatch):
    monkeypatch.setattr(new_links, "EXHAUSTIVE_NODES", 10)
    vectors = np.random.default_rng(0).normal(size=(graph.nodes, 8)).astype(np.float32)
    targets, scores = new_links.best_new_links(graph, vectors, vectors, 5, 0)
    nodes = np.arange(graph.nodes)[:, None]
    assert scores == pytest.approx((vectors @ vectors.T)[nodes, targets], abs=1e-4)
    assert (np.diff(scores, axis=1) < 0).all() and (targets != nodes).all()
    assert not graph.adjacency.toarray()[nodes, targets].any()
    assert graph.sides is None or (graph.sides[nodes] != graph.sides[targets]).all()


def test_export_fits_the_whole_graph_and_its_files_reproduce_the_scores(tmp_path):
    algorithm = Smoothing()
    prepare(TWO_SIDED, decoder="context").export(algorithm, {}, 0, 1, tmp_path, ExportOptions())
    assert algorithm.seen[-1].graph.edges == TWO_SIDED.edges
    vectors, context = (
        pd.read_csv(tmp_path / f"{name}.csv", index_col="node").drop(columns="side")
        for name in ("embeddings", "context")
    )
    links = pd.read_csv(tmp_path / "predictions.csv")
    products = vectors.loc[links.node].values * context.loc[links.target].values
    products += context.loc[links.node].values * vectors.loc[links.target].values
    assert len(links) == 1500
    assert links.score.values == pytest.approx(products.sum(axis=1) / 2, abs=1e-5)
