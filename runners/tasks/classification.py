"""Node classification, with one label or several to a node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from runners.algos.base import Candidate, Embedding, NodeAlgorithm, NodeData
from runners.algos.logistic import LogisticHead
from runners.arrays import Array, random_stream
from runners.errors import InputError, true_or_false
from runners.graphs.dataset import UNLISTED, Dataset, Labels, NodeDataset
from runners.graphs.profile import SubgraphRequest
from runners.graphs.readers.splits import read_node_split
from runners.graphs.sampling import Sampler
from runners.tasks.base import Fold, Problem, Scores, Task
from runners.tasks.classes import Scoring, class_metric, dominated, require_classes
from runners.tasks.decision import Decision
from runners.tasks.export import Columns, Predictions, node_columns
from runners.tasks.metrics import Estimate
from runners.tasks.node_problem import NodeFit, NodeFold, checked_fit, node_algorithm, one_graph
from runners.tasks.predictors import NodeClassifier, NodePredictor, label_rows, model_of
from runners.tasks.splits import (
    Shares,
    Split,
    given_split,
    random_split,
    require_enough,
    require_no_split_column,
    validation_folds,
)

SUBGRAPH_VAL_SHARE = 0.4  # a tenth of a subgraph would give scores that are mostly noise
MIN_SUBGRAPH_LABELS = 40


@dataclass
class Classification(Task):
    val_share: float
    test_share: float
    known_label_count: bool

    name = "classification"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.metric = class_metric(self.metric, "micro_f1")
        self.shares = Shares(self.val_share, self.test_share)
        true_or_false("task.known_label_count", self.known_label_count)

    def metric_for(self, data: Dataset) -> str:
        labels = one_graph(data, self.name).labels
        rare = labels is not None and dominated(labels.sizes)
        return self.metric or ("macro_f1" if rare else "micro_f1")

    def given_parts(self, data: Dataset) -> Array | None:
        source = self.split_file
        return None if source is None else read_node_split(source, one_graph(data, self.name))

    def prepare(self, data: Dataset, seed: int) -> "NodeClassificationProblem":
        data = one_graph(data, self.name)
        if (labels := data.labels) is None:
            raise InputError(
                f"task=classification needs labels, and {data.name} has none. "
                "Use task=link_prediction, or give dataset.labels."
            )
        metric, rng = self.metric_for(data), random_stream(seed, "node split")
        scoring = Scoring.of(metric, labels.sizes, labels.multi_label, self.known_label_count)
        strata = _strata(labels.matrix, scoring)
        split = self._split(data, labels.labelled, strata, rng)
        if not labels.multi_label:
            require_classes(labels.names, len(labels.labelled), "nodes")
        split.require_all_parts("nodes")
        folds = validation_folds(split, self.val_folds, rng, strata)
        for each in (split, *folds):
            classes = {name: labels.matrix[nodes].indices for name, nodes in each.parts.items()}
            scoring.require_two_classes(classes, labels.names)
        # The user's own split means their own protocol: its validation nodes train nothing.
        problem = NodeClassificationProblem(data, split, scoring, self.split_file is None)
        return problem.with_folds([NodeClassificationFold(data, fold, scoring) for fold in folds])

    def _split(
        self, data: NodeDataset, labelled: Array, strata: Array | None, rng: np.random.Generator
    ) -> Split:
        if (parts := self.given_parts(data)) is None:
            require_enough(len(labelled), "labelled nodes")
            require_no_split_column(data, "nodes")
            return random_split(labelled, self.val_share, self.test_share, rng, strata)
        split = given_split(labelled, parts[labelled], self.shares, rng, strata)
        if unlabelled := np.count_nonzero(np.delete(parts, labelled) != UNLISTED):
            return replace(split, origin=f"{split.origin}; {unlabelled:,} listed have no label")
        return split


def _strata(labels: csr_array, scoring: Scoring) -> Array | None:
    """Each node's class, where a part that lacked one by chance could not be scored."""
    return labels @ np.arange(labels.shape[1]) if scoring.needs_two_classes else None


@dataclass(frozen=True, eq=False)
class ClassFit(NodeFit):
    classifier: NodeClassifier
    decision: Decision


