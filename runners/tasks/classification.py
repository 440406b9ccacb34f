"""Node classification, with one label or several to a node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError
from runners.graphs.graph import Graph
from runners.graphs.network import UNLISTED, Labels, Network
from runners.graphs.profile import SubgraphRequest
from runners.graphs.sampling import Sampler
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.export import node_columns, write_embeddings
from runners.tasks.label_predictions import (
    THRESHOLDS,
    labelled_side,
    labels_above,
    on_side,
    one_of_many,
    top_labels,
    write_label_predictions,
)
from runners.tasks.logistic import embedding_logits, feature_logits
from runners.tasks.metrics import METRICS, metric_name, standard_error
from runners.tasks.model_file import save_model
from runners.tasks.node_problem import NodeProblem, checked_fit, require_node_inputs
from runners.tasks.splits import Shares, Split, given_split, random_split, require_enough

SUBGRAPH_VAL_SHARE = 0.4  # a tenth of a subgraph would give scores that are mostly noise
FEWEST_SUBGRAPH_LABELS = 40
FEATURE_NORMS = (1.0, 4.0, 16.0)  # the features-alone baseline picks its regularisation from these


@dataclass
class Classification:
    metric: str | None = None
    val_share: float = 0.1
    test_share: float = 0.2
    split_file: str | None = None

    def __post_init__(self) -> None:
        self.metric = metric_name(self.metric, ("micro_f1", "macro_f1"))
        self.shares = Shares(self.val_share, self.test_share)

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "NetworkClassification":
        require_node_inputs("classification", data, algorithm)
        labels = data.labels
        if labels is None:
            raise InputError(
                f"task=classification needs labels, and {data.name} has none. "
                "Use task=link_prediction, or give dataset.labels=FILE."
            )
        split = self._split(data, labels.labelled, random_stream(seed, "node split"))
        split.require_all_parts("nodes")
        classes = np.unique(labels.matrix[split.train].indices)
        if len(classes) < 2:
            raise InputError(
                f"The training nodes of {data.name} have one class, "
                f"'{labels.names[classes[0]]}'. Classification needs two or more."
            )
        # The user's own split means their own protocol: its validation nodes train nothing.
        refit = self.split_file is None
        return NetworkClassification(data, labels, split, str(self.metric), refit)

    def _split(self, network: Network, labelled: Array, rng: np.random.Generator) -> Split:
        if self.split_file is None:
            require_enough(len(labelled), "labelled nodes")
            return random_split(labelled, self.val_share, self.test_share, rng)
        from runners.graphs.readers.splits import read_node_split

        parts = read_node_split(Path(self.split_file), network)
        split = given_split(labelled, parts[labelled], self.shares, rng)
        unlabelled = np.count_nonzero(np.delete(parts, labelled) != UNLISTED)
        if unlabelled:
            return replace(split, origin=f"{split.origin}; {unlabelled:,} listed have no label")
        return split


class LabelledGraph(NodeProblem):
    """Scores embeddings on the validation nodes. A subgraph needs no more than this."""

    def __init__(
        self, graph: Graph, labels: csr_array, multi_label: bool, split: Split, metric: str
    ) -> None:
        self.labels, self.split = labels, split
        super().__init__(NodeData(graph, split.train, self.truth(split.train), multi_label), metric)

    def truth(self, nodes: Array) -> Array:
        return self.labels[nodes].toarray().astype(bool, copy=False)

    def logits(self, embedding: Embedding, known: Array) -> Array:
        """The model's own logits, or those of a classifier fitted on the `known` nodes."""
        if embedding.class_logits is None:
            return embedding_logits(embedding.vectors, known, self.truth(known))
        if embedding.class_logits.shape[1] != self.labels.shape[1]:
            raise ValueError("Embedding.class_logits must have a column for each class")
        return embedding.class_logits

    def compare(self, logits: Array, nodes: Array) -> tuple[Array, Array]:
        truth = self.truth(nodes)
        return truth, top_labels(logits[nodes], truth.sum(axis=1))

    def measure(self, logits: Array, nodes: Array) -> float:
        return METRICS[self.metric](*self.compare(logits, nodes))

    def validate(self, logits: Array) -> Scores:
        metric, outcome = METRICS[self.metric], self.compare(logits, self.split.val)
        return Scores(metric(*outcome), standard_error(metric, *outcome))

    def score(self, embedding: Embedding) -> Scores:
        return self.validate(self.logits(embedding, self.split.train))


