"""A data set of many graphs, each with a class."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from runners.arrays import Array
from runners.graphs.graph_set import Categories, GraphSet
from runners.wording import class_sizes, counted, examples


@dataclass(frozen=True, eq=False)
class GraphCollection:
    """
    graph_ids, node_ids: the user's own ids, as object arrays of str.
    classes: one for each graph; None if no graph is labelled.
    true_nodes, true_arcs: which are truly critical, where the data set says so.
    label_words: the words that `renamed` has put in the place of a file's codes.
    files: the input files by role; their contents are part of a study's identity.
    notes: short sentences on what was merged or set aside while reading.
    split_columns: under `graphs`, the file and column that mark them as train or test, if any do.
    """

    name: str
    graphs: GraphSet
    graph_ids: Array
    node_ids: Array
    classes: Categories | None = None
    true_nodes: Array | None = None
    true_arcs: Array | None = None
    label_words: dict[str, dict[str, str]] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    split_columns: dict[str, tuple[Path, str]] = field(default_factory=dict)

    @property
    def size(self) -> dict[str, int]:
        return {"graphs": len(self.graphs), "nodes": self.graphs.nodes, "edges": self.graphs.edges}

    @property
    def default_task(self) -> str:
        return "graph_classification"

    def renamed(self, words: dict[str, dict[str, str]]) -> "GraphCollection":
        """With new names for the labels that `words` lists under node, edge and class."""

        def rename(labels: Categories | None, kind: str) -> Categories | None:
            return labels and labels.renamed(words.get(kind, {}))

        graphs = replace(
            self.graphs,
            node_labels=rename(self.graphs.node_labels, "node"),
            edge_labels=rename(self.graphs.edge_labels, "edge"),
        )
        classes = rename(self.classes, "class")
        return replace(self, graphs=graphs, classes=classes, label_words=words)

    def describe(self) -> list[str]:
        """What was read, a line for each fact."""
        graphs = self.graphs
        size = (
            f"{counted(len(graphs), 'graph')}, on average {graphs.nodes / len(graphs):,.1f} nodes "
            f"and {graphs.edges / len(graphs):,.1f} edges; the largest has "
            f"{counted(int(graphs.sizes.max()), 'node')}"
        )
        return [size, _class_facts(self.classes), *_input_facts(graphs), *self.notes]


def _class_facts(classes: Categories | None) -> str:
    if classes is None:
        return "No graph labels"
    rest = f"; {counted(count, 'unlabelled graph')}" if (count := (classes.codes < 0).sum()) else ""
    return class_sizes(classes.names, classes.sizes.tolist()) + rest


def _input_facts(graphs: GraphSet) -> Iterator[str]:
    for noun, labels in (("node label", graphs.node_labels), ("edge label", graphs.edge_labels)):
        if labels is None:
            yield f"No {noun}s"
        else:
            yield f"{counted(len(labels.names), noun)} ({examples(labels.names)})"
    if names := graphs.attribute_names:
        yield f"{counted(len(names), 'node attribute')} ({examples(names)})"
