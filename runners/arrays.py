"""Type names shared by the engine, and its one source of random numbers."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Params = dict[str, Any]


def random_stream(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """A generator that depends on its arguments alone, so that no use disturbs another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *numbers])
