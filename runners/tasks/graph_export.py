"""What a graph classifier leaves behind: predictions, embeddings, critical parts and its model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from runners.algos.graph_base import GraphClassifier
from runners.arrays import Array
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_set import GraphSet, runs
from runners.tasks.decision import Decision
from runners.tasks.export import write_embeddings, write_table
from runners.tasks.graph_drawing import DRAWING_FILE, Explained, draw_critical
from runners.tasks.model_file import save_model
from runners.tasks.splits import Split

MIN_SCORE, NEAR_TOP = 0.1, 0.9
MAX_EDGES = 100  # listed for each graph: a critical clique would otherwise fill the file


def export_run(
    folder: Path,
    collection: GraphCollection,
    split: Split,
    classifier: GraphClassifier,
    decision: Decision,
    formats: Sequence[str],
) -> list[str]:
    """The model is the very one that the test score describes. Test graphs are drawn first."""
    assert collection.classes is not None
    names = collection.classes.names
    parts = np.where(collection.classes.codes < 0, "unlabelled", "unused").astype(object)
    parts[split.train], parts[split.val], parts[split.test] = "train", "val", "test"
    notes = write_graph_predictions(folder, collection, classifier, decision, names, formats, parts)
    if model := classifier.stored():
        model = model.adding(task="graph_classification", label_words=collection.label_words)
        save_model(folder, model.adding(class_names=names, decision=decision.stored()))
    return notes


def write_graph_predictions(
    folder: Path,
    collection: GraphCollection,
    classifier: GraphClassifier,
    decision: Decision,
    class_names: Sequence[str],
    formats: Sequence[str],
    parts: Array | None = None,
) -> list[str]:
    """`parts` names each graph's part of the split, if there was one. Returns notes."""
    graphs = collection.graphs
    output = classifier.classify(graphs)
    calibrated = decision.calibrated(output.logits)
    classes = decision.labels(calibrated).argmax(axis=1)
    labels = np.array(class_names, object)[classes]
    probabilities = decision.probabilities(calibrated)[np.arange(len(graphs)), classes].astype("f")
    columns = {"graph": collection.graph_ids, "label": labels, "probability": probabilities}
    if collection.classes is not None:
        columns["true_label"] = collection.classes.texts
    write_table(folder / "predictions.csv", columns | ({} if parts is None else {"split": parts}))
    write_embeddings(folder, {"graph": collection.graph_ids}, output.vectors, formats)

    # With a threshold for rare classes, a graph's label need not be the model's likeliest class.
    explain = getattr(classifier, "critical_scores_for", None)
    scores = explain(graphs, classes) if explain else classifier.critical_scores(graphs)
    scores = relative_scores(graphs, scores)
    critical = standing_out(graphs, scores)
    write_table(folder / "critical.csv", _node_rows(collection, scores, critical))
    write_table(folder / "critical_edges.csv", _edge_rows(collection, scores, critical))
    explained = Explained(collection, labels, probabilities, scores, critical, parts)
    if draw_critical(folder / DRAWING_FILE, explained):
        return []
    return [f"No graph is small enough to draw, so there is no {DRAWING_FILE}."]


def relative_scores(graphs: GraphSet, scores: Array) -> Array:
    """As shares of each graph's highest score, rounded so that equivalent nodes tie."""
    if scores.shape != (graphs.nodes,) or not np.isfinite(scores).all():
        raise ValueError("critical_scores must give a finite number for each node")
    highest = np.maximum.reduceat(scores, graphs.starts[:-1]).astype(np.float64)
    return (scores / np.where(highest > 0, highest, 1)[graphs.owners]).round(4)


def standing_out(graphs: GraphSet, scores: Array) -> Array:
    """Nodes with twice their graph's median score, or near the top and above the median.

    So where the evidence is spread evenly, no node is critical.
    """
    ascending = scores[np.lexsort((scores, graphs.owners))]
    medians = ascending[graphs.starts[:-1] + (graphs.sizes - 1) // 2][graphs.owners]
    return (scores > medians) & (scores >= np.clip(2 * medians, MIN_SCORE, NEAR_TOP))


def _node_rows(collection: GraphCollection, scores: Array, critical: Array) -> dict[str, Array]:
    """Every node, graph by graph, the most critical first."""
    graphs = collection.graphs
    order = np.lexsort((-scores, graphs.owners))
    columns = {"graph": collection.graph_ids[graphs.owners], "node": collection.node_ids}
    if graphs.node_labels is not None:
        columns["node_label"] = graphs.node_labels.texts
    columns |= {"score": scores, "critical": critical.astype(np.int8)}
    return {name: values[order] for name, values in columns.items()}


def _edge_rows(collection: GraphCollection, scores: Array, critical: Array) -> dict[str, Array]:
    """The edges between critical nodes, each with the mean of its ends' scores."""
    graphs = collection.graphs
    pieces = runs(graphs.starts, graphs.indptr, nodes=100_000, arcs=1_000_000)
    ends = np.hstack([_strongest_edges(graphs, run, scores, critical) for run in pieces])
    return {
        "graph": collection.graph_ids[graphs.owners[ends[0]]],
        "source": collection.node_ids[ends[0]],
        "target": collection.node_ids[ends[1]],
        "score": scores[ends].mean(axis=0).round(4),
    }


def _strongest_edges(graphs: GraphSet, run: Array, scores: Array, critical: Array) -> Array:
    """2 × edges of a run of consecutive graphs."""
    piece, first = graphs.take(run), graphs.starts[run[0]]
    ends = np.stack([piece.sources, piece.neighbours]) + first
    ends = ends[:, (ends[0] < ends[1]) & critical[ends].all(axis=0)]
    owners = piece.owners[ends[0] - first]
    ends = ends[:, np.lexsort((-scores[ends].sum(axis=0), owners))]
    return ends[:, np.arange(len(owners)) - np.searchsorted(owners, owners) < MAX_EDGES]
