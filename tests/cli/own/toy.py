"""A user's own algorithm: quick, and able to go wrong in every way."""

import ctypes
import os
import signal
import sys
import time

import numpy as np

from runners.algos.base import Embedding, NodeAlgorithm


class Toy(NodeAlgorithm):
    uses_labels = False

    def __init__(self, fault, pause):
        self.fault, self.pause = fault, pause

    def fit(self, data, params, seed, threads):
        if log := os.environ.get("TOY_LOG"):
            with open(log, "a") as stream:  # noqa: PTH123
                print(os.getpid(), file=stream)
        time.sleep(self.pause)
        rng, graph = np.random.default_rng(seed), data.graph
        vectors = rng.normal(size=(graph.nodes, 8))
        for _ in range(params["steps"]):
            mean = graph.adjacency @ vectors / np.maximum(graph.degrees, 1)[:, None]
            vectors = params["keep"] * vectors + (1 - params["keep"]) * mean
        vectors += params["noise"] * rng.normal(size=vectors.shape)
        if params["kind"] == "bad" and self.fault:
            vectors = FAULTS[self.fault](vectors)
        return Embedding(vectors)


def hog(vectors):
    held = [np.ones(2**24) for _ in range(8)]  # a gigabyte
    time.sleep(60)
    return held


FAULTS = {
    "raise": lambda vectors: vectors[10**9],
    "spoil": lambda vectors: vectors * np.nan,
    "short": lambda vectors: vectors[1:],
    "exit": lambda vectors: sys.exit(3),
    "allocate": lambda vectors: np.empty(2**58),
    "crash": lambda vectors: ctypes.string_at(0),
    "killed": lambda vectors: os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda vectors: ctypes.PyDLL(None).sleep(600),  # in C, and holding the GIL
    "hog": hog,
}
