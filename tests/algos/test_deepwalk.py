import networkx as nx
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from runners.algos.base import NodeData
from runners.algos.deepwalk import DeepWalk
from runners.algos.kernels import schedule
from runners.parallel import using_cores
from tests.networks import graph_of, planted

PARAMS = {"num_walks": 5, "walk_length": 30, "window": 5, "dimension": 24, "learning_rate": 0.1}


def fit(graph, seed=0, threads=1, **params):
    return DeepWalk().fit(NodeData(graph), PARAMS | params, seed, threads)


def accuracy(vectors, classes):
    return LogisticRegression().fit(vectors[::2], classes[::2]).score(vectors[1::2], classes[1::2])


@pytest.mark.parametrize("threads", [1, 3])
def test_communities_are_found(threads):
    graph, classes = planted()
    with using_cores(lambda: threads):
        embedding = fit(graph, threads=threads, walk_length=60)
    assert embedding.vectors.shape == embedding.context.shape == (graph.nodes, 24)
    assert accuracy(embedding.vectors, classes) > 0.93


def test_communities_that_only_the_weights_show_are_found():
    source = nx.gnm_random_graph(400, 6000, seed=0)
    weights = {(u, v): 20 if (u < 200) == (v < 200) else 1 for u, v in source.edges}
    classes = np.arange(400) < 200
    assert accuracy(fit(graph_of(source)).vectors, classes) < 0.65
    nx.set_edge_attributes(source, weights, "weight")
    assert accuracy(fit(graph_of(source)).vectors, classes) > 0.95


def test_scores_approach_the_shifted_mutual_information():
    """Levy and Goldberg (2014) give skip-gram's optimum in closed form."""
    weights = np.triu(np.random.default_rng(0).lognormal(0, 0.7, (12, 12)), 1)
    weights += weights.T
    strengths = weights.sum(axis=1)
    noise = strengths**0.75 / (strengths**0.75).sum()
    odds = weights / strengths[:, None] / (5 * noise)

    embedding = fit(graph_of(nx.from_numpy_array(weights)), num_walks=80, walk_length=500, window=1)

    learned = np.exp(embedding.vectors @ embedding.context.T)
    gaps = learned / (1 + learned) - odds / (1 + odds)
    assert np.abs(gaps[weights > 0]).max() < 0.03  # without an edge the optimum is −∞


def test_shards_find_the_communities_with_one_result_on_any_number_of_cores(monkeypatch):
    graph, classes = planted(size=2000)
    sharded = fit(graph, num_walks=8)
    with using_cores(lambda: 3):
        again = fit(graph, num_walks=8)
    assert np.array_equal([sharded.vectors, sharded.context], [again.vectors, again.context])
    monkeypatch.setattr(schedule, "MIN_NODES", np.inf)
    whole = fit(graph, num_walks=8).vectors
    assert not np.array_equal(whole, sharded.vectors)
    assert accuracy(sharded.vectors, classes) > max(accuracy(whole, classes) - 0.02, 0.8)


def test_shards_stay_bounded_where_a_few_hubs_have_half_of_all_visits():
    source = nx.Graph((leaf, 6000 + leaf % 3) for leaf in range(6000))
    graph = graph_of(nx.convert_node_labels_to_integers(source, ordering="sorted"))
    embedding = fit(graph, num_walks=8, walk_length=40, window=10)
    assert np.linalg.norm([embedding.vectors, embedding.context], axis=2).max() < 20
    assert accuracy(embedding.vectors[:6000], np.arange(6000) % 3) > 0.99


def test_the_seed_alone_decides_the_result():
    graph = graph_of(nx.karate_club_graph())
    assert np.array_equal(fit(graph).vectors, fit(graph).vectors)
    assert not np.allclose(fit(graph).vectors, fit(graph, seed=1).vectors)


@pytest.mark.parametrize("dimension", [1, 64])
@pytest.mark.parametrize(
    "source",
    [
        nx.empty_graph(3),
        nx.path_graph(2),
        nx.path_graph(100),
        nx.star_graph(200),
        nx.complete_graph(3),
        nx.disjoint_union(nx.caveman_graph(30, 2), nx.empty_graph(5)),
        nx.les_miserables_graph(),
    ],
    ids=str,
)
def test_the_longest_training_stays_bounded_on_any_graph(source, dimension):
    graph = graph_of(nx.convert_node_labels_to_integers(source))
    embedding = fit(graph, num_walks=20, walk_length=80, window=20, dimension=dimension)
    lengths = np.linalg.norm([embedding.vectors, embedding.context], axis=2)
    assert lengths.max() < 20
    assert lengths[0].min() > 0
