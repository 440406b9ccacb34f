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


def by_pair(network, values):
    pairs, _ = network.graph.edge_list()
    return {frozenset(ends): v for ends, v in zip(network.node_ids[pairs], values, strict=True)}


def weights(network):
    return by_pair(network, network.graph.edge_list()[1].tolist())


def graph_of(*edges):
    """The expected `weights`, from (u, v) or (u, v, weight)."""
    return {frozenset((u, v)): weight[0] if weight else 1 for u, v, *weight in edges}


def classes(network):
    rows, names = network.labels.matrix.toarray(), np.array(network.labels.names, object)
    return {i: set(names[row]) for i, row in zip(network.node_ids, rows, strict=True) if row.any()}


def said(network):
    return "\n".join(network.describe())
