"""Find the graphs of a collection that are copies of one another, however they are numbered."""

import numpy as np

from runners.arrays import Array
from runners.graphs.graph_set import GraphSet
from runners.graphs.hashing import mix, segment_sums

ROUNDS = (1, 16)  # a quick pass over all graphs, then a thorough one over those still alike
MAX_SPECTRUM_NODES = 1000


def copy_groups(graphs: GraphSet) -> Array:
    """A number for each graph, which its copies share. Labels and attributes must agree too.

    Copies are never missed. Two other graphs are taken for copies only if they have both the same
    Weisfeiler-Lehman colours and the same spectrum.
    """
    groups = np.zeros(len(graphs), np.int64)
    for rounds in ROUNDS:
        alike, keys = _not_alone(groups), np.zeros(len(graphs), np.uint64)
        if len(alike):
            pieces = graphs.take(alike).pieces() if len(alike) < len(graphs) else graphs.pieces()
            keys[alike] = np.concatenate([_colour_hashes(piece, rounds) for piece in pieces])
        groups = _numbered(zip(groups.tolist(), keys.tolist(), strict=True))
    # Colours cannot tell regular graphs apart, such as a hexagon from two triangles.
    spectra = [b""] * len(graphs)
    for graph in _not_alone(groups):
        if (single := graphs.take(np.array([graph]))).nodes <= MAX_SPECTRUM_NODES:
            values = np.linalg.eigvalsh(single.union().adjacency.toarray().astype(np.float64))
            spectra[graph] = np.rint(1e4 * values).astype(np.int64).tobytes()
    return _numbered(zip(groups.tolist(), spectra, strict=True))


def _not_alone(groups: Array) -> Array:
    return np.flatnonzero(np.bincount(groups)[groups] > 1)


def _numbered(keys: "zip[tuple[int, object]]") -> Array:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _colour_hashes(graphs: GraphSet, rounds: int) -> Array:
    """Each round hashes a node's colour with the sum of its neighbours', in which order is lost."""
    colours = mix(graphs.degrees)
    if graphs.node_labels is not None:
        colours = mix(colours ^ mix(graphs.node_labels.codes))
    for column in () if graphs.attributes is None else graphs.attributes.T:
        values = np.nan_to_num(column.astype(np.float64), nan=np.inf) + 0.0  # one NaN, one zero
        colours = mix(colours ^ values.view(np.uint64))
    bonds = None if graphs.edge_labels is None else mix(graphs.edge_labels.codes)
    for _ in range(rounds):
        sent = colours[graphs.neighbours]
        received = segment_sums(sent if bonds is None else mix(sent ^ bonds), graphs.indptr)
        colours = mix(mix(colours) ^ received)
    return segment_sums(colours, graphs.starts)
