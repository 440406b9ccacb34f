"""`predictions.csv` of a classification of nodes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from runners.arrays import Array
from runners.graphs.dataset import NodeDataset
from runners.graphs.graph import Graph
from runners.tasks.decision import Decision
from runners.tasks.export import node_columns, write_table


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
    dataset: NodeDataset,
    nodes: Array,
    calibrated: Array,
    class_names: Sequence[str],
    decision: Decision,
) -> None:
    """A row for each label of each of the `nodes`, from their `calibrated` logits."""
    probabilities = decision.probabilities(calibrated)
    rows, classes = np.nonzero(decision.labels(calibrated))
    order = np.lexsort((-probabilities[rows, classes], rows))
    rows, classes = rows[order], classes[order]
    columns = node_columns(dataset, nodes[rows]) | {
        "label": np.array(class_names, object)[classes],
        "probability": probabilities[rows, classes].astype(np.float32),
    }
    write_table(folder / "predictions.csv", columns)
