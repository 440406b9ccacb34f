"""Adjacency matrices: MATLAB, Matrix Market and SciPy files. A node's id is its position."""

import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import io, sparse

from runners.errors import InputError
from runners.graphs.network import Labels, numbered
from runners.graphs.readers import limits
from runners.graphs.readers.edges import WEIGHT_ADVICE, EdgeOptions, EdgeRows, bad_weights
from runners.graphs.readers.nodes import Nodes
from runners.wording import examples

MATRIX_KINDS = ("mat", "mtx", "mm", "npz")


def read_matrix(path: Path, options: EdgeOptions) -> tuple[EdgeRows, Labels | None]:
    """The edges, and the labels that a MATLAB file has in `group`."""
    named = [options.source_column, options.target_column, options.time_column]
    if any(named) or (options.weight_column and not options.unweighted):
        raise InputError(f"{path} is a matrix: it has no columns to name, and no times.")
    kind = limits.file_kind(path)
    content = BytesIO(limits.read_bytes(path))
    if kind == "mat":
        return _read_matlab(path, content, options)
    if kind == "npz":
        return _edges(path, _read_scipy(path, content), options, first=0), None
    return _edges(path, _read_market(path, content), options, first=1), None


def _check_shape(path: Path, shape: Any) -> None:
    limits.check_limit(path, int(max(shape)), limits.MAX_NODES, "nodes")


def _read_matlab(
    path: Path, content: BytesIO, options: EdgeOptions
) -> tuple[EdgeRows, Labels | None]:
    if content.getbuffer()[:10] == b"MATLAB 7.3":
        raise InputError(f"{path} is a MATLAB 7.3 (HDF5) file. Save it with the option '-v7'.")
    with limits.reading(path, "a MATLAB file"):
        listed = io.whosmat(content)
        names = {name.lower(): name for name, _, _ in listed}
        square = [name for name, shape, _ in listed if len(shape) == 2 and shape[0] == shape[1] > 1]
        network = names.get("network", square[0] if len(square) == 1 else None)
        if network is None:
            raise InputError(f"{path} has no matrix 'network'. It has {examples(names.values())}.")
        wanted = [network, *([names["group"]] if "group" in names else [])]
        for _, shape, kind in (entry for entry in listed if entry[0] in wanted):
            _check_shape(path, shape)
            cells = 0 if kind in ("sparse", "logical") else int(np.prod(shape, dtype=float))
            limits.check_limit(path, cells, limits.MAX_CELLS, "cells")
        variables = io.loadmat(content, variable_names=wanted)
        matrix, *group = (_checked(variables[name]) for name in wanted)
    rows = _edges(path, matrix, options, first=0)
    if unused := [name for name in names.values() if name not in wanted]:
        rows.notes.append(f"{path.name}: set aside the variables {examples(unused)}.")
    return rows, _labels(path, group[0], rows.nodes) if group else None


def _read_scipy(path: Path, content: BytesIO) -> sparse.coo_array:
    with limits.reading(path, "a matrix from scipy.sparse.save_npz"):
        limits.check_unpacked(path, sum(m.file_size for m in zipfile.ZipFile(content).infolist()))
        content.seek(0)
        with np.load(content) as arrays:
            if "format" not in arrays:
                raise ValueError(f"it holds the arrays {examples(arrays)}")
            _check_shape(path, arrays["shape"])
        content.seek(0)
        return _checked(sparse.load_npz(content))


def _read_market(path: Path, content: BytesIO) -> sparse.coo_array:
    with limits.reading(path, "Matrix Market"):
        text = content.getvalue().removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
        rows, columns, entries, *_ = io.mminfo(BytesIO(text))
        _check_shape(path, (rows, columns))
        if entries > len(text):
            raise ValueError(f"it announces {entries:,} entries and is too short for them")
        return _checked(io.mmread(BytesIO(text)))


def _checked(matrix: Any) -> sparse.coo_array:
    """SciPy's compiled code trusts the indices, so a damaged file could crash it."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("it does not hold a matrix of real numbers")
    return sparse.coo_array(matrix)


def _edges(path: Path, matrix: sparse.coo_array, options: EdgeOptions, first: int) -> EdgeRows:
    height, width = matrix.shape
    if height != width and not options.bipartite:
        raise InputError(
            f"{path} holds a {height:,} × {width:,} matrix, which is not square. If its rows and "
            "columns are two kinds of node, set dataset.bipartite=true."
        )
    weights = (matrix.data != 0 if options.unweighted else matrix.data).astype(np.float64)
    for i in bad_weights(weights)[:1]:
        place = f"row {matrix.row[i] + first}, column {matrix.col[i] + first}"
        raise InputError(
            f"{path}, {place}: the weight {weights[i]:g} is not usable. {WEIGHT_ADVICE}"
        )
    ids = [pa.array(np.arange(first, first + count)).cast(pa.string()) for count in matrix.shape]
    both = Nodes.two_sided(ids[0], ids[1], ("row", "column"))
    nodes = both if options.bipartite else Nodes(ids[0])
    notes = [f"{path.name}: a node's id is its position in the matrix, from {first}."]
    targets = matrix.col + height * bool(options.bipartite)
    rows = EdgeRows(replace(nodes, complete=True), matrix.row, targets, weights, notes=notes)
    return replace(rows, weights=None) if (weights == 1).all() else rows


def _labels(path: Path, group: sparse.coo_array, nodes: Nodes) -> Labels:
    """`group` is nodes × classes, or a vector of class numbers. Of two sides it has the rows."""
    count = len(nodes) if nodes.sides is None else int((~nodes.sides).sum())
    group = group.T if group.shape == (1, count) else group
    if group.shape[0] != count:
        raise InputError(f"{path}: 'group' has {group.shape[0]:,} rows for {count:,} nodes.")
    if group.shape[1] == 1:
        numbers = group.toarray().ravel().astype(float)
        rows = np.flatnonzero(np.isfinite(numbers))
        values, classes = np.unique(numbers[rows], return_inverse=True)
        names = [f"{value:g}" for value in values]
    else:
        rows, classes = group.row[group.data > 0], group.col[group.data > 0]
        names = list(numbered(group.shape[1]))
    if len(np.unique(classes)) < 2:
        raise InputError(f"{path}: 'group' holds one class or none; classification needs two.")
    marks = np.ones(len(rows), bool)
    return Labels(sparse.csr_array((marks, (rows, classes)), (len(nodes), len(names))), names)
