"""Adjacency matrices: MATLAB, Matrix Market, NumPy, SciPy and text."""

import math
import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from scipy import io, sparse

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.network import Labels, numbered
from runners.graphs.readers import limits
from runners.graphs.readers.edges import WEIGHT_ADVICE, EdgeFile, EdgeOptions, EdgeRows, bad_weights
from runners.graphs.readers.nodes import Nodes
from runners.wording import examples, quoted

# Nodes cost memory whether or not the file spends a byte on them.
FREE_NODES, MAX_NODES_PER_ENTRY = 1_000_000, 100
_CSR_PARTS = ("data", "indices", "indptr", "shape")


def check_declared(path: Path, nodes: int, entries: int) -> None:
    limits.check_limit(path, nodes, limits.MAX_NODES, "nodes")
    if nodes > max(FREE_NODES, MAX_NODES_PER_ENTRY * entries):
        raise InputError(
            f"{path} declares {nodes:,} nodes and has {entries:,} entries. Past {FREE_NODES:,} "
            f"nodes, the limit is {MAX_NODES_PER_ENTRY} nodes for each entry. Correct the declared "
            "size, or save the edges as a table, which holds only the nodes in use."
        )


def read_array(path: Path) -> sparse.coo_array:
    """The one matrix in a .npy, .npz or .mtx file. A vector is one column."""
    kind = limits.file_kind(path)
    if kind not in ("npy", "npz"):
        return _market(path)
    with limits.reading(path, "a NumPy or SciPy matrix"):
        if kind == "npy":
            content = limits.read_bytes(path)
            return _checked(_npy(BytesIO(content), len(content)))
        archive = _Archive(path)
        if "format" in archive.unused:
            return archive.scipy_matrix()
        if len(archive.unused) != 1:
            raise ValueError(f"it holds the arrays {examples(archive.unused)}; save one alone")
        return _checked(archive.take(*archive.unused))


def read_market(path: Path, options: EdgeOptions) -> EdgeFile:
    return EdgeFile(matrix_edges(path, _market(path), options, first=1))


def read_matlab(path: Path, options: EdgeOptions) -> EdgeFile:
    content = BytesIO(limits.read_bytes(path))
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
            limits.check_limit(path, int(max(shape)), limits.MAX_NODES, "nodes")
            cells = 0 if kind in ("sparse", "logical") else int(np.prod(shape, dtype=float))
            limits.check_limit(path, cells, limits.MAX_CELLS, "cells")
        variables = io.loadmat(content, variable_names=wanted)
        matrix, *group = (_checked(variables[name]) for name in wanted)
    rows = matrix_edges(path, matrix, options)
    if unused := [name for name in names.values() if name not in wanted]:
        rows.notes.append(f"{path.name}: set aside the variables {examples(unused)}.")
    return EdgeFile(rows, labels=_labels(path, group[0], rows.nodes) if group else None)


def read_npz(path: Path, options: EdgeOptions) -> EdgeFile:
    """A SciPy matrix, or a graph laid out as in the gnn-benchmark or the heterophily sets."""
    with limits.reading(path, "a graph in NumPy arrays"):
        archive = _Archive(path)
        features = archive.matrix("attr", "attr_matrix", "node_features")
        classes = archive.matrix("labels", "node_labels")
        class_names = archive.take("class_names").astype(str) if archive.has("class_names") else ()
        matrix = archive.matrix("adj", "adj_matrix")
        if "format" in archive.unused:
            matrix = archive.scipy_matrix()
        elif matrix is None and "edges" in archive.unused:
            ends = archive.take("edges")
            if ends.dtype.kind not in "iu" or ends.ndim != 2 or 2 not in ends.shape:
                raise ValueError("the array 'edges' must hold pairs of whole numbers")
            ends = ends.T if ends.shape[1] == 2 else ends
            sizes = [part.shape[0] for part in (features, classes) if part is not None]
            count = sizes[0] if sizes else int(ends.max()) + 1
            matrix = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
    if matrix is None:
        raise InputError(
            f"{path} holds no graph, but the arrays {examples(archive.names, 10)}. It needs 'edges' "
            "with a pair of nodes in each row, or a matrix from scipy.sparse.save_npz."
        )
    rows = matrix_edges(path, matrix, options)
    if archive.unused:
        rows.notes.append(f"{path.name}: set aside the arrays {examples(archive.unused, 10)}.")
    labels = None if classes is None else _labels(path, classes, rows.nodes, list(class_names))
    if features is None:
        return EdgeFile(rows, labels=labels)
    limits.check_limit(path, features.shape[1], limits.MAX_COLUMNS, "columns")
    features = sparse.csr_array(features, dtype=np.float32)
    if features.shape[0] != len(rows.nodes) or not np.isfinite(features.data).all():
        raise InputError(f"{path}: the features need a row of finite numbers for each node.")
    return EdgeFile(rows, labels=labels, features=features)


