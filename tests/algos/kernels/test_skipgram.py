import numpy as np
import pytest
from scipy.special import expit

from runners.algos.kernels.draws import alias_table
from runners.algos.kernels.lanes import aligned_zeros
from runners.algos.kernels.skipgram import BLOCK, STEP_LIMIT, draw_targets, train_batch


def noise_of(weights):
    return alias_table(np.float32(weights), np.uint32([0, len(weights)]))


def plain_skipgram(inputs, outputs, walks, rates, targets, reaches, sinks):
    labels = np.eye(6)[0]
    for (walk, step), rows, reach in zip(np.ndindex(walks.shape), targets, reaches, strict=True):
        before, after = walks[walk, :step], walks[walk, step + 1 :]
        if sinks is not None:
            before, after = before[max(np.flatnonzero(sinks[before]), default=-1) + 1 :], after[:0]
        window = np.append(before[-reach:], after[:reach])
        for first in range(0, len(window), BLOCK):
            block = window[first : first + BLOCK]
            x, y = inputs[block], outputs[rows]
            rate = min(rates[walk], STEP_LIMIT / (x**2 + y[0] ** 2).sum())
            errors = rate * (labels - expit(x @ y.T))
            for node, error in zip(block, errors, strict=True):
                np.add.at(outputs, rows, np.outer(error, inputs[node]))
                inputs[node] += error @ y


@pytest.mark.parametrize(
    ("width", "window", "length", "scale"),
    [(16, 1, 2, 0.2), (64, 5, 12, 0.1), (48, 20, 40, 0.1), (64, 30, 9, 0.7)],
)
@pytest.mark.parametrize("directed", [False, True])
def test_the_kernel_takes_the_steps_of_plain_numpy(width, window, length, scale, directed):
    random = np.random.default_rng(0)
    nodes = 300
    vectors = aligned_zeros(2, nodes, width)
    vectors[:] = random.normal(0, scale, vectors.shape)
    start, expected = vectors.copy(), vectors.astype(float)
    walks = random.integers(nodes, size=(3, length), dtype=np.uint32)
    rates, noise = np.array([0.1, 0.05, 0.01]), noise_of(random.random(nodes))
    sinks = random.random(nodes) < 0.15 if directed else None

    train_batch(*vectors, walks, rates, window, noise, 7, sinks)

    plain_skipgram(*expected, walks, rates, *draw_targets(walks, window, noise, 7), sinks)
    assert np.abs(vectors - expected).max() < 0.003 * np.abs(expected - start).max()


def test_negatives_follow_the_noise_and_windows_shrink_uniformly():
    walks = np.random.default_rng(0).integers(4, size=(500, 40), dtype=np.uint32)

    targets, reaches = draw_targets(walks, 4, noise_of([1, 0, 2, 7]), 3)

    assert np.array_equal(targets[:, 0], walks.ravel())
    for negatives in targets[:, 1:].T:
        assert np.bincount(negatives) / walks.size == pytest.approx([0.1, 0, 0.2, 0.7], abs=0.01)
    assert np.bincount(reaches) / walks.size == pytest.approx([0, *[0.25] * 4], abs=0.01)
