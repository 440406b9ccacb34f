"""A graph from its adjacency matrix: in MATLAB's, NumPy's or Matrix Market's format, or as text."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import io, sparse

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.arrays import Arrays, checked
from runners.graphs.readers.edges import WEIGHT_ADVICE, EdgeRows, bad_weights
from runners.graphs.readers.names import is_number
from runners.graphs.readers.node_table import NodeTable, table_of_matrices
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.numbers import read_numbers
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import Table, among, positions
from runners.wording import examples


def read_matlab(path: Path, options: Options) -> EdgeRows:
    content = BytesIO(limits.read_bytes(path, limits.MAX_BYTES))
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
        matrix, *group = (checked(variables[name]) for name in wanted)
    unused = [name for name in names.values() if name not in wanted]
    return _described(path, _edges(path, matrix, options), options, unused, *group)


def read_arrays(path: Path, kind: str, options: Options) -> EdgeRows:
    """One matrix, or a graph laid out as in the gnn-benchmark or the heterophily sets."""
    with limits.reading(path, "a matrix, without the pickled objects that are never read"):
        arrays = Arrays(path, kind)
        features = arrays.matrix("attr", "attr_matrix", "node_features")
        classes = arrays.matrix("labels", "node_labels")
        names = arrays.unused.pop("class_names", None)
        matrix = arrays.matrix("adj", "adj_matrix")
        if matrix is None and (ends := arrays.unused.pop("edges", None)) is not None:
            if ends.dtype.kind not in "iu" or ends.ndim != 2 or 2 not in ends.shape:
                raise ValueError("the array 'edges' must hold pairs of whole numbers")
            ends = ends.T if ends.shape[1] == 2 else ends
            sizes = [part.shape[0] for part in (features, classes) if part is not None]
            count = sizes[0] if sizes else int(ends.max()) + 1
            matrix = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
        if matrix is None and (matrix := arrays.matrix("arr_0")) is None:
            raise ValueError(
                f"it has the arrays {examples(arrays.unused, 10)}, but needs 'edges' with a pair "
                "of nodes in each row, or a matrix from scipy.sparse.save_npz"
            )
    rows = _edges(path, matrix, options, first=int(kind == "mtx"))
    names = [] if names is None else names.astype(str).tolist()
    return _described(path, rows, options, list(arrays.unused), classes, features, names)


def _described(
    path: Path,
    rows: EdgeRows,
    options: Options,
    unused: list[str],
    classes: sparse.coo_array | None = None,
    features: sparse.coo_array | None = None,
    class_names: list[str] | None = None,
) -> EdgeRows:
    """Add the labels and features in the matrix's file. Of two sides, they describe the rows."""
    if unused:
        rows.notes.append(f"{path.name}: set aside {examples(unused, 10)}.")
    if classes is None and features is None:
        return rows
    ids = rows.nodes.ids if rows.nodes.sides is None else rows.nodes.ids.filter(~rows.nodes.sides)
    table = table_of_matrices(path, ids, options, classes, features, class_names or [])
    sides = None if rows.nodes.sides is None else np.zeros(len(ids), bool)
    return replace(rows, attributes=NodeTable(table, [0], sides))


def table_as_matrix(table: Table) -> EdgeRows | None:
    """The graph, if the user or the table's shape and cells say that it is an adjacency matrix."""
    forced, top, width = table.options.format == "matrix", None, len(table.names)
    if not forced and (width < 3 or abs(len(table) - width) > 1):
        return None
    counts_up = table.row(0) == [str(i) for i in range(width)] and len(table) == width + 1
    if table.has_header:
        top = table.names
    elif counts_up or not table.cell(0, 0):  # names that are numbers pass for a row
        top, table = table.row(0), table.keep(np.arange(len(table)) > 0)
    left = table.text(0).to_pylist()
    same_names = top is not None and sorted(top[1:]) == sorted(left) and len(left) > 2
    has_left = same_names or (top and not top[0]) or not all(map(is_number, filter(None, left)))
    columns = range(bool(has_left), width)
    if not forced and len(columns) != len(table):
        return None
    cells = (np.where(among(table.text(i), [""]), 0, read_numbers(table, i)) for i in columns)
    values = np.column_stack(list(cells))
    if not forced and not same_names and not _looks_adjacent(values):
        return None
    names = [left if has_left else None, top and top[bool(has_left) :]]
    if values.shape[0] == values.shape[1] and not table.options.bipartite:
        names = [names[0] or names[1], names[1] or names[0]]
    ids = [
        pa.array(own or map(str, range(size)), pa.string())
        for own, size in zip(names, values.shape, strict=True)
    ]
    if any(len(own.unique()) < len(own) for own in ids):
        raise table.question("two rows or two columns of the matrix have the same name.")
    order = positions(ids[0], ids[1])
    if len(ids[0]) == len(ids[1]) and (order >= 0).all():
        values, ids[1] = values[:, order], ids[0]
    rows = _edges(table.path, sparse.coo_array(values), table.options, ids=ids)
    return replace(
        rows, notes=[table.note("read as an adjacency matrix."), *table.notes, *rows.notes]
    )


def _looks_adjacent(values: Array) -> bool:
    """A few rows of edges can be square too, but hardly only 0 and 1, or symmetric."""
    large = len(values) > 3 and (not values.diagonal().any() or np.allclose(values, values.T))
    return bool(np.isfinite(values).all() and (large or np.isin(values, (0, 1)).all()))


def _edges(
    path: Path,
    matrix: sparse.coo_array,
    options: Options,
    first: int = 0,
    ids: list[pa.Array] | None = None,
) -> EdgeRows:
    """Without the `ids` of the rows and of the columns, nodes are numbered from `first`."""
    named = [options.source_column, options.target_column, options.time_column]
    if any(named) or (options.weight_column and not options.unweighted):
        raise InputError(f"{path} is a matrix: it has no columns to name, and no times.")
    limits.check_declared(path, max(matrix.shape), matrix.nnz)
    notes = [f"{path.name}: a node's id is its position in the matrix, from {first}."] * (not ids)
    rows, columns = ids or (pa.array(np.arange(n) + first).cast(pa.string()) for n in matrix.shape)
    if not options.bipartite and not rows.equals(columns):
        raise InputError(
            f"{path} holds a {len(rows):,} × {len(columns):,} matrix whose rows and columns are "
            "not the same nodes. If they are two kinds of node, set dataset.bipartite=true. Save "
            "a list of edges as a table, or as the array 'edges' of a .npz file."
        )
    weights = (matrix.data != 0 if options.unweighted else matrix.data).astype(np.float64)
    for i in bad_weights(weights)[:1]:
        place = f"{path}, row {rows[matrix.row[i]]}, column {columns[matrix.col[i]]}"
        raise InputError(f"{place}: the weight {weights[i]:g} is not usable. {WEIGHT_ADVICE}")
    nodes = Nodes.two_sided(rows, columns, ("row", "column")) if options.bipartite else Nodes(rows)
    targets = matrix.col + len(rows) * bool(options.bipartite)
    edges = EdgeRows(replace(nodes, complete=True), matrix.row, targets, weights, notes=notes)
    return replace(edges, weights=None) if (weights == 1).all() else edges
