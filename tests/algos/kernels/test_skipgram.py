import numpy as np
import pytest
from scipy.special import expit

from runners.algos.kernels.lanes import aligned_zeros
from runners.algos.kernels.skipgram import BLOCK, STEP_LIMIT, Shard, draw_targets, train_batch


def plain_skipgram(inputs, outputs, walks, rates, positions, targets, reaches, sinks):
    labels = np.eye(6)[0]
    for position, rows, reach in zip(positions, targets, reaches, strict=True):
        walk, step = divmod(position, walks.shape[1])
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
@pytest.mark.parametrize("owned", [1, 0.5])
def test_the_kernel_takes_the_steps_of_plain_numpy(width, window, length, scale, directed, owned):
    random = np.random.default_rng(0)
    nodes = 300
    vectors = aligned_zeros(2, nodes, width)
    vectors[:] = random.normal(0, scale, vectors.shape)
    start, expected = vectors.copy(), vectors.astype(float)
    walks = random.integers(nodes, size=(3, length), dtype=np.uint32)
    rates = np.array([0.1, 0.05, 0.01])
    shard = Shard.of(random.random(nodes) < owned, random.random(nodes, "f"))
    sinks = random.random(nodes) < 0.15 if directed else None

    train_batch(*vectors, walks, walks, rates, window, shard, 7, sinks)

    plain_skipgram(*expected, walks, rates, *draw_targets(walks, window, shard, 7), sinks)
    assert np.abs(vectors - expected).max() < 0.003 * np.abs(expected - start).max()


def test_negatives_follow_the_noise_and_windows_shrink_uniformly():
    walks = np.random.default_rng(0).integers(5, size=(600, 40), dtype=np.uint32)
    shard = Shard.of(np.arange(5) > 0, np.float32([9, 1, 0, 2, 7]))

    positions, targets, reaches = draw_targets(walks, 4, shard, 3)

    assert np.array_equal(positions, np.flatnonzero(walks))
    assert np.array_equal(targets[:, 0], walks[walks > 0])
    for drawn in targets[:, 1:].T:
        assert np.bincount(drawn) / len(drawn) == pytest.approx([0, 0.1, 0, 0.2, 0.7], abs=0.01)
    assert np.bincount(reaches) / len(reaches) == pytest.approx([0, *[0.25] * 4], abs=0.01)
