import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.defaults import LinkPrediction
from runners.algos.base import NodeData, as_embedding
from runners.algos.baselines import baselines_for
from runners.algos.deepwalk import DeepWalk
from runners.errors import InputError
from runners.graphs.dataset import FirstSeen
from runners.graphs.profile import SubgraphRequest
from runners.tasks.link_scores import DECODERS
from tests.networks import Smoothing, baselines, dataset_of, evaluate, export, graph_of

SOURCE = nx.powerlaw_cluster_graph(1200, 4, 0.4, seed=0)
GRAPH = graph_of(SOURCE)
WALKS = {"num_walks": 5, "walk_length": 10, "window": 3, "dimension": 16, "learning_rate": 0.1}
TWO_SIDED = graph_of(nx.bipartite.random_graph(60, 90, 0.1, seed=0), sides=np.arange(150) >= 60)


def prepare(graph=GRAPH, first_seen=None, **settings):
    dataset = dataset_of(graph, first_seen=first_seen)
    return LinkPrediction(**settings).prepare(dataset, 0)


def unordered(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


SPARSE = graph_of(nx.gnm_random_graph(900, 900, seed=0))


def both(part):
    return np.vstack([part.edges, part.non_edges])


@pytest.mark.parametrize("negatives", ["uniform", "degree_matched"])
@pytest.mark.parametrize(
    "graph", [GRAPH, SPARSE, TWO_SIDED, graph_of(nx.gnp_random_graph(30, 0.55, 1))]
)
def test_edges_are_partitioned_and_negatives_are_distinct_non_edges(graph, negatives):
    hidden = prepare(graph, metric="auc", negatives=negatives).hidden
    edges, training = unordered(graph.edge_list()[0]), unordered(hidden.training.edge_list()[0])
    val, test, known = (
        unordered(hidden.val.edges),
        unordered(hidden.test.edges),
        set().union(*training),
    )
    scorable = {edge for edge in edges - training if edge <= known or negatives == "uniform"}
    assert val | test == scorable and not val & test
    assert len(training) == len(edges) - round(0.2 * len(edges)) - round(0.1 * len(edges))
    others = np.vstack([hidden.val.non_edges, hidden.test.non_edges])
    assert len(unordered(others)) == len(scorable)
    assert not unordered(others) & edges and (others[:, 0] != others[:, 1]).all()
    assert negatives == "uniform" or set(others.ravel()) <= known
    if graph.sides is not None:
        assert (graph.sides[others].sum(axis=1) == 1).all()


def test_degree_matched_negatives_remove_the_degree_shortcut():
    assert baselines(prepare(negatives="uniform"))["degree_product"].value > 0.62
    matched = baselines(prepare(metric="auc"))["degree_product"]
    assert matched.value == pytest.approx(0.5, abs=0.02)


def test_baselines_equal_networkx():
    problem = prepare(negatives="uniform")
    training = nx.from_scipy_sparse_array(problem.graph.adjacency)
    pairs = both(problem.hidden.test).tolist()
    truth, found = np.arange(len(pairs)) < len(pairs) / 2, baselines(problem)
    indices = {"degree_product": nx.preferential_attachment, "adamic_adar": nx.adamic_adar_index}
    for name, index in indices.items():
        expected = roc_auc_score(truth, [score for _, _, score in index(training, pairs)])
        assert found[name].value == pytest.approx(expected, abs=1e-4)


def test_walk_baselines_equal_matrix_powers_and_rank_as_pagerank_does():
    rows, nodes, data = {}, np.arange(0, 1200, 100), NodeData(GRAPH)
    for name, (each,) in baselines_for(dataset_of(GRAPH), "link_prediction", True).items():
        model = each.algorithm.fit(data, each.params, 0, 1)
        rows[name] = as_embedding(model, data).link_scores.rows
    adjacency = GRAPH.adjacency.toarray()
    inner = adjacency / np.sqrt(np.outer(GRAPH.degrees, GRAPH.degrees))
    paths = adjacency[nodes] @ inner @ adjacency
    assert rows["paths_of_length_three"](nodes) == pytest.approx(paths, rel=1e-4)
    for node, scores in zip(nodes.tolist(), rows["personalised_pagerank"](nodes), strict=True):
        exact = nx.pagerank(SOURCE, personalization={node: 1}, tol=1e-10, max_iter=500)
        others = np.array(sorted(set(SOURCE) - {node, *SOURCE[node]}))
        assert np.corrcoef(scores[others], [exact[other] for other in others])[0, 1] > 0.98


def test_the_decoder_is_chosen_on_validation_and_scored_on_test():
    problem = prepare(metric="auc")
    embedding = Smoothing().fit(problem.data, {"steps": 1}, 0, 1)
    mixed = embedding.vectors @ embedding.context.T
    matrices = {"dot": embedding.vectors @ embedding.vectors.T, "context": mixed + mixed.T}

    def area(decoder, part):
        pairs = both(part)
        return roc_auc_score(np.arange(len(pairs)) < len(part.edges), matrices[decoder][*pairs.T])

    for decoder in matrices:
        scores = evaluate(prepare(metric="auc", decoder=decoder), Smoothing(), {"steps": 1})
        assert scores.test.value == pytest.approx(area(decoder, problem.hidden.test), abs=1e-5)
    best = max(matrices, key=lambda decoder: area(decoder, problem.hidden.val))
    scores = evaluate(problem, Smoothing(), {"steps": 1})
    assert scores.note == f"decoder {best}"
    assert scores.test.value == pytest.approx(area(best, problem.hidden.test), abs=1e-5)


def test_a_ranking_chooses_its_decoder_by_its_own_metric():
    fixed = {name: evaluate(prepare(decoder=name), DeepWalk(), WALKS) for name in DECODERS}
    best = max(fixed, key=lambda name: fixed[name].val)
    chosen = evaluate(prepare(), DeepWalk(), WALKS)
    assert len({scores.val for scores in fixed.values()}) == 3
    assert (chosen.note, chosen.test) == (f"decoder {best}", fixed[best].test)


def test_edges_of_nodes_that_training_lacks_are_counted_and_not_scored():
    problem = prepare(SPARSE)
    training = nx.from_scipy_sparse_array(problem.graph.adjacency)
    held_out = [edge for edge in SPARSE.edge_list()[0].tolist() if not training.has_edge(*edge)]
    lost = [edge for edge in held_out if min(training.degree[end] for end in edge) == 0]
    assert problem.facts[1].startswith(f"{len(lost)} of the held-out edges") and lost
    assert all(training.degree[node] for node in problem.hidden.test.queries)


@pytest.mark.parametrize("typed", ["recall@0", "recall@-1", "recall", "recall@1.5", "micro_f1"])
def test_an_unknown_metric_is_refused(typed):
    with pytest.raises(InputError, match="recall@10"):
        LinkPrediction(metric=typed)


def test_no_held_out_edge_reaches_a_subgraph():
    weights = np.arange(1, GRAPH.edges + 1)  # a weight names its edge
    problem = prepare(GRAPH.with_edges(GRAPH.edge_list()[0], weights))
    training = set(problem.graph.adjacency.data)
    assert len(training) == round(0.7 * GRAPH.edges)
    for subgraph in problem.cut([SubgraphRequest(kind, 0.2) for kind in ("walk", "core")], 0):
        assert subgraph.graph.edges > 100 and set(subgraph.graph.adjacency.data) <= training


def test_the_newest_edges_are_held_out_and_later_weight_is_unseen():
    pairs, _ = GRAPH.edge_list()
    times = np.random.default_rng(0).integers(0, 10, len(pairs))
    heavy = GRAPH.with_edges(pairs, np.full(len(pairs), 5))
    first_seen = FirstSeen(times, np.full(len(pairs), 2))
    hidden = prepare(heavy, first_seen, time_column="t", negatives="uniform").hidden
    assert unordered(hidden.test.edges) == unordered(pairs[times >= 8])
    assert unordered(hidden.val.edges) == unordered(pairs[times == 7])
    assert set(hidden.training.adjacency.data) == {2}


def test_a_split_file_may_list_the_test_edges_alone(tmp_path):
    test = GRAPH.edge_list()[0][::10]
    rows = [f"n{v},n{u},test" for u, v in test]
    (tmp_path / "split.csv").write_text("\n".join(["source,target,split", *rows]))
    hidden = prepare(split_file=str(tmp_path / "split.csv"), negatives="uniform").hidden
    assert unordered(hidden.test.edges) == unordered(test)
    assert hidden.training.edges + len(hidden.val.edges) == GRAPH.edges - len(test)


@pytest.mark.parametrize(
    ("source", "message"), [(nx.path_graph(9), "too small"), (nx.complete_graph(20), "too dense")]
)
def test_a_graph_that_cannot_be_split_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        prepare(graph_of(source))


def test_export_fits_the_whole_graph_and_its_files_reproduce_the_scores(tmp_path):
    algorithm = Smoothing()
    export(prepare(TWO_SIDED, decoder="context"), algorithm, {}, tmp_path)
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


def test_the_exported_bias_completes_deepwalks_link_scores(tmp_path):
    export(prepare(decoder="biased"), DeepWalk(), WALKS, tmp_path)
    vectors, context, bias, links = (
        pd.read_csv(tmp_path / f"{name}.csv", index_col="node")
        for name in ("embeddings", "context", "bias", "predictions")
    )
    assert bias.bias.values == pytest.approx(0.75 * np.log(GRAPH.degrees))
    ends = links.index, links.target
    halves = (
        (vectors.loc[u].values * context.loc[v].values).sum(axis=1) / 2 + bias.bias[u].values
        for u, v in (ends, ends[::-1])
    )
    assert links.score.values == pytest.approx(sum(halves), abs=1e-4)


def test_nodes_without_an_edge_get_no_links_from_a_positional_model(tmp_path):
    notes = export(prepare(SPARSE), DeepWalk(), WALKS, tmp_path)
    links, linked = pd.read_csv(tmp_path / "predictions.csv"), np.flatnonzero(SPARSE.degrees)
    assert set(links.node) == {f"n{node}" for node in linked} >= set(links.target)
    assert f"No links are predicted for {900 - len(linked)} nodes" in " ".join(notes)