class NodeClassificationFold(NodeFold[ClassFit]):
    def __init__(self, dataset: NodeDataset, split: Split, scoring: Scoring) -> None:
        assert dataset.labels is not None
        self.labels, self.class_names = dataset.labels.matrix, dataset.labels.names
        self.split, self.scoring = split, scoring
        data = NodeData(dataset.graph, split.train, self.truth(split.train), scoring.multi_label)
        super().__init__(dataset, data, scoring.metric)

    def truth(self, nodes: Array) -> Array:
        return self.labels[nodes].toarray().astype(bool, copy=False)

    def shares(self, known: Array) -> Array:
        return self.labels[known].sum(axis=0) / len(known)

    @cached_property
    def _components(self) -> Array:
        return self.graph.components()[1]

    def classifier(
        self, algorithm: NodeAlgorithm, embedding: Embedding, known: Array
    ) -> NodeClassifier:
        """Given the labels of the `known` nodes."""
        unseen = not algorithm.covers_all_nodes
        found = NodeClassifier(None, self.scoring.multi_label, unseen, algorithm.positional)
        if embedding.class_logits is None:
            found.head = LogisticHead.fit(embedding.vectors, known, self.truth(known))
        if algorithm.positional and found.unseen:
            found.unreached = ~np.isin(self._components, self._components[known])
        return found

    def decide(self, logits: Array, blank: Array, calibrate: bool = False) -> Decision:
        """From the outputs for the validation nodes."""
        truth, shares = self.truth(self.split.val), self.shares(self.split.train)
        return self.scoring.decide(logits[~blank], truth[~blank], shares, calibrate)

    def measure(self, decision: Decision, logits: Array, blank: Array, test: bool) -> Estimate:
        """The papers' protocol takes the logits as they are."""
        calibrated = decision.calibrated(logits, None if self.scoring.known_count else blank)
        truth = self.truth(self.split.test if test else self.split.val)
        return self.scoring.measure(decision, calibrated, truth, test)

    def fit(self, candidate: Candidate, seed: int, threads: int) -> ClassFit:
        def validate(embedding: Embedding) -> tuple[Scores, NodeClassifier, Decision]:
            classifier = self.classifier(node_algorithm(candidate), embedding, self.split.train)
            outputs = classifier.outputs(embedding, self.graph, self.split.val)
            found = self.measure(decision := self.decide(*outputs), *outputs, test=False)
            return Scores(found.value, found.se), classifier, decision

        trained = self.train(candidate, seed, threads, lambda each: validate(each)[0].val)
        scores, classifier, decision = validate(trained[1])
        return ClassFit(candidate, seed, threads, scores, *trained, classifier, decision)

    def validation_predictions(self, fit: ClassFit) -> Columns:
        outputs = fit.classifier.outputs(fit.embedding, self.graph, self.split.val)
        decision, ids = self.decide(*outputs, True), node_columns(self.dataset, self.split.val)
        return label_rows(ids, decision.calibrated(*outputs), decision, self.class_names)


class NodeClassificationProblem(NodeClassificationFold, Problem[ClassFit]):
    """`known` are the nodes whose labels a test score's classifier learns from."""

    items = "nodes"

    def __init__(
        self, dataset: NodeDataset, split: Split, scoring: Scoring, with_val: bool
    ) -> None:
        super().__init__(dataset, split, scoring)
        self.known = np.union1d(split.train, split.val) if with_val else split.train
        test_sizes = self.labels[split.test].sum(axis=0)
        self.facts = [split.describe("nodes"), *scoring.describe(self.class_names, test_sizes)]

    def test_score(self, fit: ClassFit) -> Estimate:
        embedding, classifier = fit.embedding, fit.classifier
        if len(self.known) > len(self.split.train):
            embedding, classifier = self._learn(fit, self.known, fit.algorithm.refit_for_test)
        outputs = classifier.outputs(embedding, self.graph, self.split.test)
        return self.measure(fit.decision, *outputs, test=True)

    def _learn(self, fit: ClassFit, known: Array, anew: bool) -> tuple[Embedding, NodeClassifier]:
        """From more labels. A fit that stopped early on the validation nodes stays as it is."""
        embedding = fit.embedding
        if anew and not fit.asked:
            data = replace(self.data, train_nodes=known, train_labels=self.truth(known))
            embedding = checked_fit(fit.candidate, data, fit.seed, fit.threads)
        return embedding, self.classifier(fit.algorithm, embedding, known)

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[Fold[ClassFit] | None]:
        rows, classes = self.labels[self.split.train].nonzero()
        samples = Sampler(self.graph, seed, self.split.train[rows], classes).sample(requests)
        return [
            None if nodes is None else self._within(nodes, random_stream(seed, "subgraph split", i))
            for i, nodes in enumerate(samples)
        ]

    def _within(self, nodes: Array, rng: np.random.Generator) -> Fold[ClassFit] | None:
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
        graph, ids = self.graph.subgraph(nodes), self.dataset.node_ids[nodes]
        part = NodeDataset("subgraph", graph, ids, Labels(labels, self.class_names))
        return NodeClassificationFold(part, split, self.scoring)

    def final_model(
        self, candidate: Candidate, seed: int, threads: int, top_links: int
    ) -> tuple[NodePredictor, Predictions]:
        fit, has_label = self.winner(candidate, seed, threads).fit, np.diff(self.labels.indptr) > 0
        labelled, positional = np.flatnonzero(has_label), fit.algorithm.positional
        outputs = fit.classifier.outputs(fit.embedding, self.graph, self.split.val)
        embedding, classifier = self._learn(fit, labelled, fit.algorithm.uses_labels)
        sides = set() if self.graph.sides is None else set(self.graph.sides[labelled].tolist())
        predictor = NodePredictor(
            model=model_of(embedding, self.graph, positional),
            feature_schema=None if positional else self.dataset.feature_schema,
            positional=positional,
            classifier=classifier,
            decision=replace(self.decide(*outputs, calibrate=True), shares=self.shares(labelled)),
            class_names=self.class_names,
            side=sides.pop() if len(sides) == 1 else None,
        )
        found = predictor.predictions(self.dataset, embedding, ~has_label)
        if not len(found.tables["predictions"]["node"]):
            found.notes.append("No node lacks a label: predictions.csv has no rows.")
        return predictor, found
