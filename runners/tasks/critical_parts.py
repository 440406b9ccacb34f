"""The nodes and edges that decided each graph's class."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from runners.arrays import Array
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_set import GraphSet, runs
from runners.tasks.export import Predictions
from runners.tasks.graph_drawing import DRAWING_FILE, Explained, draw_critical

MIN_SCORE, NEAR_TOP = 0.1, 0.9
MAX_EDGES = 100  # listed for each graph: a critical clique would otherwise fill the file


def with_critical_parts(found: Predictions, data: GraphCollection, scores: Array) -> Predictions:
    """`scores` say how much each node decided its graph's class."""
    scores, table = relative_scores(data.graphs, scores), found.tables["predictions"]
    critical = standing_out(data.graphs, scores)
    verdicts = table["label"], table["probability"]

    def draw(folder: Path) -> list[str]:
        explained = Explained(data, *verdicts, scores, critical, table.get("split"))
        if draw_critical(folder / DRAWING_FILE, explained):
            return []
        return [f"No graph is small enough to draw, so there is no {DRAWING_FILE}."]

    nodes, edges = (rows(data, scores, critical) for rows in (_node_rows, _edge_rows))
    tables = found.tables | {"critical": nodes, "critical_edges": edges}
    return replace(found, tables=tables, draw=draw)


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
