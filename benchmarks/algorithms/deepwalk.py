"""DeepWalk against gensim's skip-gram: one thread each, the same walks and settings.

gensim gets its fastest input (a corpus file), and only its training is timed. DeepWalk's time
also holds making the walks and counting their nodes. `sample=0` has gensim keep every node of
every walk, as DeepWalk does. PecanPy makes its own walks.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from threadpoolctl import threadpool_limits

from benchmarks.command import DATA_DIR
from benchmarks.defaults import Classification
from benchmarks.scoring import score
from runners.algos.base import Embedding, NodeData
from runners.algos.deepwalk import DeepWalk
from runners.algos.kernels.walks import Walks
from runners.arrays import Params
from runners.graphs.graph import Graph
from runners.graphs.named import load
from runners.workers.process import ONE_THREAD

PECANPY_RATE = 0.05  # gensim's best on validation; PecanPy's own 0.025 scores lower
SPLITS = 10  # one split's score is uncertain by about 0.01
PARAMS: Params = {
    "num_walks": 10,
    "walk_length": 40,
    "window": 10,
    "dimension": 64,
    "learning_rate": 0.1,
}


def train_gensim(corpus: Path, nodes: int, rate: float, seed: int) -> tuple[Embedding, float]:
    model = Word2Vec(
        vector_size=PARAMS["dimension"],
        window=PARAMS["window"],
        sg=1,
        negative=5,
        sample=0,
        min_count=1,
        alpha=rate,
        workers=1,
        seed=seed,
    )
    model.build_vocab(corpus_file=str(corpus))
    start = time.perf_counter()
    model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=1)
    seconds = time.perf_counter() - start
    vectors = np.zeros((nodes, PARAMS["dimension"]), np.float32)
    vectors[np.array(model.wv.index_to_key, int)] = model.wv.vectors
    return Embedding(vectors), seconds


def train_pecanpy(python: str, graph: Graph, settings: Params) -> tuple[Embedding, float]:
    peer = Path(__file__).with_name("pecanpy_peer.py")
    environment = os.environ | ONE_THREAD | {"NUMBA_NUM_THREADS": "1"}
    vectors = np.zeros((graph.nodes, settings["dimension"]), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        edges, out = Path(folder, "edges.txt"), Path(folder, "pecanpy.npz")
        np.savetxt(edges, graph.edge_list()[0], fmt="%d")
        printed = subprocess.check_output(
            [python, "-I", peer, edges, out, json.dumps(settings)], env=environment
        )
        with np.load(out) as stored:
            vectors[stored["nodes"]] = stored["vectors"]
    return Embedding(vectors), float(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="blogcatalog")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gensim-rates", type=float, nargs="+", default=[0.025, 0.05, 0.1])
    parser.add_argument("--pecanpy", metavar="PYTHON", help="of an environment that has PecanPy")
    options = parser.parse_args()
    dataset = load(options.dataset, DATA_DIR)
    algorithm = DeepWalk()
    task = Classification(known_label_count=True)
    splits = [task.prepare(dataset, seed) for seed in range(SPLITS)]

    def show(name: str, rate: float, embedding: Embedding, seconds: float) -> None:
        scores = [score(split, embedding, algorithm.positional) for split in splits]
        val, test = np.mean([(each.val, each.test.value) for each in scores], axis=0)
        print(f"{name:10}{rate:6}{seconds:9.2f}{val:12.4f}{test:8.4f}", flush=True)

    print(f"{options.dataset}, {PARAMS}; mean micro-F1 over {SPLITS} splits")
    print(f"{'':10}{'rate':>6}{'seconds':>9}{'validation':>12}{'test':>8}")
    algorithm.warm_up()
    start = time.perf_counter()
    embedding = algorithm.fit(NodeData(dataset.graph), PARAMS, options.seed, threads=1)
    ours = time.perf_counter() - start
    show("eautogr", PARAMS["learning_rate"], embedding, ours)

    theirs = []
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "walks.txt")
        with corpus.open("w") as stream:
            for walks in Walks(
                dataset.graph, PARAMS["num_walks"], PARAMS["walk_length"], options.seed
            ):
                np.savetxt(stream, walks, fmt="%d")
        for rate in options.gensim_rates:
            embedding, seconds = train_gensim(corpus, dataset.graph.nodes, rate, options.seed)
            show("gensim", rate, embedding, seconds)
            theirs.append(seconds)
    print(f"eautogr is {min(theirs) / ours:.1f}× as fast as gensim's fastest run")
    if options.pecanpy:
        own = {"mode": "FirstOrderUnweighted", "seed": options.seed, "learning_rate": PECANPY_RATE}
        embedding, seconds = train_pecanpy(options.pecanpy, dataset.graph, PARAMS | own)
        show("PecanPy", PECANPY_RATE, embedding, seconds)
        print(f"eautogr is {seconds / ours:.1f}× as fast as PecanPy")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
