"""Apply a stored model to data that it has not seen."""

from pathlib import Path

import numpy as np

from runners.algos.base import TrainedModel
from runners.algos.device import pick_device
from runners.algos.egocnn.encoder import MOST_LABELS
from runners.algos.gcn import GCN
from runners.errors import InputError
from runners.graphs.collection import GraphCollection
from runners.graphs.graph_set import Categories
from runners.graphs.network import Network
from runners.tasks.base import ExportOptions
from runners.tasks.export import node_columns, write_embeddings
from runners.tasks.graph_export import write_graph_predictions
from runners.tasks.label_predictions import on_side, write_label_predictions
from runners.tasks.link_prediction import write_link_predictions
from runners.tasks.link_scores import score_factors
from runners.wording import examples


def predict_graphs(
    model: TrainedModel, data: GraphCollection, folder: Path, options: ExportOptions, device: str
) -> list[str]:
    """Writes what a run writes, but for the model. Returns notes for the user."""
    from runners.algos.egocnn.classifier import NetworkClassifier

    data = data.renamed(model.settings["label_words"])
    graphs, inputs = data.graphs, model.settings["encoder"]
    notes = _check_labels("node", graphs.node_labels, inputs["node_names"])
    if graphs.edges:
        notes += _check_labels("edge", graphs.edge_labels, inputs["edge_names"])
    if missing := [
        name for name in inputs["attribute_names"] if name not in graphs.attribute_names
    ]:
        raise InputError(
            f"These graphs lack node attributes that the model needs: {examples(missing)}."
        )
    classifier = NetworkClassifier.load(model, pick_device(device))
    folder.mkdir(parents=True, exist_ok=True)
    names = model.settings["class_names"]
    return notes + write_graph_predictions(folder, data, classifier, names, options.formats)


def _check_labels(noun: str, labels: Categories | None, trained: list[str]) -> list[str]:
    """Labels that mostly differ from those in training are another coding, not rare cases."""
    if not trained:
        return [f"The model was trained without {noun} labels, and ignores these."] * bool(labels)
    if labels is None:
        raise InputError(
            f"The model was trained with {noun} labels ({examples(trained)}), but these graphs "
            "have none."
        )
    new = [name for name in labels.names if name not in trained]
    share = np.mean(np.array([*(name in new for name in labels.names), False])[labels.codes])
    if share > 0.5 and len(trained) < MOST_LABELS[noun]:
        raise InputError(
            f"{share:.0%} of the {noun}s have labels that the model does not know "
            f"({examples(new)}). It was trained on {examples(trained)}."
        )
    note = f"{share:.1%} of the {noun}s have labels that the model does not know ({examples(new)})."
    return [note] if new else []


def predict_nodes(
    model: TrainedModel, data: Network, folder: Path, options: ExportOptions, device: str
) -> list[str]:
    """A GCN's classes for every node, or its best new links."""
    embedding = GCN(device).apply(model, data.graph)
    folder.mkdir(parents=True, exist_ok=True)
    write_embeddings(folder, node_columns(data), embedding.vectors, options.formats)
    if embedding.class_logits is None:
        write_link_predictions(folder, data, score_factors(embedding, "dot"), options.top_links, 0)
    else:
        names, threshold = model.settings["class_names"], model.settings["threshold"]
        nodes = np.flatnonzero(on_side(data.graph, model.settings["side"]))
        write_label_predictions(folder, data, nodes, embedding.class_logits, names, threshold)
    return []
