import networkx as nx
import numpy as np
import pytest
from scipy.special import iv

from runners.algos import svd
from runners.algos.base import NodeData
from runners.algos.spectral import ProNE
from runners.parallel import using_cores
from tests.networks import graph_of


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def dense_prone(adjacency, rank, mu, theta):
    steps = adjacency / adjacency.sum(axis=1, keepdims=True)
    noise = steps.sum(axis=0) ** 0.75
    left, values, _ = np.linalg.svd(np.log(np.where(steps > 0, steps * noise.sum() / noise, 1)))
    vectors = unit(left[:, :rank] * np.sqrt(values[:rank]))
    looped, eye = adjacency + np.eye(len(adjacency)), np.eye(len(adjacency))
    shifted = (1 - mu) * eye - looped / looped.sum(axis=1, keepdims=True)
    terms = [eye, shifted @ shifted / 2 - eye]
    while len(terms) < 10:
        terms.append(2 * terms[1] @ terms[-1] - terms[-2])
    gaussian = sum((2 if k else 1) * (-1) ** k * iv(k, theta) * t for k, t in enumerate(terms))
    left, values, _ = np.linalg.svd(looped @ (eye - gaussian) @ vectors, full_matrices=False)
    return unit(left * np.sqrt(values))


@pytest.mark.parametrize("theta", [0.2, 2.0])
def test_prone_in_strips_and_pieces_equals_its_dense_form_on_any_cores(monkeypatch, theta):
    for name, value in {"PIECE_ROWS": 7, "STRIP_CELLS": 1, "MIN_STRIP": 9}.items():
        monkeypatch.setattr(svd, name, value)
    source, params = nx.karate_club_graph(), {"dimension": 16, "mu": 0.2, "theta": theta}
    nx.set_edge_attributes(source, 1, "weight")
    vectors = ProNE().fit(data := NodeData(graph_of(source)), params, 0, 1).vectors
    with using_cores(lambda: 3):
        assert np.array_equal(ProNE().fit(data, params, 0, 1).vectors, vectors)
    expected = dense_prone(nx.to_numpy_array(source), 16, 0.2, theta)
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=2e-3)
