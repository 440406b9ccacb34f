"""A generated graph with labels and features, for a first run without a download.

Nodes sit in small circles, and most of a circle shares a class. Edges favour the circle, then
the class; words favour the class. Each clue is weak alone, so that hyperparameters matter.
"""

import numpy as np
from scipy.sparse import csr_array

from runners.arrays import Array, random_stream
from runners.graphs.dataset import Labels, NodeDataset, numbered
from runners.graphs.graph import Graph
from runners.graphs.readers.merge import merge_rows

NODES, LINKS, CIRCLES = 2000, 7000, 80
CLASSES = ["art", "music", "science", "sport", "travel"]
WORDS, WORDS_PER_NODE = 250, 16


def generate_demo() -> NodeDataset:
    random = random_stream(0, "demo")
    circles = random.integers(CIRCLES, size=NODES)
    strays = random.random(NODES) < 0.2
    classes = np.where(strays, random.integers(len(CLASSES), size=NODES), circles % len(CLASSES))
    adjacency = merge_rows(NODES, *_links(random, circles, classes)).adjacency
    known = random.random(NODES) < 0.8
    labels = csr_array((classes[:, None] == np.arange(len(CLASSES))) & known[:, None])
    graph = Graph(adjacency, _words(random, classes))
    return NodeDataset("demo", graph, numbered(NODES), Labels(labels, list(CLASSES)))


def _links(random: np.random.Generator, circles: Array, classes: Array) -> tuple[Array, Array]:
    activity = random.lognormal(sigma=0.9, size=NODES)
    busy = random.choice(NODES, LINKS - NODES, p=activity / activity.sum())
    sources = np.concatenate([np.arange(NODES), busy])
    groupings = (circles, classes, np.zeros(NODES, int))
    partners = [_partners(random, groups, activity, sources) for groups in groupings]
    return sources, np.choose(random.choice(3, LINKS, p=[0.55, 0.2, 0.25]), partners)


def _partners(random: np.random.Generator, groups: Array, activity: Array, nodes: Array) -> Array:
    """For each of `nodes`, a member of its group, drawn in proportion to activity."""
    order = np.argsort(groups, kind="stable")
    totals = np.bincount(groups, activity)
    points = totals.cumsum()[groups[nodes]] - totals[groups[nodes]] * random.random(len(nodes))
    return order[np.searchsorted(activity[order].cumsum()[:-1], points)]


def _words(random: np.random.Generator, classes: Array) -> csr_array:
    shape = (NODES, WORDS_PER_NODE)
    topic = WORDS // len(CLASSES)
    on_topic = classes[:, None] * topic + random.integers(topic, size=shape)
    words = np.where(random.random(shape) < 0.2, on_topic, random.integers(WORDS, size=shape))
    used = np.zeros((NODES, WORDS), np.float32)
    np.put_along_axis(used, words, 1, axis=1)
    return csr_array(used)