class NetworkClassification(LabelledGraph):
    """The full graph. With `refit`, a test score's classifier learns from validation too."""

    def __init__(
        self, network: Network, labels: Labels, split: Split, metric: str, refit: bool
    ) -> None:
        super().__init__(network.graph, labels.matrix, labels.multi_label, split, metric)
        self.network, self.class_names, self.refit = network, labels.names, refit
        self.known = np.union1d(split.train, split.val) if refit else split.train

    def describe(self) -> list[str]:
        return [self.split.describe("nodes")]

    def score(self, embedding: Embedding) -> Scores:
        logits = self.logits(embedding, self.split.train)
        final = self.logits(embedding, self.known) if self.refit else logits
        return replace(self.validate(logits), test=self.measure(final, self.split.test))

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[LabelledGraph | None]:
        rows, classes = self.labels[self.split.train].nonzero()
        samples = Sampler(self.graph, seed, self.split.train[rows], classes).sample(requests)
        return [
            None if nodes is None else self._within(nodes, random_stream(seed, "subgraph split", i))
            for i, nodes in enumerate(samples)
        ]

    def _within(self, nodes: Array, rng: np.random.Generator) -> LabelledGraph | None:
        in_training = np.isin(nodes, self.split.train)
        labels = csr_array(self.labels[nodes].multiply(in_training[:, None]))
        labels.eliminate_zeros()
        if in_training.sum() < FEWEST_SUBGRAPH_LABELS or len(np.unique(labels.indices)) < 2:
            return None
        split = random_split(np.flatnonzero(in_training), SUBGRAPH_VAL_SHARE, 0, rng)
        graph = self.graph.subgraph(nodes)
        return LabelledGraph(graph, labels, self.data.multi_label, split, self.metric)

    def baselines(self) -> dict[str, float]:
        known = self.truth(self.known).astype(np.float32)
        shares = known.mean(axis=0, dtype=np.float64)
        votes = self.graph.adjacency[:, self.known] @ known
        most = np.where(votes.any(axis=1), votes.max(axis=1), 1)[:, None]
        logits = {
            "majority_class": np.broadcast_to(shares, self.labels.shape),
            "neighbour_vote": votes / most + 1e-6 * shares,  # the commoner class wins a tie
        }
        if self.graph.features is not None:
            logits["features_alone"] = self._features_alone(self.graph.features)
        return {name: self.measure(values, self.split.test) for name, values in logits.items()}

    def _features_alone(self, features: csr_array) -> Array:
        def fitted(nodes: Array, norm: float) -> Array:
            return feature_logits(features, nodes, self.truth(nodes), norm)

        def validation(norm: float) -> float:
            return self.measure(fitted(self.split.train, norm), self.split.val)

        return fitted(self.known, max(FEATURE_NORMS, key=validation))

    def export(
        self,
        algorithm: NodeAlgorithm,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        has_label = np.diff(self.labels.indptr) > 0
        labelled, multi_label = np.flatnonzero(has_label), self.data.multi_label
        threshold = None
        if multi_label or not algorithm.uses_labels:
            embedding = self.winner(algorithm, params, seed, threads).embedding
            threshold = self._threshold(embedding) if multi_label else None
        if algorithm.uses_labels:
            everything = NodeData(self.graph, labelled, self.truth(labelled), multi_label)
            embedding = checked_fit(algorithm, everything, params, seed, threads)

        logits = self.logits(embedding, labelled)
        if embedding.class_logits is None and not multi_label:
            logits = one_of_many(logits)
        write_embeddings(folder, node_columns(self.network), embedding.vectors, options.formats)
        side = labelled_side(self.graph, labelled)
        unlabelled = np.flatnonzero(~has_label & on_side(self.graph, side))
        names = self.class_names
        write_label_predictions(folder, self.network, unlabelled, logits, names, threshold)
        if embedding.model is not None:
            model = embedding.model.adding(class_names=names, threshold=threshold, side=side)
            save_model(folder, model.adding(feature_schema=self.network.feature_schema))
        if side is not None:
            return [f"Labels are predicted for the side '{self.network.side_names[side]}' alone."]
        return [] if len(unlabelled) else ["No node lacks a label: predictions.csv has no rows."]

    def _threshold(self, embedding: Embedding) -> float:
        """How many labels an unlabelled node has is unknown, so a probability decides."""
        logits = self.logits(embedding, self.split.train)[self.split.val]
        truth, metric = self.truth(self.split.val), METRICS[self.metric]
        return float(max(THRESHOLDS, key=lambda level: metric(truth, labels_above(logits, level))))
