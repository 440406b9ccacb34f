"""Skip-gram with negative sampling, over random walks.

At each position of a walk, the nodes of the window predict the centre against five negatives.
They share those six output rows, and take one gradient step together, a block at a time:

    error[j, i] = rate · (label[i] − σ(inputs[j] · outputs[i]))
    inputs[j] += Σᵢ error[j, i] · outputs[i]        outputs[i] += Σⱼ error[j, i] · inputs[j]

On walks along arcs the window holds only the nodes before the centre, so that an input vector tells
where a node leads, and an output vector how it is reached.

The six rows are written out one by one, which is what keeps them in registers.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import njit

from runners.algos.kernels.draws import alias_table, below, random_bits, resolve
from runners.algos.kernels.lanes import (
    LANES,
    aligned_zeros,
    clip,
    fold,
    load,
    padded,
    prefetch,
    sigmoid,
    spread,
    store,
    total,
)
from runners.algos.kernels.walks import Batch, Walks, count_visits
from runners.arrays import Array, random_stream

TARGETS = 6  # the centre and its negatives
BLOCK = 16  # most window nodes in one step
NOISE_POWER = 0.75  # negatives are drawn by their visits to this power
LAST_RATE = 1e-4
STEP_LIMIT = 2.0
_HALF = LANES // 2
_LABELS = (np.arange(LANES) % _HALF == 0).astype(np.float32)


def train(
    walks: Walks, dimension: int, window: int, rate: float, seed: int, threads: int
) -> tuple[Array, Array]:
    """The input and output vectors. Several threads update them without locks (Hogwild)."""
    visits = np.zeros(walks.nodes, np.int64)
    _for_each_batch(walks, threads, lambda batch: count_visits(walks.generate(batch), visits))
    noise = alias_table(
        (visits**NOISE_POWER).astype(np.float32), np.array([0, walks.nodes], np.uint32)
    )

    inputs, outputs = aligned_zeros(2, walks.nodes, padded(dimension))
    random_stream(seed, "skip-gram").random(dtype=np.float32, out=inputs)
    inputs -= 0.5
    inputs *= 2 / dimension
    inputs[:, dimension:] = 0  # the padding columns start at zero and get no gradient

    def learn(batch: Batch) -> None:
        progress = (batch.done + np.arange(len(batch.starts))) / len(walks)
        rates = rate + (min(LAST_RATE, rate) - rate) * progress
        rows = walks.generate(batch)
        train_batch(inputs, outputs, rows, rates, window, noise, ~batch.seed, walks.sinks)

    _for_each_batch(walks, threads, learn)
    return inputs[:, :dimension], outputs[:, :dimension]


def _for_each_batch(walks: Walks, threads: int, job: Callable[[Batch], None]) -> None:
    with ThreadPoolExecutor(threads) as pool:
        for batches in walks.rounds():
            list(pool.map(job, batches) if threads > 1 else map(job, batches))


@njit(cache=True, nogil=True)
def draw_targets(walks: Array, window: int, noise: Array, seed: int) -> tuple[Array, Array]:
    """For each position of the walks: its six targets, and how far its window reaches."""
    count, length = walks.shape
    targets = np.empty((count * length, TARGETS), np.uint32)
    reaches = np.empty(count * length, np.int64)
    for walk in range(count):
        for step in range(length):
            position = walk * length + step
            targets[position, 0] = walks[walk, step]
            reaches[position] = below(random_bits(seed, position * TARGETS), window) + np.uint64(1)
            for negative in range(1, TARGETS):
                bits = random_bits(seed, position * TARGETS + negative)
                targets[position, negative] = resolve(noise, below(bits, len(noise)), bits)
    return targets, reaches


def train_batch(
    inputs: Array,
    outputs: Array,
    walks: Array,
    rates: Array,
    window: int,
    noise: Array,
    seed: int,
    sinks: Array | None = None,
) -> None:
    """One pass over `walks`, each at its own rate. Rows are padded to a multiple of `LANES`.

    `sinks` is given for walks along arcs. No window reaches back across one.
    """
    targets, reaches = draw_targets(walks, window, noise, seed)
    if sinks is not None:
        steps = np.arange(walks.shape[1])
        restarts = np.maximum.accumulate(np.roll(sinks[walks], 1, axis=1) * steps, axis=1)
        reaches = np.minimum(reaches, (steps - restarts).ravel())
    offsets = walks.astype(np.int64) * inputs.shape[1]
    scratch = aligned_zeros((BLOCK + 1) * LANES), np.empty(BLOCK, np.int64)
    _train_walks(inputs, outputs, offsets, targets, reaches, rates, window, sinks is None, *scratch)


@njit(cache=True, nogil=True, _nrt=False)
def _train_walks(
    inputs: Array,
    outputs: Array,
    offsets: Array,
    targets: Array,
    reaches: Array,
    rates: Array,
    window: int,
    ahead: bool,
    errors: Array,
    block: Array,
) -> None:
    width, length, last = inputs.shape[1], offsets.shape[1], len(targets) - 1
    for walk in range(len(offsets)):
        rate = spread(rates[walk])
        for step in range(length):
            position = walk * length + step
            rows = _rows(targets, position, width)
            next_rows = _rows(targets, min(position + 1, last), width)
            next_input = targets[np.uint64(min(position + window + 1, last)), 0] * width
            stop = min(step + ahead * reaches[position], length - 1)
            for first in range(max(step - reaches[position], 0), stop, BLOCK):
                size = min(BLOCK, stop - first)
                for j in range(size):
                    block[j] = offsets[walk, np.uint64(first + j + (first + j >= step))]
                squares = _score(inputs, outputs, block, size, rows, errors)
                _to_errors(errors, size, _safe_rate(rate, squares))
                for lane in range(0, width, LANES):
                    prefetch(inputs, next_input + lane)
                    for row in next_rows:
                        prefetch(outputs, row + lane)
                    _update(inputs, outputs, block, size, rows, errors, lane)


@njit(inline="always")
def _rows(targets: Array, position: int, width: int) -> tuple[int, ...]:
    return (
        targets[position, 0] * width,
        targets[position, 1] * width,
        targets[position, 2] * width,
        targets[position, 3] * width,
        targets[position, 4] * width,
        targets[position, 5] * width,
    )


@njit(forceinline=True, _nrt=False)
def _score(inputs: Array, outputs: Array, block: Array, size: int, rows: Any, sums: Array) -> Any:
    """Row j of `sums` gets the six dot products of `block[j]`, each still in two halves.

    The lanes returned add up to Σⱼ (|inputs[j]|² + |outputs[centre]|²).
    """
    zero = squares = spread(0)
    for lane in range(0, inputs.shape[1], LANES):
        centre = load(outputs, rows[0] + lane)
        squares = squares + centre * centre
    squares = squares * spread(size)
    for j in range(size):
        a = b = c = d = e = f = zero
        for lane in range(0, inputs.shape[1], LANES):
            x = load(inputs, block[j] + lane)
            squares = squares + x * x
            a = a + x * load(outputs, rows[0] + lane)
            b = b + x * load(outputs, rows[1] + lane)
            c = c + x * load(outputs, rows[2] + lane)
            d = d + x * load(outputs, rows[3] + lane)
            e = e + x * load(outputs, rows[4] + lane)
            f = f + x * load(outputs, rows[5] + lane)
        store(sums, j * LANES, fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), zero)))
    return squares


@njit(forceinline=True)
def _safe_rate(rate: Any, squares: Any) -> Any:
    """Cap the rate, so that a block of like vectors (a hub, a tiny component) cannot overshoot.

    The curvature of the block's loss grows with the squared norms of its vectors.
    """
    return clip(spread(STEP_LIMIT) / total(squares), spread(0), rate)


@njit(forceinline=True, _nrt=False)
def _to_errors(errors: Array, size: int, rate: Any) -> None:
    """Turn the sums of `_score` into errors, packed eight to a window node."""
    for j in range(0, size, 2):
        scores = fold(load(errors, j * LANES), load(errors, (j + 1) * LANES))
        store(errors, j * _HALF, rate * (load(_LABELS, 0) - sigmoid(scores)))


@njit(forceinline=True, _nrt=False)
def _update(
    inputs: Array, outputs: Array, block: Array, size: int, rows: Any, errors: Array, lane: int
) -> None:
    """Step sixteen columns of every row. Steps are added in memory, since a row may repeat."""
    a, b = load(outputs, rows[0] + lane), load(outputs, rows[1] + lane)
    c, d = load(outputs, rows[2] + lane), load(outputs, rows[3] + lane)
    e, f = load(outputs, rows[4] + lane), load(outputs, rows[5] + lane)
    da = db = dc = dd = de = df = spread(0)
    for j in range(size):
        x = load(inputs, block[j] + lane)
        at = j * _HALF
        ga, gb, gc = spread(errors[at]), spread(errors[at + 1]), spread(errors[at + 2])
        gd, ge, gf = spread(errors[at + 3]), spread(errors[at + 4]), spread(errors[at + 5])
        store(inputs, block[j] + lane, x + ga * a + gb * b + gc * c + gd * d + ge * e + gf * f)
        da, db, dc = da + ga * x, db + gb * x, dc + gc * x
        dd, de, df = dd + gd * x, de + ge * x, df + gf * x
    for row, step in (
        (rows[0], da),
        (rows[1], db),
        (rows[2], dc),
        (rows[3], dd),
        (rows[4], de),
        (rows[5], df),
    ):
        store(outputs, row + lane, load(outputs, row + lane) + step)
