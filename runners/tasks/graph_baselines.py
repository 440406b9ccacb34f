"""Classifiers of graphs that see no structure beyond degrees."""

import numpy as np
from scipy.sparse import csr_array, hstack

from runners.algos.graph_base import GraphData
from runners.arrays import Array
from runners.graphs.graph_set import GraphSet

TREES = 200


def graph_baselines(data: GraphData, test: GraphSet) -> dict[str, list[Array]]:
    """Each one's logits for the validation and the test graphs, from the same training graphs."""
    parts, largest = (data.train, data.val, test), int(data.train.degrees.max())
    shares = np.bincount(data.train_classes, minlength=data.class_count) / len(data.train)
    counts = [count_features(part, largest) for part in parts]
    seen = np.unique(counts[0].indices)
    inputs = [each[:, seen].toarray() for each in counts]
    logits = {
        "majority_class": [np.tile(shares, (len(part), 1)) for part in parts[1:]],
        "label_and_degree_counts": _forest(data, inputs),
    }
    if data.train.attribute_names:
        both = zip(inputs, map(attribute_features, parts), strict=True)
        logits["counts_and_attributes"] = _forest(data, [np.hstack(pair) for pair in both])
    return logits


def _forest(data: GraphData, inputs: list[Array]) -> list[Array]:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(TREES, random_state=0).fit(inputs[0], data.train_classes)
    columns = np.eye(data.class_count)[forest.classes_]  # training may lack a class
    return [np.log(forest.predict_proba(rows) @ columns + 1 / TREES) for rows in inputs[1:]]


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


def attribute_features(graphs: GraphSet) -> Array:
    """For each graph: the sum, mean, spread, least and greatest of each attribute, without gaps."""
    assert graphs.attributes is not None
    values, starts = graphs.attributes.astype(np.float64), graphs.starts[:-1]
    known = np.maximum(np.add.reduceat(np.isfinite(values), starts, dtype=int), 1)
    sums = np.add.reduceat(np.nan_to_num(values), starts)
    gaps = np.nan_to_num(values - (sums / known)[graphs.owners])
    spreads = np.sqrt(np.add.reduceat(gaps**2, starts) / known)
    ends = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
    limit = float(np.finfo(np.float32).max) / 1e9  # the forest adds them up in float32
    return np.nan_to_num(np.hstack([sums, sums / known, spreads, *ends])).clip(-limit, limit)


def _counts(owners: Array, values: Array, graphs: int, width: int) -> csr_array:
    return csr_array((np.ones(len(owners)), (owners, values)), shape=(graphs, width))
