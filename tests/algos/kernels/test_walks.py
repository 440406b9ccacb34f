import networkx as nx
import numpy as np
import pytest

from runners.algos.kernels.walks import BATCH_STEPS, Walks
from tests.networks import graph_of


@pytest.mark.parametrize("weight", ["weight", None])
def test_steps_follow_the_edge_weights(weight):
    source = nx.karate_club_graph()
    adjacency = nx.to_numpy_array(source, weight=weight)
    walks = np.vstack(list(Walks(graph_of(nx.from_numpy_array(adjacency)), 50, 400, seed=0)))

    steps = np.zeros_like(adjacency)
    np.add.at(steps, (walks[:, :-1], walks[:, 1:]), 1)
    expected = adjacency / adjacency.sum(axis=1)[:, None] * steps.sum(axis=1)[:, None]
    assert (np.abs(steps - expected) <= 4 * np.sqrt(expected)).all()


def node2vec_probabilities(weights, p, q):
    """[t, v, x], from the paper's definition."""
    nodes = len(weights)
    factors = np.where(np.eye(nodes), 1 / p, np.where(weights > 0, 1, 1 / q))
    products = factors[:, None] * weights[None]
    return products / np.maximum(products.sum(axis=2, keepdims=True), 1e-300)


@pytest.mark.parametrize(("p", "q"), [(0.25, 4), (4, 0.25), (0.1, 0.5), (3, 2), (0.5, 1), (1, 1)])
@pytest.mark.parametrize("kind", ["weighted", "plain", "directed"])
def test_node2vec_steps_have_the_exact_probabilities(kind, p, q):
    random = np.random.default_rng(0)
    weights = (
        random.lognormal(size=(9, 9)) * (random.random((9, 9)) < 0.55) * ~np.eye(9, dtype=bool)
    )
    weights[8, :8], weights[:8, 8] = np.eye(8)[0], np.eye(8)[0]  # a leaf
    if kind == "directed":
        weights[7] = 0  # a sink
    else:
        weights = np.triu(weights) + np.triu(weights).T
    weights = 1.0 * (weights > 0) if kind == "plain" else weights
    source = nx.from_numpy_array(weights, create_using=nx.DiGraph if kind == "directed" else None)

    walks = np.vstack(list(Walks(graph_of(source), 1500, 30, 0, p, q)))

    counts = np.zeros((9, 9, 9))
    np.add.at(counts, (walks[:, :-2], walks[:, 1:-1], walks[:, 2:]), 1)
    leads = weights.any(axis=1)
    chances = node2vec_probabilities(weights, p, q)
    chances[~leads] = node2vec_probabilities(weights, 1, 1)[~leads]  # a walk has begun again
    counts, chances = counts[:, leads], chances[:, leads]
    expected = chances * counts.sum(axis=2, keepdims=True)
    assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + (expected > 0)).all()
    first = np.zeros((9, 9))
    np.add.at(first, (walks[:, 0], walks[:, 1]), 1 / 1500)
    assert first[leads] == pytest.approx(weights[leads] / weights[leads].sum(1)[:, None], abs=0.05)


def test_a_walk_follows_arcs_and_begins_again_at_a_sink():
    walks = np.vstack(list(Walks(graph_of(nx.path_graph(4, nx.DiGraph)), 1, 7, seed=0)))
    assert sorted(walks.tolist()) == [
        [0, 1, 2, 3, 0, 1, 2],
        [1, 2, 3, 1, 2, 3, 1],
        [2, 3, 2, 3, 2, 3, 2],
    ]


def test_every_node_with_an_edge_starts_each_round_in_batches_of_bounded_size():
    source = nx.path_graph(1000)
    source.add_nodes_from([1000, 1001])
    walks = Walks(graph_of(source), 3, 80, seed=0)

    batches = list(walks)

    assert max(batch.size for batch in batches) <= BATCH_STEPS
    starts = np.concatenate([batch[:, 0] for batch in batches])
    assert len(starts) == len(walks)
    assert (np.sort(starts.reshape(3, -1)) == np.arange(1000)).all()
    assert np.array_equal(np.vstack(batches), np.vstack(list(walks)))
