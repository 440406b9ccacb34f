"""Matrices in NumPy, SciPy and Matrix Market files. Nothing is unpickled."""

import math
import re
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from scipy import io, sparse

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.wording import quoted

ARRAY_KINDS = ("npy", "npz", "mtx")


class Arrays:
    """The arrays of a .npz file by name, or the one of a .npy or .mtx file as `arr_0`."""

    def __init__(self, path: Path, kind: str) -> None:
        content = limits.read_bytes(path, limits.MAX_BYTES)
        self.unused: dict[str, Any] = {}
        if kind == "mtx":
            self.unused["arr_0"] = _market(path, content)
        elif kind == "npy":
            self.unused["arr_0"] = _npy(BytesIO(content), len(content))
        else:
            archive = ZipFile(BytesIO(content))
            limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                array = _npy(archive.open(member), member.file_size)
                self.unused[member.filename.removesuffix(".npy")] = array
        if "format" in self.unused:
            self.unused = {"arr_0": sparse.load_npz(BytesIO(content))}

    def matrix(self, *names: str) -> sparse.coo_array | None:
        """Take the first of the matrices that is there, whole or in parts like `adj_indptr`."""
        for name in names:
            if self.unused.get(name) is not None:
                return checked(self.unused.pop(name))
            for prefix in (f"{name}_", f"{name}."):
                if f"{prefix}indptr" in self.unused:
                    parts = (self.unused.pop(prefix + p) for p in ("data", "indices", "indptr"))
                    shape = tuple(self.unused.pop(f"{prefix}shape"))
                    return checked(sparse.csr_array(tuple(parts), shape))
        return None


def _npy(file: IO[bytes], size: int) -> Array | None:
    """None for an array of Python objects, which only unpickling could read."""
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.hasobject:
        return None
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError(f"it announces an array of shape {shape} and is too short for it")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _market(path: Path, content: bytes) -> Any:
    text = content.removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
    try:
        if (entries := io.mminfo(BytesIO(text))[2]) > len(text):
            raise ValueError(f"it announces {entries:,} entries and is too short for them")
        return io.mmread(BytesIO(text))
    except ValueError as error:
        line = re.findall(r"(?m)^[^%\r\n]+|\Z", text[: 1 << 16].decode("latin-1"))[0]
        raise InputError(
            f"{path} cannot be read as Matrix Market: {quoted(error, 120)}. Below the comments "
            f"comes the size line, with the numbers of rows, columns and entries; here that is "
            f"{quoted(line)}. If it is missing or commented out, set dataset.format=edges."
        ) from None


def checked(matrix: Any) -> sparse.coo_array:
    """A vector becomes one column. SciPy's compiled code trusts indices, so they are checked."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf":
        raise ValueError("it does not hold a matrix of real numbers")
    matrix = matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix
    return sparse.coo_array(matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix)
