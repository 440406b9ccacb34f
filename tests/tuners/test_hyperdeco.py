import numpy as np
import pytest

from runners.graphs.profile import FULL
from runners.tuners.base import Observation
from runners.tuners.history import Samples
from runners.tuners.hyperdeco import HyperDeco, Penalties, hyperdeco_importance
from runners.tuners.space import Space
from tests.tuners.harness import MadeUpGraph

SPACE = Space.parse({name: {"low": 0.0, "high": 1.0} for name in "abc"})
GRAPHS = {FULL: MadeUpGraph(20_000), "walk1": MadeUpGraph(1000)}


def history_of(points, scores, graphs=None):
    graphs = [FULL] * len(points) if graphs is None else graphs
    rows = zip(graphs, points, scores, strict=True)
    return [Observation(graph, SPACE.decode(point), score) for graph, point, score in rows]


def fit(history, **penalties):
    return HyperDeco(SPACE, GRAPHS, Samples.of(SPACE, history), 0, Penalties(**penalties))


def correlation(left, right, weights=None):
    covariance = np.cov(left, right, aweights=weights)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def correlated_points(seed, mix):
    points = np.random.default_rng(seed).random((60, 3))
    points[:, 1] = mix * points[:, 0] + (1 - mix) * points[:, 1]
    return points


@pytest.mark.parametrize("seed", range(4))
def test_weights_remove_the_correlation_between_hyperparameters(seed):
    points = correlated_points(seed, 0.35)
    weights = fit(history_of(points, points[:, 0])).weights
    before = correlation(points[:, 0], points[:, 1])
    assert before > 0.3
    assert abs(correlation(points[:, 0], points[:, 1], weights)) < before / 2


def test_weights_remove_the_correlation_with_graph_features():
    random = np.random.default_rng(0)
    points = random.random((60, 3))
    large = random.random(60) < 0.15 + 0.7 * points[:, 0]
    weights = fit(history_of(points, points[:, 2], np.where(large, FULL, "walk1"))).weights
    before = correlation(points[:, 0], large)
    assert before > 0.3
    assert abs(correlation(points[:, 0], large, weights)) < before / 4


def test_weights_keep_half_of_the_sample_however_hard_they_are_pushed():
    points = correlated_points(0, 0.8)
    weights = fit(history_of(points, points[:, 0]), decorrelation=100, evenness=0).weights
    assert weights.min() >= 0
    assert weights.mean() == pytest.approx(1)
    assert weights.sum() ** 2 / (weights**2).sum() == pytest.approx(30)


def test_it_predicts_the_full_graph_from_both_graphs():
    points = np.random.default_rng(0).random((80, 3))
    truth = 0.8 - (points[:, 0] - 0.6) ** 2 + 0.1 * points[:, 1]
    large = np.arange(60) < 15
    model = fit(history_of(points[:60], truth[:60] - 0.1 * ~large, np.where(large, FULL, "walk1")))
    assert np.abs(model.predict(points[60:]) - truth[60:]).mean() < 0.02


def test_importance_follows_the_slopes_of_a_plane():
    points = np.random.default_rng(0).random((40, 3))
    importance = hyperdeco_importance(SPACE, GRAPHS, history_of(points, points @ [0.1, 0, 0.3]), 0)
    np.testing.assert_allclose(importance, [0.25, 0, 0.75], atol=0.08)
    assert importance.sum() == pytest.approx(1)


def test_an_unordered_choice_has_one_importance():
    space = Space.parse({"kind": ["x", "y", "z"], "rate": {"low": 0.0, "high": 1.0}})
    configurations = map(space.decode, np.random.default_rng(0).random((30, 2)))
    history = [
        Observation(FULL, params, 0.5 * (params["kind"] == "y")) for params in configurations
    ]
    kind, rate = hyperdeco_importance(space, GRAPHS, history, 0)
    assert kind > 0.85 > 0.15 > rate


@pytest.mark.parametrize("scores", [[], [None, None], [0.5, 0.5]])
def test_importance_is_even_when_no_scores_differ(scores):
    history = history_of(np.eye(3)[: len(scores)], scores)
    np.testing.assert_allclose(hyperdeco_importance(SPACE, GRAPHS, history, 0), 1 / 3)
