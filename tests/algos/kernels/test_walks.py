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
