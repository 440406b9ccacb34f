"""Node classification, with one label or several to a node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from runners.algos.base import Embedding, NodeAlgorithm, NodeData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError, true_or_false
from runners.graphs.dataset import UNLISTED, Labels, NodeDataset
from runners.graphs.graph import Graph
from runners.graphs.profile import SubgraphRequest
from runners.graphs.sampling import Sampler
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.classes import Scoring, class_metric, dominated, require_classes
from runners.tasks.decision import Decision
from runners.tasks.export import node_columns, write_embeddings
from runners.tasks.label_predictions import labelled_side, on_side, write_label_predictions
from runners.tasks.logistic import embedding_logits
from runners.tasks.metrics import Estimate
from runners.tasks.model_file import save_model
from runners.tasks.node_baselines import Baseline, node_baselines
from runners.tasks.node_problem import NodeProblem, checked_fit, require_node_inputs, unseen_nodes
from runners.tasks.splits import (
    Shares,
    Split,
    given_split,
    random_split,
    require_enough,
    require_no_split_column,
)
from runners.wording import counted

SUBGRAPH_VAL_SHARE = 0.4  # a tenth of a subgraph would give scores that are mostly noise
MIN_SUBGRAPH_LABELS = 40


@dataclass
class Classification:
    metric: str | None = None
    val_share: float = 0.1
    test_share: float = 0.2
    split_file: str | None = None
    known_label_count: bool = False

    method_version: ClassVar[int] = 2

    def __post_init__(self) -> None:
        self.metric = class_metric(self.metric, "micro_f1")
        self.shares = Shares(self.val_share, self.test_share)
        true_or_false("task.known_label_count", self.known_label_count)

    def metric_for(self, data: Any) -> str:
        labels = getattr(data, "labels", None)
        rare = labels is not None and dominated(labels.sizes)
        return self.metric or ("macro_f1" if rare else "micro_f1")

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "NodeClassificationProblem":
        require_node_inputs("classification", data, algorithm)
        labels = data.labels
        if labels is None:
            raise InputError(
                f"task=classification needs labels, and {data.name} has none. "
                "Use task=link_prediction, or give dataset.labels=FILE."
            )
        metric = self.metric_for(data)
        scoring = Scoring.of(metric, labels.sizes, labels.multi_label, self.known_label_count)
        split = self._split(data, labels, scoring, random_stream(seed, "node split"))
        if not labels.multi_label:
            require_classes(labels.names, len(labels.labelled), "nodes")
        split.require_all_parts("nodes")
        classes = {name: labels.matrix[nodes].indices for name, nodes in split.parts.items()}
        scoring.require_two_classes(classes, labels.names)
        # The user's own split means their own protocol: its validation nodes train nothing.
        return NodeClassificationProblem(data, labels, split, scoring, self.split_file is None)

    def _split(
        self, dataset: NodeDataset, labels: Labels, scoring: Scoring, rng: np.random.Generator
    ) -> Split:
        labelled, strata = labels.labelled, _strata(labels.matrix, scoring)
        if self.split_file is None:
            require_enough(len(labelled), "labelled nodes")
            require_no_split_column(dataset, "nodes")
            return random_split(labelled, self.val_share, self.test_share, rng, strata)
        from runners.graphs.readers.splits import read_node_split

        parts = read_node_split(Path(self.split_file), dataset)
        split = given_split(labelled, parts[labelled], self.shares, rng, strata)
        unlabelled = np.count_nonzero(np.delete(parts, labelled) != UNLISTED)
        if unlabelled:
            return replace(split, origin=f"{split.origin}; {unlabelled:,} listed have no label")
        return split


def _strata(labels: csr_array, scoring: Scoring) -> Array | None:
    """Each node's class, where a part that lacked one by chance could not be scored."""
    return labels @ np.arange(labels.shape[1]) if scoring.needs_two_classes else None


class LabelledGraph(NodeProblem):
    """Scores embeddings on the validation nodes. A subgraph needs no more than this."""

    def __init__(self, graph: Graph, labels: csr_array, split: Split, scoring: Scoring) -> None:
        self.labels, self.split, self.scoring = labels, split, scoring
        data = NodeData(graph, split.train, self.truth(split.train), scoring.multi_label)
        super().__init__(data, scoring.metric)

    def truth(self, nodes: Array) -> Array:
        return self.labels[nodes].toarray().astype(bool, copy=False)

    def shares(self, known: Array) -> Array:
        return self.labels[known].sum(axis=0) / len(known)

    def logits(self, embedding: Embedding, known: Array) -> Array:
        """The model's own logits, or those of a classifier fitted on the `known` nodes."""
        if embedding.class_logits is None:
            logits = embedding_logits(embedding.vectors, known, self.truth(known))
            # The softmax of these is the one-vs-rest probabilities, scaled to sum to 1.
            return logits if self.scoring.multi_label else log_expit(logits.astype(np.float64))
        if embedding.class_logits.shape[1] != self.labels.shape[1]:
            raise ValueError("Embedding.class_logits must have a column for each class")
        return embedding.class_logits

    def blank(self, embedding: Embedding, positional: bool, known: Array) -> Array:
        """A mask of the nodes for which the model has no evidence."""
        blank = unseen_nodes(self.graph, positional)
        if positional:
            blank |= ~np.isin(self._components, self._components[known])
        return blank | ~embedding.vectors.any(axis=1) if embedding.class_logits is None else blank

    @cached_property
    def _components(self) -> Array:
        return self.graph.components()[1]

    def decide(self, logits: Array, blank: Array, export: bool = False) -> Decision:
        """From the validation nodes' logits and blanks."""
        truth, shares = self.truth(self.split.val), self.shares(self.split.train)
        return self.scoring.decide(logits[~blank], truth[~blank], shares, export)

    def measure(self, decision: Decision, logits: Array, blank: Array, test: bool) -> Estimate:
        """The papers' protocol takes the logits as they are."""
        calibrated = decision.calibrated(logits, None if self.scoring.known_count else blank)
        truth = self.truth(self.split.test if test else self.split.val)
        return self.scoring.measure(decision, calibrated, truth, test)

    def validate(self, logits: Array, blank: Array) -> tuple[Decision, Scores]:
        decision = self.decide(logits, blank)
        found = self.measure(decision, logits, blank, test=False)
        return decision, Scores(found.value, found.se)

    def outputs(
        self, embedding: Embedding, positional: bool, known: Array, nodes: Array
    ) -> tuple[Array, Array]:
        """The logits and blanks of `nodes`, given the labels of the `known` ones."""
        return self.logits(embedding, known)[nodes], self.blank(embedding, positional, known)[nodes]

    def score(self, embedding: Embedding, positional: bool) -> Scores:
        split = self.split
        return self.validate(*self.outputs(embedding, positional, split.train, split.val))[1]


