import gc
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from runners.algos import arope
from runners.algos.base import NodeData
from tests.networks import graph_of


def fit(graph, w=(0.1, 0.01, 0.001), dimension=8):
    params = dict(zip(arope.ORDERS, w, strict=True), dimension=dimension)
    return arope.Arope().fit(NodeData(graph), params, seed=0, threads=1)


@pytest.mark.parametrize("w", [(0.1, 1e-4, 1e-4), (1e-4, 0.1, 1e-4), (0.01, 0.1, 0.1)])
@pytest.mark.parametrize(
    "source",
    [nx.karate_club_graph(), nx.barabasi_albert_graph(400, 3, seed=0), nx.star_graph(3)],
    ids=["weighted", "sparse solver", "rank below the dimension"],
)
def test_the_product_is_the_truncated_svd_of_the_proximity(source, w):
    adjacency = nx.to_numpy_array(source)
    adjacency /= adjacency[adjacency > 0].mean()
    proximity = sum(x * np.linalg.matrix_power(adjacency, k) for k, x in enumerate(w, 1))
    left, values, right = np.linalg.svd(proximity)

    embedding = fit(graph_of(source), w)

    assert embedding.vectors.shape == (len(source), 8)
    expected = left[:, :8] * values[:8] @ right[:8]
    product = embedding.vectors @ embedding.context.T
    np.testing.assert_allclose(product, expected, atol=1e-4 * np.abs(expected).max())
    squares = (embedding.vectors**2).sum(axis=0)[: len(values)]
    np.testing.assert_allclose(squares, values[:8], atol=1e-4 * values[0])


def test_a_graph_is_decomposed_once_and_forgotten_with_it(monkeypatch):
    solve, calls = arope.leading_eigenpairs, []
    monkeypatch.setattr(arope, "leading_eigenpairs", lambda *a: calls.append(1) or solve(*a))
    gc.collect()
    before = len(arope._eigenpairs)
    graph = graph_of(nx.karate_club_graph())

    fit(graph), fit(graph, w=(1, 1, 1)), fit(graph, dimension=4)

    assert len(calls) == 1
    del graph
    assert len(arope._eigenpairs) == before


def test_a_result_does_not_depend_on_earlier_dimensions():
    graph = graph_of(nx.barabasi_albert_graph(400, 3, seed=0))
    fit(graph, dimension=40)
    assert np.array_equal(fit(graph).vectors, fit(replace(graph)).vectors)


def test_the_unit_of_the_weights_does_not_matter():
    graph = graph_of(nx.karate_club_graph())
    scaled = replace(graph, adjacency=graph.adjacency * np.float32(1e30))
    np.testing.assert_allclose(fit(scaled).vectors, fit(graph).vectors, atol=1e-4)


def test_isolated_nodes_get_zeros():
    source = nx.disjoint_union(nx.barabasi_albert_graph(400, 3, seed=0), nx.empty_graph(3))
    assert not fit(graph_of(source)).vectors[400:].any()
