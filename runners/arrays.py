"""Type names and array helpers that the engine shares, and its one source of random numbers."""

import hashlib
import json
import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Params = dict[str, Any]


def random_stream(seed: int, purpose: str, *numbers: int) -> np.random.Generator:
    """Return a generator that depends on its arguments alone, so that no use disturbs another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *numbers])


def to_numpy(values: Any) -> Any:
    """A torch tensor as an array of its own. Anything else stays as it is."""
    if not ("torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)):
        return values
    values = values.detach().cpu().to_dense()
    return (values.float() if "bfloat" in str(values.dtype) else values).numpy().copy()


def digest(*parts: Any) -> str:
    """A hash of the contents of arrays, CSR matrices and JSON-able values."""
    total = hashlib.sha256()
    for part in parts:
        if hasattr(part, "indptr"):
            ends = (each.astype(np.int32, copy=False) for each in (part.indptr, part.indices))
            part = digest(part.shape, *ends, part.data)
        if isinstance(part, np.ndarray) and part.dtype != object:
            total.update(np.ascontiguousarray(part).data)
            part = part.shape
        total.update(json.dumps(part, default=np.ndarray.tolist).encode())
    return total.hexdigest()


def unit_rows(vectors: Array) -> Array:
    """Each row at length 1. A row of zeros stays."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
