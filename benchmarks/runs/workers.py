"""The private memory of a worker that has read all of a graph, in a trial of an own algorithm.

python -m benchmarks.runs.workers [NODES ...]

The graphs are generated, with ten edges and sixteen features for each node. The algorithm's model
is one number for each node. The smallest graph shows what Python and the libraries take.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from scipy.sparse import csr_array

from benchmarks.defaults import Classification
from benchmarks.runs.planted import write_graph, write_labels
from benchmarks.tabulate import print_table
from runners.algos.base import Candidate, Embedding, NodeAlgorithm
from runners.graphs.readers.file import load
from runners.tasks.node_problem import checked_fit
from runners.workers.pool import WorkerPool
from runners.workers.requests import Limits, Request


class Reading(NodeAlgorithm):
    def fit(self, data, params, seed, threads):
        sums = data.graph.features @ np.ones((data.graph.features.shape[1], 1), np.float32)
        vectors, memory = data.graph.adjacency @ sums, psutil.Process().memory_info()
        return Embedding(vectors, notes=(str(memory.rss - memory.shared),))


def private_bytes(algorithm, problem) -> int:
    return int(checked_fit(Candidate(algorithm, {}), problem.data, 0, 1).notes[0])


def sizes(nodes: int, folder: Path) -> tuple[int, int]:
    """The bytes of the graph, and those of the worker."""
    edges, labels = folder / "edges.parquet", folder / "labels.parquet"
    write_labels(labels, write_graph(edges, nodes))
    data = load(edges, labels)
    features = csr_array(np.random.default_rng(0).random((nodes, 16), np.float32))
    data = replace(data, graph=replace(data.graph, features=features))
    pool = WorkerPool()
    pool.assign(Reading(), {"full": Classification().prepare(data, 0)}, 1, 1)
    (outcome,) = pool.run([Request("full", private_bytes)], Limits())
    pool.stop()
    arrays = (a for m in (data.graph.adjacency, features) for a in (m.data, m.indices, m.indptr))
    return sum(array.nbytes for array in arrays), outcome.value


def main() -> None:
    counts = [2000, *map(int, sys.argv[1:] or ["1000000", "3000000"])]
    with TemporaryDirectory() as folder:
        found = [sizes(nodes, Path(folder)) for nodes in counts]
    rows = (
        [f"{n:,}", f"{graph / 1e6:.0f}", f"{own / 1e6:.0f}", f"{(own - found[0][1]) / graph:.1%}"]
        for n, (graph, own) in zip(counts, found, strict=True)
    )
    print_table("Workers", ["Nodes", "Graph, MB", "Worker, MB", "Growth, of the graph"], rows)


if __name__ == "__main__":
    main()
