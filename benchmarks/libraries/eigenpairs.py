"""AROPE's block Lanczos solver against SciPy's `eigsh`: one thread, float32, the same tolerance.

AROPE needs the eigenpairs of largest magnitude until 64 of them are positive, and their number is
not known beforehand. `eigsh` is timed twice: told that number, and finding it by a second call.
"""

import time
from functools import partial

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh
from threadpoolctl import threadpool_limits

from benchmarks.command import DATA_DIR
from benchmarks.tabulate import fastest, print_table
from runners.algos.lanczos import PAIRS_PER_POSITIVE, TOLERANCE, leading_eigenpairs
from runners.graphs import named

POSITIVES = 64


def arpack(matrix: csr_array, count: int) -> np.ndarray:
    start = np.random.default_rng(0).normal(size=matrix.shape[0])
    return eigsh(matrix, count, which="LM", tol=TOLERANCE, v0=start)[0]


def arpack_untold(matrix: csr_array) -> None:
    """Twice as many pairs as positive ones suffice on all but very dense graphs."""
    if np.count_nonzero(arpack(matrix, 2 * POSITIVES) > 0) < POSITIVES:
        arpack(matrix, PAIRS_PER_POSITIVE * POSITIVES)


def row(name: str, matrix: csr_array) -> list[str]:
    start = time.perf_counter()
    values, _ = leading_eigenpairs(matrix, POSITIVES)
    repeats = 3 if time.perf_counter() - start < 3 else 1
    calls = [partial(leading_eigenpairs, matrix, POSITIVES), partial(arpack, matrix, len(values))]
    ours, *peers = (fastest(call, repeats) for call in [*calls, partial(arpack_untold, matrix)])
    theirs = np.sort(np.abs(arpack(matrix, len(values))))[::-1]
    gap = np.abs(np.abs(values) - theirs).max() / theirs[0]
    times = [f"{seconds:.2f} s ({seconds / ours:.1f}×)" for seconds in peers]
    return [name, str(len(values)), f"{ours:.2f} s", *times, f"{gap:.0e}"]


def main() -> None:
    names = ("cora", "ppi", "wikipedia", "blogcatalog", "pubmed")
    matrices = {name: named.load(name, DATA_DIR).graph.adjacency for name in names}
    generated = {
        "preferential attachment, 100,000 nodes": nx.barabasi_albert_graph(100_000, 10, seed=0),
        "preferential attachment, 1,000,000 nodes": nx.barabasi_albert_graph(10**6, 3, seed=0),
        "grid, 150 × 150": nx.grid_2d_graph(150, 150),
    }
    matrices |= {name: nx.to_scipy_sparse_array(g, dtype="f") for name, g in generated.items()}
    header = ["Graph", "Pairs", "Ours", "eigsh, told", "eigsh, not told", "Largest difference"]
    with threadpool_limits(1):
        print_table("Leading eigenpairs", header, (row(*pair) for pair in matrices.items()))


if __name__ == "__main__":
    main()
