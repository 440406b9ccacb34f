"""Time and peak memory of loading sparse features, in each form that they can take.

python -m benchmarks.loading.features [--nodes 100000] [--features 100000] [--per-node 50]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.loading.edges import in_new_process, measured

FORMS = ("rows.csv", "cells.csv", "lists.parquet", "map.json", "matrix.npz")


def write_files(folder: Path, nodes: int, features: int, per_node: int) -> int:
    """A ring, and the same random features in every form. Returns the number of entries."""
    ids = np.arange(nodes)
    np.savetxt(folder / "edges.txt", np.column_stack([ids, np.roll(ids, 1)]), "%d")
    drawn = np.random.default_rng(0).integers(features, size=nodes * per_node)
    places = (np.repeat(ids, per_node), drawn)
    matrix = sparse.csr_array((np.ones(len(drawn), bool), places), (nodes, features))
    lists = [own.tolist() for own in np.split(matrix.indices, matrix.indptr[1:-1])]
    rows, columns = matrix.nonzero()
    long = pd.DataFrame({"node": rows, "feature": columns, "value": 1.0})
    long.to_csv(folder / "rows.csv", index=False)
    table = pd.DataFrame({"node": ids, "words": lists})
    table.to_csv(folder / "cells.csv", index=False)
    table.to_parquet(folder / "lists.parquet")
    (folder / "map.json").write_text(json.dumps(dict(enumerate(lists))))
    sparse.save_npz(folder / "matrix.npz", matrix)
    return int(matrix.nnz)


def entries_read(folder: Path, form: str) -> int:
    from runners.graphs.readers.file import load

    features = load(folder / "edges.txt", features=folder / form).graph.features
    return 0 if features is None else int(features.nnz)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=100_000)
    parser.add_argument("--per-node", type=int, default=50)
    sizes = vars(parser.parse_args()).values()
    with TemporaryDirectory() as folder:
        written = in_new_process(write_files, Path(folder), *sizes)
        print(f"{written:,} entries")
        for form in FORMS:
            entries, seconds, kilobytes = in_new_process(measured, entries_read, Path(folder), form)
            print(f"  {form:15}{seconds:6.1f} s{kilobytes * 1024 / 1e9:6.2f} GB")
            if entries != written:
                raise SystemExit(f"{form} gave {entries:,} entries.")


if __name__ == "__main__":
    main()
