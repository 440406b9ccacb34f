import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from runners.tuners.gaussian_process import GaussianProcess, Prior

RANDOM = np.random.default_rng(0)
INPUTS, ELSEWHERE = RANDOM.random((40, 3)), RANDOM.random((15, 3))
TARGETS = np.sin(5 * INPUTS[:, 0]) + INPUTS[:, 1] * INPUTS[:, 2] + RANDOM.normal(0, 0.1, 40)


def test_predictions_and_likelihood_match_scikit_learn():
    ours = GaussianProcess(INPUTS, TARGETS)
    theirs = GaussianProcessRegressor(
        ConstantKernel(ours.signal) * Matern(ours.lengths, nu=2.5),
        alpha=ours.noise,
        optimizer=None,
        normalize_y=True,
    ).fit(INPUTS, TARGETS)
    expected = theirs.predict(ELSEWHERE, return_std=True)
    np.testing.assert_allclose(ours.predict(ELSEWHERE), expected, atol=1e-6)
    np.testing.assert_allclose(ours.mean(ELSEWHERE), expected[0], atol=1e-6)
    assert ours.log_likelihood == pytest.approx(theirs.log_marginal_likelihood_value_)


def test_without_priors_it_reaches_scikit_learns_maximum():
    flat = Prior(length_spread=np.inf, signal_spread=np.inf, noise_spread=np.inf)
    kernel = ConstantKernel() * Matern(np.ones(3), nu=2.5) + WhiteKernel(0.1)
    theirs = GaussianProcessRegressor(kernel, normalize_y=True).fit(INPUTS, TARGETS)
    ours = GaussianProcess(INPUTS, TARGETS, prior=flat)
    assert ours.log_likelihood == pytest.approx(theirs.log_marginal_likelihood_value_, abs=0.01)


def test_factors_multiply_and_owners_share_a_length_scale():
    process = GaussianProcess(INPUTS, TARGETS, np.array([0, 1, 1]), np.array([0, 1]))
    first = Matern(process.lengths[0], nu=2.5)(ELSEWHERE[:, :1], INPUTS[:, :1])
    second = Matern(process.lengths[1], nu=2.5)(ELSEWHERE[:, 1:], INPUTS[:, 1:])
    np.testing.assert_allclose(process.kernel(ELSEWHERE, INPUTS), process.signal * first * second)


@pytest.mark.parametrize("factors", [[0, 0], [0, 1]])
def test_the_gradient_matches_finite_differences(factors):
    process = GaussianProcess(INPUTS, TARGETS, np.array([0, 1, 1]), np.array(factors))
    logs = np.log([0.4, 1.5, 0.8, 0.05])
    expected = approx_fprime(logs, lambda at: process.likelihood_and_slope(at)[0], 1e-6)
    np.testing.assert_allclose(process.likelihood_and_slope(logs)[1], expected, rtol=1e-3)


@pytest.mark.parametrize("size", [1, 6])
def test_repeated_points_with_one_score_predict_that_score(size):
    process = GaussianProcess(np.full((size, 3), 0.5), np.full(size, 0.7))
    mean, deviation = process.predict(ELSEWHERE)
    np.testing.assert_allclose(mean, 0.7)
    assert np.isfinite(deviation).all()
