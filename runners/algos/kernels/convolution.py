"""The loops of a GCN's epoch. Dense matrices are contiguous and a multiple of `LANES` wide.

A sparse matrix is the three arrays of CSR, with unsigned indices.
"""

import numpy as np
from numba import njit

from runners.algos.kernels.draws import quick_bits
from runners.algos.kernels.lanes import LANES, load, prefetch, sigmoid, spread, store, total
from runners.arrays import Array

Sparse = tuple[Array, Array, Array]


@njit(cache=True, nogil=True)
def thin(matrix: Sparse, dropout: float, seed: int, kept: Sparse) -> None:
    """Dropout on the stored values. Dropped ones are left out, so they cost nothing later."""
    bounds, columns, values = matrix
    kept_bounds, kept_columns, kept_values = kept
    least, scale = np.uint32(dropout * 2**32), np.float32(1 / (1 - dropout))
    count = np.uint64(0)
    for row in range(len(bounds) - 1):
        for entry in range(bounds[row], bounds[row + 1]):
            kept_columns[count], kept_values[count] = columns[entry], values[entry] * scale
            count += np.uint64(quick_bits(seed, entry) >= least)
        kept_bounds[row + 1] = count


@njit(cache=True, nogil=True)
def multiply(matrix: Sparse, dense: Array, out: Array) -> None:
    """out = matrix @ dense, in strips of 64 columns and then of 16."""
    bounds, columns, values = matrix
    width = dense.shape[1]
    wide = width - width % (4 * LANES)
    for row in range(len(out)):
        for lane in range(0, wide, 4 * LANES):
            a = b = c = d = spread(0)
            for entry in range(bounds[row], bounds[row + 1]):
                value, at = spread(values[entry]), columns[entry] * width + lane
                a, b = a + value * load(dense, at), b + value * load(dense, at + LANES)
                c = c + value * load(dense, at + 2 * LANES)
                d = d + value * load(dense, at + 3 * LANES)
            for strip, sums in enumerate((a, b, c, d)):
                store(out, row * width + lane + strip * LANES, sums)
        for lane in range(wide, width, LANES):
            a = spread(0)
            for entry in range(bounds[row], bounds[row + 1]):
                a = a + spread(values[entry]) * load(dense, columns[entry] * width + lane)
            store(out, row * width + lane, a)


@njit(cache=True, nogil=True)
def add_transposed(matrix: Sparse, dense: Array, out: Array) -> None:
    """out += matrix.T @ dense, with no transpose made."""
    bounds, columns, values = matrix
    width = dense.shape[1]
    for row in range(len(dense)):
        for lane in range(0, width, LANES):
            source = load(dense, row * width + lane)
            for entry in range(bounds[row], bounds[row + 1]):
                at = columns[entry] * width + lane
                store(out, at, load(out, at) + spread(values[entry]) * source)


@njit(cache=True, nogil=True)
def activate(flat: Array, dropout: float, seed: int, out: Array) -> None:
    """ReLU, then dropout."""
    least, scale = np.uint32(dropout * 2**32), np.float32(1 / (1 - dropout))
    for i in range(len(flat)):
        passes = (quick_bits(seed, i) >= least) & (flat[i] > 0)
        out[i] = flat[i] * scale if passes else np.float32(0)


@njit(cache=True, nogil=True)
def deactivate(gradient: Array, activated: Array, dropout: float, out: Array) -> None:
    """The gradient before `activate`, from the one after it."""
    scale = np.float32(1 / (1 - dropout))
    for i in range(len(gradient)):
        out[i] = gradient[i] * (scale if activated[i] > 0 else np.float32(0))


@njit(cache=True, nogil=True)
def add_link_gradient(vectors: Array, pairs: Array, label: float, out: Array) -> None:
    """out += the gradient of the mean cross-entropy between `label` and the pairs' σ(u·v)."""
    width, last = vectors.shape[1], len(pairs) - 1
    for pair in range(len(pairs)):
        u, v = pairs[pair, 0] * width, pairs[pair, 1] * width
        soon = pairs[min(pair + 4, last), 1] * width
        products = spread(0)
        for lane in range(0, width, LANES):
            prefetch(vectors, soon + lane)
            prefetch(out, soon + lane)
            products = products + load(vectors, u + lane) * load(vectors, v + lane)
        error = (sigmoid(total(products)) - spread(label)) * spread(1 / len(pairs))
        for lane in range(0, width, LANES):
            store(out, u + lane, load(out, u + lane) + error * load(vectors, v + lane))
            store(out, v + lane, load(out, v + lane) + error * load(vectors, u + lane))
