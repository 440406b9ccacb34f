"""The GNN on parts: its accuracy beside training on the whole graph, and its cost on a large one.

For the accuracy, parts of `--part` nodes are forced on a graph that would fit. The large graph is
generated, with 10 edges to a node and 64 dense features. Times are CPU times on one thread.
"""

import argparse
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import psutil
import torch
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from benchmarks.command import DATA_DIR
from benchmarks.defaults import Classification
from benchmarks.scoring import score
from runners.algos import gnn
from runners.algos.base import NodeData
from runners.arrays import Array, Params
from runners.graphs.graph import Graph, pair_keys, symmetric_adjacency
from runners.graphs.named import load

ALGORITHM = gnn.GNN("cpu", patience=6)
EDGES_PER_NODE, FEATURES, CLASSES, GROUP = 10, 64, 10, 100


def compare(name: str, part: int, seeds: int, params: Params) -> None:
    dataset, rows = load(name, DATA_DIR), {None: [], part: []}
    for seed in range(seeds):
        problem = Classification().prepare(dataset, seed)
        for size, found in rows.items():
            start = time.process_time()
            with patch.object(gnn, "part_size", return_value=size):
                embedding = ALGORITHM.fit(problem.data, params, seed, 1)
            spent, scores = time.process_time() - start, score(problem, embedding)
            found.append((spent, scores.val, scores.test.value))
    print(f"{name}, {seeds} seeds, {params}\n{'':22}{'seconds':>8}{'validation':>17}{'test':>17}")
    for size, found in rows.items():
        (spent, val, test), spread = np.mean(found, axis=0), np.std(found, axis=0)
        title = f"parts of {size:,} nodes" if size else "the whole graph"
        print(f"{title:22}{spent:8.1f}{val:8.4f} ± {spread[1]:.4f}{test:8.4f} ± {spread[2]:.4f}")


def generated(nodes: int) -> tuple[Graph, Array]:
    """Half of the edges stay in small groups of one class. The features are weak signs of it."""
    random, count = np.random.default_rng(0), EDGES_PER_NODE * nodes
    first, anywhere = random.integers(nodes, size=(2, count), dtype=np.int32)
    near = first - first % GROUP + random.integers(GROUP, size=count, dtype=np.int32)
    second = np.where(random.random(count) < 0.5, near % nodes, anywhere)
    names = random.permutation(nodes)
    keys = np.sort(pair_keys(names[first], names[second], nodes)[first != second])
    pairs = np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], nodes))
    classes = np.argsort(names) // GROUP % CLASSES
    values = random.standard_normal((nodes, FEATURES), np.float32)
    values[np.arange(nodes), classes] += 0.5
    columns = np.tile(np.arange(FEATURES, dtype=np.int32), nodes)
    bounds = np.arange(nodes + 1, dtype=np.int32) * FEATURES
    features = csr_array((values.ravel(), columns, bounds), values.shape)
    return Graph(symmetric_adjacency(nodes, pairs), features), classes


@contextmanager
def resident_bytes() -> Iterator[list[int]]:
    """Readings from before the block and during it."""
    process, ended = psutil.Process(), threading.Event()
    readings = [process.memory_info().rss]

    def watch() -> None:
        while not ended.wait(0.02):
            readings.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    yield readings
    ended.set()


def at_scale(nodes: int, labelled: float, params: Params) -> None:
    graph, classes = generated(nodes)
    known = np.random.default_rng(1).random(nodes) < labelled
    data = NodeData(graph, np.flatnonzero(known), classes[known, None] == np.arange(CLASSES))
    size, start = gnn.part_size(params, nodes, graph.edges), time.process_time()
    with resident_bytes() as readings:
        logits = ALGORITHM.fit(data, params, 0, 1).class_logits
    print(
        f"{nodes:,} nodes, {graph.edges:,} edges, {known.sum():,} labels, {params}\n"
        f"{f'parts of {size:,} nodes' if size else 'the whole graph'}: "
        f"{time.process_time() - start:.0f} s, "
        f"estimated {ALGORITHM.work(params, nodes, graph.edges):.0f} s without early stopping, "
        f"{(max(readings) - readings[0]) / 1e9:.2f} GB beyond the graph, "
        f"accuracy {(logits.argmax(axis=1) == classes)[~known].mean():.4f} on the other nodes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="pubmed")
    parser.add_argument("--part", type=int, default=2048)
    parser.add_argument("--seeds", type=int, default=2, help="0 leaves the comparison out")
    parser.add_argument("--nodes", type=int, default=0, help="of the generated graph, if any")
    parser.add_argument("--labelled", type=float, default=0.1, help="its share of labelled nodes")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--hidden", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=200)
    options = parser.parse_args()
    params = {name: getattr(options, name) for name in ("layers", "hidden", "epochs")}
    params |= {"lr": 0.015, "dropout": 0.4, "shown": 0.8}
    ALGORITHM.warm_up()
    if options.seeds:
        compare(options.dataset, options.part, options.seeds, params)
    if options.nodes:
        at_scale(options.nodes, options.labelled, params)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
