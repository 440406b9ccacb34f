"""Apply a stored model to data that it has not seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from runners.algos.base import TrainedModel
from runners.algos.device import pick_device
from runners.algos.egocnn.encoder import MAX_LABELS
from runners.algos.gcn import GCN
from runners.errors import InputError
from runners.graphs.dataset import GraphCollection, NodeDataset
from runners.graphs.graph_set import Categories
from runners.tasks.base import ExportOptions
from runners.tasks.decision import Decision
from runners.tasks.export import node_columns, write_embeddings
from runners.tasks.graph_export import write_graph_predictions
from runners.tasks.label_predictions import on_side, write_label_predictions
from runners.tasks.link_prediction import write_link_predictions
from runners.tasks.link_scores import score_factors
from runners.tasks.node_problem import unseen_nodes
from runners.wording import counted, examples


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
    data, renamed = _with_attributes(data, inputs["attribute_names"])
    classifier = NetworkClassifier.load(model, pick_device(device))
    folder.mkdir(parents=True, exist_ok=True)
    decision, names = Decision.load(model.settings), model.settings["class_names"]
    notes += renamed
    return notes + write_graph_predictions(
        folder, data, classifier, decision, names, options.formats
    )


def _with_attributes(
    data: GraphCollection, trained: list[str]
) -> tuple[GraphCollection, list[str]]:
    """Attributes are matched by name. A TU set's have only numbers, and go by their order."""
    given = data.graphs.attribute_names
    if not (missing := [name for name in trained if name not in given]):
        return data, []
    unnamed = [all(map(str.isdecimal, names)) for names in (trained, given)]
    if any(unnamed) and len(given) == len(trained):
        note = f"Took the node attributes {examples(given)} for the model's {examples(trained)}."
        return replace(data, graphs=replace(data.graphs, attribute_names=tuple(trained))), [note]
    if unnamed[0]:
        raise InputError(
            f"The model was trained on {counted(len(trained), 'node attribute')} without names "
            f"(numbers {examples(trained)}), and these graphs have {len(given)}. For a table "
            "of nodes, list its columns in the order of training: "
            "dataset.attribute_columns=[NAME,…]."
        )
    raise InputError(
        f"These graphs lack node attributes that the model needs: {examples(missing)}."
    )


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
    if share > 0.5 and len(trained) < MAX_LABELS[noun]:
        raise InputError(
            f"{share:.0%} of the {noun}s have labels that the model does not know "
            f"({examples(new)}). It was trained on {examples(trained)}."
        )
    note = f"{share:.1%} of the {noun}s have labels that the model does not know ({examples(new)})."
    return [note] if new else []


def predict_nodes(
    model: TrainedModel, data: NodeDataset, folder: Path, options: ExportOptions, device: str
) -> list[str]:
    """A GCN's classes for every node, or its best new links."""
    embedding = GCN(device).apply(model, data.graph)
    folder.mkdir(parents=True, exist_ok=True)
    write_embeddings(folder, node_columns(data), embedding.vectors, options.formats)
    if embedding.class_logits is None:
        factors = score_factors(embedding, "dot")
        return write_link_predictions(folder, data, factors, GCN.positional, options.top_links, 0)
    decision = Decision.load(model.settings)
    nodes = np.flatnonzero(on_side(data.graph, model.settings["side"]))
    # A model of format 1 does not know the class shares.
    blank = unseen_nodes(data.graph, GCN.positional) & ("decision" in model.settings)
    calibrated = decision.calibrated(embedding.class_logits, blank)[nodes]
    write_label_predictions(
        folder, data, nodes, calibrated, model.settings["class_names"], decision
    )
    return []
