import networkx as nx
import numpy as np
import pytest

from runners.graphs.graph_features import TIMES, graph_statistics, heat_signature
from tests.networks import graph_of

GRAPHS = {
    "karate": nx.karate_club_graph(),
    "clustered": nx.powerlaw_cluster_graph(900, 4, 0.5, seed=1),
    "scattered": nx.gnm_random_graph(1000, 700, seed=2),
    "star": nx.star_graph(30),
    "complete": nx.complete_graph(12),
    "edgeless": nx.empty_graph(5),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30)),
}


@pytest.mark.parametrize("source", GRAPHS.values(), ids=GRAPHS)
def test_six_features_equal_networkx(source):
    expected = [
        len(source),
        source.number_of_edges(),
        sum(nx.triangles(source).values()) / 3,
        nx.transitivity(source),
        max(degree for _, degree in source.degree),
        nx.number_connected_components(source),
    ]
    assert graph_statistics(graph_of(source)) == pytest.approx(expected)


@pytest.mark.parametrize("source", GRAPHS.values(), ids=GRAPHS)
def test_heat_trace_equals_that_of_the_exact_eigenvalues(source):
    eigenvalues = np.linalg.eigvalsh(nx.normalized_laplacian_matrix(source).toarray())
    exact = np.exp(-np.outer(TIMES, eigenvalues)).mean(axis=1)
    signature = heat_signature(graph_of(source))
    assert signature[:-1] == pytest.approx(exact, rel=0.1)
    assert signature[:-1] == pytest.approx(exact, abs=0.004)
    assert signature[-1] == len(source)
