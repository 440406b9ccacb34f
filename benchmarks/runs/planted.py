"""Generated graphs of any size, with hubs and planted communities, as a user's files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from runners.graphs.graph import pair_keys

CLASSES = 10
INSIDE, LABELLED = 0.8, 0.5


def write_table(path: Path, **columns: np.ndarray) -> None:
    write = pyarrow.parquet.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv
    write(pa.table(columns), path)


def write_graph(path: Path, nodes: int, degree: int = 20, size: int = 1000) -> np.ndarray:
    """Communities of `size` nodes; a fifth of the edges leave them, and favour hubs.

    Returns the community of each id.
    """
    rng, edges = np.random.default_rng(0), nodes * degree // 2
    drawn = int(1.04 * edges)
    sources = rng.integers(nodes, size=drawn)
    targets = sources - sources % size + rng.integers(size, size=drawn)
    far = np.flatnonzero(rng.random(drawn) >= INSIDE)
    targets[far] = nodes * rng.random(len(far)) ** 3
    keys = np.sort(pair_keys(sources, targets, nodes)[sources != targets])
    keys = rng.permutation(keys[np.append(True, keys[1:] != keys[:-1])])[:edges]
    ids = rng.permutation(nodes)
    write_table(path, source=ids[keys // nodes], target=ids[keys % nodes])
    return np.argsort(ids) // size


def write_labels(path: Path, communities: np.ndarray) -> np.ndarray:
    """Of half of the nodes. Each community belongs to one class. Returns the class of each id."""
    classes = communities % CLASSES
    known = np.flatnonzero(np.random.default_rng(1).random(len(classes)) < LABELLED)
    write_table(path, node=known, label=classes[known])
    return classes
