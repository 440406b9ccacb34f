"""Write small input files, and view what was read by the users' own ids."""

import numpy as np
import pytest

from runners.errors import InputError
from runners.graphs.readers.file import load


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(folder, edges, labels=None, features=None, **options):
    contents = {"edges": edges, "labels": labels, "features": features}
    paths = {
        role: write(folder / f"{role}.csv", content)
        for role, content in contents.items()
        if content is not None
    }
    return load(**paths, **options)


def refusal(*arguments, reader=read, **options):
    with pytest.raises(InputError) as caught:
        reader(*arguments, **options)
    return str(caught.value)


def by_pair(dataset, values):
    pairs, _ = dataset.graph.edge_list()
    return {frozenset(ends): v for ends, v in zip(dataset.node_ids[pairs], values, strict=True)}


def weights(dataset):
    return by_pair(dataset, dataset.graph.edge_list()[1].tolist())


def graph_of(*edges):
    """The expected `weights`, from (u, v) or (u, v, weight)."""
    return {frozenset((u, v)): weight[0] if weight else 1 for u, v, *weight in edges}


def classes(dataset):
    rows, names = dataset.labels.matrix.toarray(), np.array(dataset.labels.names, object)
    return {i: set(names[row]) for i, row in zip(dataset.node_ids, rows, strict=True) if row.any()}


def said(dataset):
    return "\n".join(dataset.describe())


def numbered_pairs(dataset):
    """The edges, with each end as (side, id) so that two sides cannot pass for one."""
    sides = dataset.graph.sides
    sides = np.zeros(dataset.graph.nodes, bool) if sides is None else sides
    ends = list(zip(sides.tolist(), dataset.node_ids, strict=True))
    return {frozenset((ends[u], ends[v])) for u, v in dataset.graph.edge_list()[0]}


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


# Twelve nodes, each joined to the next and to the third next.
RING = [(i, (i + step) % 12) for i in range(12) for step in (1, 3)]
RING_GRAPH = graph_of(*((str(u), str(v)) for u, v in RING))
# Six users, each of whom rates five of eight items.
RATINGS = [(u, i) for u in range(1, 7) for i in range(1, 9) if (i - u) % 8 in (0, 1, 2, 4, 6)]
RATINGS_GRAPH = {frozenset(((False, str(u)), (True, str(i)))) for u, i in RATINGS}
