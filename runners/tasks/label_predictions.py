"""From class logits to labels: for scoring, and for the nodes whose labels are unknown."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, log_expit, softmax

from runners.arrays import Array
from runners.graphs.graph import Graph
from runners.graphs.network import Network
from runners.tasks.export import node_columns, write_table

THRESHOLDS = np.linspace(0.05, 0.95, 19)


def top_labels(logits: Array, counts: Array) -> Array:
    """A boolean matrix with each row's `counts` best classes: the DeepWalk protocol."""
    order = np.argsort(-logits, axis=1, kind="stable")
    predicted = np.empty(logits.shape, bool)
    np.put_along_axis(predicted, order, np.arange(logits.shape[1]) < counts[:, None], axis=1)
    return predicted


def labels_above(logits: Array, threshold: float | None) -> Array:
    """The best class of each row, and all whose probability reaches `threshold`, if given."""
    best = np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]
    return best if threshold is None else best | (expit(logits) >= threshold)


def one_of_many(one_vs_rest_logits: Array) -> Array:
    """Logits whose softmax is the one-vs-rest probabilities, scaled to sum to 1."""
    return log_expit(one_vs_rest_logits)


def labelled_side(graph: Graph, labelled: Array) -> bool | None:
    """The side of a two-sided graph that has all the labels, if one has."""
    sides = set() if graph.sides is None else set(graph.sides[labelled].tolist())
    return sides.pop() if len(sides) == 1 else None


def on_side(graph: Graph, side: bool | None) -> Array:
    """A mask of the nodes that such labels apply to: a user's class says nothing of an item."""
    return (
        np.ones(graph.nodes, bool) if side is None or graph.sides is None else graph.sides == side
    )


def write_label_predictions(
    folder: Path,
    network: Network,
    nodes: Array,
    logits: Array,
    class_names: Sequence[str],
    threshold: float | None,
) -> None:
    """`predictions.csv` for `nodes`, from the logits of all nodes.

    With a threshold a node may get several labels, a row each; without, it gets one.
    """
    logits = logits[nodes]
    probabilities = softmax(logits, axis=1) if threshold is None else expit(logits)
    rows, classes = np.nonzero(labels_above(logits, threshold))
    order = np.lexsort((-probabilities[rows, classes], rows))
    rows, classes = rows[order], classes[order]
    columns = node_columns(network, nodes[rows]) | {
        "label": np.array(class_names, object)[classes],
        "probability": probabilities[rows, classes].astype(np.float32),
    }
    write_table(folder / "predictions.csv", columns)
