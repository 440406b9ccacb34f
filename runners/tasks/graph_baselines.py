"""Classifiers of graphs that see no structure beyond degrees."""

import numpy as np
from scipy.sparse import csr_array, hstack

from runners.algos.graph_base import GraphData
from runners.arrays import Array
from runners.graphs.graph_set import GraphSet

TREES = 200


def majority_class(train_classes: Array) -> int:
    return int(np.bincount(train_classes).argmax())


def count_classifier(data: GraphData, graphs: GraphSet) -> Array:
    """The classes that a random forest gives `graphs`, from the same training graphs."""
    from sklearn.ensemble import RandomForestClassifier

    largest = int(data.train.degrees.max())
    train, test = (count_features(part, largest) for part in (data.train, graphs))
    used = np.unique(train.indices)
    forest = RandomForestClassifier(TREES, random_state=0)
    forest.fit(train[:, used].toarray(), data.train_classes)
    return np.asarray(forest.predict(test[:, used].toarray()))


def count_features(graphs: GraphSet, largest_degree: int) -> csr_array:
    """For each graph: its nodes and edges, and how many have each degree and each label."""
    owners, degrees = graphs.owners, graphs.degrees
    sizes = np.column_stack([graphs.sizes, np.bincount(owners, degrees) / 2])
    capped = np.minimum(degrees, largest_degree)
    blocks = [csr_array(sizes), _counts(owners, capped, len(graphs), largest_degree + 1)]
    if labels := graphs.node_labels:
        blocks.append(_counts(owners, labels.codes + 1, len(graphs), len(labels.names) + 1))
    if labels := graphs.edge_labels:
        of_arcs = np.repeat(owners, degrees)
        blocks.append(_counts(of_arcs, labels.codes + 1, len(graphs), len(labels.names) + 1) / 2)
    return csr_array(hstack(blocks))


def _counts(owners: Array, values: Array, graphs: int, width: int) -> csr_array:
    return csr_array((np.ones(len(owners)), (owners, values)), shape=(graphs, width))