class NodeClassificationProblem(LabelledGraph):
    """The full graph. With `refit`, a test score's classifier learns from validation too."""

    def __init__(
        self, dataset: NodeDataset, labels: Labels, split: Split, scoring: Scoring, refit: bool
    ) -> None:
        super().__init__(dataset.graph, labels.matrix, split, scoring)
        self.dataset, self.class_names, self.refit = dataset, labels.names, refit
        self.known = np.union1d(split.train, split.val) if refit else split.train
        self.test_items = len(split.test), "nodes"

    def describe(self) -> list[str]:
        test_sizes = self.labels[self.split.test].sum(axis=0)
        return [self.split.describe("nodes"), *self.scoring.describe(self.class_names, test_sizes)]

    def score(self, embedding: Embedding, positional: bool) -> Scores:
        split, count = self.split, len(self.split.val)
        held_out = np.concatenate([split.val, split.test])
        logits, blank = self.outputs(embedding, positional, split.train, held_out)
        decision, scores = self.validate(logits[:count], blank[:count])
        if self.refit:
            logits, blank = self.outputs(embedding, positional, self.known, held_out)
        test = self.measure(decision, logits[count:], blank[count:], test=True)
        return replace(scores, test=test)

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
        if in_training.sum() < MIN_SUBGRAPH_LABELS:
            return None
        strata = _strata(labels, self.scoring)
        split = random_split(np.flatnonzero(in_training), SUBGRAPH_VAL_SHARE, 0, rng, strata)
        scored = labels if strata is None else labels[split.val]
        if len(np.unique(scored.indices)) < 2:
            return None
        return LabelledGraph(self.graph.subgraph(nodes), labels, split, self.scoring)

    def baselines(self) -> dict[str, Estimate]:
        found = node_baselines(self.graph)
        return {name: self._test_score(baseline) for name, baseline in found.items()}

    def _test_score(self, baseline: Baseline) -> Estimate:
        """A baseline is calibrated and scored just as a model is."""
        split = self.split
        settings = baseline(split.train, self.truth(split.train), split.val)
        tried = [self.validate(logits, np.zeros(len(logits), bool)) for logits in settings]
        best = int(np.argmax([scores.val for _, scores in tried]))
        logits = baseline(self.known, self.truth(self.known), split.test)[best]
        return self.measure(tried[best][0], logits, np.zeros(len(logits), bool), test=True)

    def export(
        self,
        algorithm: NodeAlgorithm,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        has_label, split = np.diff(self.labels.indptr) > 0, self.split
        labelled, positional = np.flatnonzero(has_label), algorithm.positional
        embedding = self.winner(algorithm, params, seed, threads).embedding
        decision = self.decide(*self.outputs(embedding, positional, split.train, split.val), True)
        decision = replace(decision, shares=self.shares(labelled))
        if algorithm.uses_labels:
            data = replace(self.data, train_nodes=labelled, train_labels=self.truth(labelled))
            embedding = checked_fit(algorithm, data, params, seed, threads)

        write_embeddings(folder, node_columns(self.dataset), embedding.vectors, options.formats)
        side, names = labelled_side(self.graph, labelled), self.class_names
        nodes = np.flatnonzero(~has_label & on_side(self.graph, side))
        logits, blank = self.outputs(embedding, positional, labelled, nodes)
        calibrated = decision.calibrated(logits, blank)
        write_label_predictions(folder, self.dataset, nodes, calibrated, names, decision)
        if embedding.model is not None:
            model = embedding.model.adding(class_names=names, decision=decision.stored(), side=side)
            save_model(folder, model.adding(feature_schema=self.dataset.feature_schema))

        notes = list(embedding.notes)
        if blank.any():
            notes.append(
                f"The model has no evidence for {counted(int(blank.sum()), 'unlabelled node')}; "
                "their probabilities are the class shares."
            )
        if side is not None:
            notes.append(
                f"Labels are predicted for the side '{self.dataset.side_names[side]}' alone."
            )
        return (
            notes if len(nodes) else [*notes, "No node lacks a label: predictions.csv has no rows."]
        )
