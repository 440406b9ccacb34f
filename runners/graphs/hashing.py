"""The parts of a Weisfeiler-Lehman hash. Stored Ego-CNN models depend on their exact values."""

import numpy as np

from runners.arrays import Array


def mix(values: Array) -> Array:
    """The SplitMix64 step, in which sums and products wrap around."""
    values = values.astype(np.uint64, copy=False) + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


def segment_sums(hashes: Array, bounds: Array) -> Array:
    """The sum from each of the `bounds` to the next, which does not depend on the order."""
    totals = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=totals[1:])
    return np.diff(totals[bounds])
