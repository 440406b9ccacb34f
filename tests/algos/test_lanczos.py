import networkx as nx
import numpy as np
import pytest

from runners.algos import lanczos
from tests.networks import graph_of


def heavy_tailed(source):
    weights = np.random.default_rng(0).lognormal(0, 3, len(source.edges))
    nx.set_edge_attributes(source, dict(zip(source.edges, weights, strict=True)), "weight")
    return source


GRAPHS = {
    "hubs": nx.barabasi_albert_graph(500, 3, seed=0),
    "weighted": heavy_tailed(nx.barabasi_albert_graph(500, 2, seed=0)),
    "bipartite": nx.bipartite.gnmk_random_graph(200, 300, 2000, seed=0),
    "low rank": nx.bipartite.gnmk_random_graph(5, 400, 900, seed=0),
    "star": nx.star_graph(400),
    "clique": nx.complete_graph(300),
    "ring": nx.cycle_graph(400),
    "equal cliques": nx.caveman_graph(50, 8),
    "repeats among others": nx.disjoint_union(
        nx.caveman_graph(12, 7), nx.gnm_random_graph(400, 1500, seed=0)
    ),
    "no edges": nx.empty_graph(400),
    "tiny": nx.path_graph(3),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_eigenpairs_match_a_dense_solver(name):
    matrix = graph_of(GRAPHS[name]).adjacency
    exact = np.linalg.eigvalsh(matrix.toarray().astype(float))
    exact = exact[np.argsort(-np.abs(exact))]
    close = 1e-5 * abs(exact[0])

    values, vectors = lanczos.leading_eigenpairs(matrix, 16)

    rank = np.count_nonzero(np.abs(exact) > close)
    assert np.count_nonzero(values > 0) == 16 or len(values) == min(rank, 48)
    np.testing.assert_allclose(np.abs(values), np.abs(exact[: len(values)]), atol=close)
    np.testing.assert_allclose(matrix @ vectors.T, vectors.T * values, atol=10 * close)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(len(values)), atol=1e-3)
    assert (vectors.max(axis=1) >= -vectors.min(axis=1)).all()


def test_eigenvalues_too_close_to_part_end_as_near_estimates(monkeypatch):
    monkeypatch.setattr(lanczos, "MAX_RESTARTS", 3)
    matrix = graph_of(nx.cycle_graph(5000)).adjacency
    values, vectors = lanczos.leading_eigenpairs(matrix, 16)
    np.testing.assert_allclose(np.abs(values), 2, atol=0.05)
    assert np.linalg.norm(matrix @ vectors.T - vectors.T * values, axis=0).max() < 0.1
