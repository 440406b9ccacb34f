"""Generated graphs of any size, with hubs and planted communities, as files that a user might have."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from runners.graphs.graph import pair_keys

COMMUNITY, CLASSES = 1000, 10
INSIDE, LABELLED = 0.8, 0.5


def write_table(path: Path, **columns: np.ndarray) -> None:
    write = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    write(pa.table(columns), path)


def write_graph(path: Path, nodes: int, edges: int | None = None) -> np.ndarray:
    """Communities of a thousand nodes; a fifth of the edges leave them, and favour hubs.

    By default there are ten edges for each node. Returns the community of each id.
    """
    rng, edges = np.random.default_rng(0), edges or 10 * nodes
    drawn = int(1.04 * edges)
    sources = rng.integers(nodes, size=drawn)
    targets = sources - sources % COMMUNITY + rng.integers(COMMUNITY, size=drawn)
    far = np.flatnonzero(rng.random(drawn) >= INSIDE)
    targets[far] = nodes * rng.random(len(far)) ** 3
    keys = np.sort(pair_keys(sources, targets, nodes)[sources != targets])
    keys = rng.permutation(keys[np.append(True, keys[1:] != keys[:-1])])[:edges]
    ids = rng.permutation(nodes)
    write_table(path, source=ids[keys // nodes], target=ids[keys % nodes])
    return np.argsort(ids) // COMMUNITY


def write_labels(path: Path, communities: np.ndarray) -> np.ndarray:
    """Of half of the nodes. Each community belongs to one class. Returns the class of each id."""
    classes = communities % CLASSES
    known = np.flatnonzero(np.random.default_rng(1).random(len(classes)) < LABELLED)
    write_table(path, node=known, label=classes[known])
    return classes