class _Archive:
    """The arrays of a .npz file, each read only when it is taken."""

    def __init__(self, path: Path) -> None:
        self._content = BytesIO(limits.read_bytes(path))
        self._zip = ZipFile(self._content)
        limits.check_unpacked(path, sum(member.file_size for member in self._zip.infolist()))
        self.unused = {info.filename.removesuffix(".npy"): info for info in self._zip.infolist()}
        self.names = list(self.unused)

    def has(self, name: str) -> bool:
        """An array of Python objects does not count, as only unpickling could read it."""
        return name in self.unused and not _header(self._zip.open(self.unused[name]))[1].hasobject

    def take(self, name: str) -> Array:
        member = self.unused.pop(name)
        return _npy(self._zip.open(member), member.file_size)

    def matrix(self, *names: str) -> sparse.coo_array | None:
        """The first of the matrices that is there, whole or in parts like `adj_indptr`."""
        for name in names:
            if self.has(name):
                return _checked(self.take(name))
            for prefix in (f"{name}_", f"{name}."):
                if f"{prefix}indptr" in self.unused:
                    *parts, shape = (self.take(prefix + part) for part in _CSR_PARTS)
                    return _checked(sparse.csr_array(tuple(parts), tuple(shape)))
        return None

    def scipy_matrix(self) -> sparse.coo_array:
        for name in self.names:  # SciPy does not check the sizes that the arrays announce
            self.take(name)
        self._content.seek(0)
        return _checked(sparse.load_npz(self._content))


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _npy(file: IO[bytes], size: int) -> Array:
    shape, dtype = _header(file)
    if math.prod(shape) * max(dtype.itemsize, 1) > size and not dtype.hasobject:
        raise ValueError(f"it announces an array of shape {shape} and is too short for it")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _market(path: Path) -> sparse.coo_array:
    text = limits.read_bytes(path).removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
    try:
        with limits.reading(path, "Matrix Market"):
            entries = io.mminfo(BytesIO(text))[2]
            if entries > len(text):
                raise ValueError(f"it announces {entries:,} entries and is too short for them")
            return _checked(io.mmread(BytesIO(text)))
    except InputError as error:
        line = re.search(rb"(?m)^[^%\r\n]+|\Z", text)[0].decode("latin-1")  # type: ignore[index]
        raise InputError(
            f"{error} After the %%MatrixMarket line and the comments comes the size line, with the "
            f"numbers of rows, columns and entries; here that is {quoted(line)}. If the size line "
            "is missing or inside a comment, add it, or read the lines with dataset.format=edges."
        ) from None


def _checked(matrix: Any) -> sparse.coo_array:
    """SciPy's compiled code trusts the indices, so a damaged file could crash it."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf":
        raise ValueError("it does not hold a matrix of real numbers")
    if max(matrix.shape) > limits.MAX_NODES:
        raise ValueError(f"it is past the limit of {limits.MAX_NODES:,} nodes")
    matrix = matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix
    return sparse.coo_array(matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix)


def matrix_edges(
    path: Path,
    matrix: sparse.coo_array,
    options: EdgeOptions,
    first: int = 0,
    ids: list[pa.Array] | None = None,
) -> EdgeRows:
    """Without the `ids` of the rows and of the columns, nodes are numbered from `first`."""
    height, width = matrix.shape
    check_declared(path, max(height, width), matrix.nnz)
    if height != width and not options.bipartite:
        raise InputError(
            f"{path} holds a {height:,} × {width:,} matrix, which is not square. If its rows and "
            "columns are two kinds of node, set dataset.bipartite=true."
        )
    notes = (
        [] if ids else [f"{path.name}: a node's id is its position in the matrix, from {first}."]
    )
    ids = ids or [pa.array(np.arange(count) + first).cast(pa.string()) for count in matrix.shape]
    weights = (matrix.data != 0 if options.unweighted else matrix.data).astype(np.float64)
    for i in bad_weights(weights)[:1]:
        place = f"row {ids[0][matrix.row[i]]}, column {ids[1][matrix.col[i]]}"
        raise InputError(
            f"{path}, {place}: the weight {weights[i]:g} is not usable. {WEIGHT_ADVICE}"
        )
    both = Nodes.two_sided(ids[0], ids[1], ("row", "column"))
    nodes = both if options.bipartite else Nodes(ids[0])
    targets = matrix.col + height * bool(options.bipartite)
    rows = EdgeRows(replace(nodes, complete=True), matrix.row, targets, weights, notes=notes)
    return replace(rows, weights=None) if (weights == 1).all() else rows


def _labels(
    path: Path, group: sparse.coo_array, nodes: Nodes, class_names: list[str] | None = None
) -> Labels:
    """`group` is nodes × classes, or a vector of class numbers. Of two sides it has the rows."""
    count = len(nodes) if nodes.sides is None else int((~nodes.sides).sum())
    group = group.T if group.shape == (1, count) else group
    if group.shape[0] != count:
        raise InputError(f"{path}: the labels have {group.shape[0]:,} rows for {count:,} nodes.")
    if group.shape[1] == 1:
        numbers = group.toarray().ravel().astype(float)
        rows = np.flatnonzero(np.isfinite(numbers))
        values, classes = np.unique(numbers[rows], return_inverse=True)
        names = [f"{value:g}" for value in values]
    else:
        limits.check_limit(path, group.shape[1], limits.MAX_COLUMNS, "columns")
        rows, classes = group.row[group.data > 0], group.col[group.data > 0]
        names = list(numbered(group.shape[1]))
    if len(np.unique(classes)) < 2:
        raise InputError(f"{path}: the labels hold one class or none; classification needs two.")
    known = {str(number): str(name) for number, name in enumerate(class_names or ())}
    names = [known.get(name, name) for name in names]
    marks = np.ones(len(rows), bool)
    return Labels(sparse.csr_array((marks, (rows, classes)), (len(nodes), len(names))), names)
