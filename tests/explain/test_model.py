import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmarks.explanations.functions import grid_shares
from runners.explain.basis import Basis
from runners.explain.posterior import Latents, sample_posterior
from runners.explain.scored_trials import ScoredTrials
from runners.explain.surface import MEAN_VARIANCE, Likelihood
from runners.tuners.space import Space
from tests.explain.studies import CUBE, UNIT, trials_of

MIXED = Space.parse(
    {"layers": {"low": 1, "high": 5}, "kind": ["a", "b", "c"], "size": [4, 8, 64], "tied": [0, 1]}
)


def every_point(space):
    axes = [(np.arange(d.count) + 0.5) / d.count for d in space.dimensions]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def test_terms_are_orthonormal_over_the_configurations():
    terms = Basis(MIXED)(every_point(MIXED))
    assert terms.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert terms.T @ terms / len(terms) == pytest.approx(np.eye(terms.shape[1]), abs=1e-9)


def test_whole_numbers_on_a_log_scale_are_weighted_as_they_are_drawn():
    space = Space.parse({"n": {"low": 1, "high": 6, "log": True}})
    terms = Basis(space)(space.snap(np.linspace(0, 1, 20_001)[:, None]))
    assert terms.T @ terms / len(terms) == pytest.approx(np.eye(5), abs=0.05)


def test_shares_and_effects_equal_those_of_the_function_on_a_grid():
    basis = Basis(MIXED)
    coefficients = np.random.default_rng(0).normal(size=(1, len(basis.spectrum)))
    values = (basis(every_point(MIXED)) @ coefficients[0]).reshape(5, 3, 3, 2)
    assert basis.shares(coefficients)[0] == pytest.approx(grid_shares(values))
    by_kind = basis.main_effect(coefficients, 1, np.array([1, 3, 5]) / 6)[0]
    assert by_kind == pytest.approx(values.mean(axis=(0, 2, 3)))


def test_grid_shares_match_the_ishigami_functions_known_shapley_effects():
    x, y, z = np.ix_(*[np.pi * (np.arange(100) + 0.5) / 50 - np.pi] * 3)
    values = np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x)
    assert grid_shares(values) == pytest.approx([0.4357, 0.4424, 0.1218], abs=0.002)


def test_many_hyperparameters_keep_the_basis_small():
    assert len(Basis(Space.parse({f"x{i}": UNIT for i in range(30)})).spectrum) < 300
    words = [f"word{i}" for i in range(40)]
    assert len(Basis(Space.parse(dict.fromkeys("abc", words))).spectrum) == 3 * 39


def test_likelihood_is_the_normal_density_of_the_model_written_out():
    basis, unit = Basis(CUBE), 0.03
    evidence = ScoredTrials.of(CUBE, trials_of(CUBE, lambda p: p["a"] / 10, full=5, cheap=9))
    states = np.random.default_rng(1).normal(size=(4, Latents.count(basis)))
    u, terms = Latents(states, basis), basis(evidence.points)
    expected = []
    for i, noise in enumerate(u.noise(evidence.on_full, evidence.errors / unit)):
        h, g = (terms * np.sqrt(v[i, basis.band_of] * basis.spectrum) for v in (u.of_h, u.of_g))
        h *= np.where(evidence.on_full, u.a[i], u.shared[i])[:, None]
        g *= np.where(evidence.on_full, 0, u.own[i])[:, None]
        covariance = h @ h.T + g @ g.T + np.diag(noise) + MEAN_VARIANCE * evidence.same_graph
        expected.append(multivariate_normal(cov=covariance).logpdf(evidence.centred / unit))
    constant = -len(evidence) / 2 * np.log(2 * np.pi)
    assert Likelihood(basis, evidence, unit)(states) + constant == pytest.approx(expected)


def test_sampler_finds_a_normal_posterior():
    observed, variance = np.array([2.0, -1.0, 0.5]), np.array([0.05, 0.5, 50.0])
    states = sample_posterior(
        lambda x: -0.5 * ((x - observed) ** 2 / variance).sum(axis=1),
        3,
        4000,
        np.random.default_rng(0),
    )
    assert states.mean(axis=0) == pytest.approx(observed / (1 + variance), abs=0.06)
    assert states.var(axis=0) == pytest.approx(variance / (1 + variance), rel=0.1)


@pytest.mark.parametrize(("full", "cheap", "kept"), [(10, 200, 10), (200, 25, 40), (200, 0, 60)])
def test_thinning_keeps_full_trials_first(full, cheap, kept):
    thinned = ScoredTrials.of(CUBE, trials_of(CUBE, lambda p: 0.5, full, cheap)).thinned(60)
    assert (len(set(thinned.numbers)), thinned.on_full.sum()) == (60, kept)
