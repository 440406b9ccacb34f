"""Graph classification, on one fold of ten or on the user's own split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runners.algos.base import Candidate
from runners.algos.graph_base import GraphData, classify
from runners.arrays import Array, random_stream
from runners.errors import InputError, true_or_false, whole_number
from runners.graphs.dataset import Dataset, GraphCollection
from runners.graphs.graph_features import CollectionProfile
from runners.graphs.graph_set import Categories, GraphSet
from runners.graphs.hashing import copy_groups
from runners.graphs.profile import SubgraphRequest
from runners.graphs.readers.splits import read_graph_split
from runners.process_state import seeded
from runners.tasks.base import Fit, Fold, Problem, Scores, Task
from runners.tasks.classes import Scoring, class_metric, dominated, require_classes
from runners.tasks.decision import Decision
from runners.tasks.export import Columns, Predictions
from runners.tasks.metrics import Estimate
from runners.tasks.predictors import GraphPredictor, label_rows
from runners.tasks.splits import (
    FOLDS,
    MIN_ITEMS,
    Split,
    by_class,
    copy_facts,
    file_split,
    fold_split,
    grouped_folds,
    require_no_split_column,
)
from runners.wording import counted, examples

MIN_SAMPLED = 20
MIN_SAMPLE_VAL = 40  # scores on fewer graphs would be mostly noise


@dataclass
class GraphClassification(Task):
    fold: int
    group_copies: bool

    name = "graph_classification"

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("task.fold", self.fold, least=0, most=FOLDS - 1)
        true_or_false("task.group_copies", self.group_copies)
        self.metric = class_metric(self.metric, "accuracy")
        if self.split_file is not None and self.fold:
            raise InputError("task.split_file and task.fold each set the split. Give one.")

    def metric_for(self, data: Dataset) -> str:
        classes = _collection(data).classes
        return self.metric or ("macro_f1" if classes and dominated(classes.sizes) else "accuracy")

    def given_parts(self, data: Dataset) -> Array | None:
        source = self.split_file
        return None if source is None else read_graph_split(source, _collection(data).graph_ids)

    def prepare(self, data: Dataset, seed: int) -> "CollectionProblem":
        classes = _checked_classes(data := _collection(data))
        scoring, copies = Scoring.of(self.metric_for(data), classes.sizes), copy_groups(data.graphs)
        groups = copies if self.group_copies else np.arange(len(copies))
        labelled, rng = np.flatnonzero(classes.codes >= 0), random_stream(seed, "graph folds")
        if (parts := self.given_parts(data)) is None:
            require_no_split_column(data, "graphs")
            split = fold_split(labelled, classes.codes, groups, self.fold, rng)
        else:
            split = file_split(labelled, classes.codes, groups, parts, rng)
        split.require_all_parts("graphs")
        folds = grouped_folds(split, classes.codes, groups, self.val_folds, rng)
        for each in (split, *folds):
            by_part = {name: classes.codes[part] for name, part in each.parts.items()}
            scoring.require_two_classes(by_part, classes.names)
        problem = CollectionProblem(data, split, scoring, groups)
        problem.facts = [split.describe("graphs"), *copy_facts(split, copies)]
        problem.facts += scoring.describe(classes.names, classes.take(split.test).sizes)
        return problem.with_folds([CollectionFold(data, fold, scoring) for fold in folds])


def _collection(data: Dataset) -> GraphCollection:
    if not isinstance(data, GraphCollection):
        raise InputError(
            f"task=graph_classification needs a collection of graphs, but {data.name} is one "
            "graph. Choose dataset=mutag, dataset=tu or dataset=graphs."
        )
    return data


def _checked_classes(data: GraphCollection) -> Categories:
    if data.classes is None:
        raise InputError(
            f"The graphs of {data.name} have no labels to learn from. Give dataset.labels, or a "
            "NAME_graph_labels.txt in a TU set; predict classifies unlabelled graphs."
        )
    labelled, names = int((data.classes.codes >= 0).sum()), data.classes.names
    if labelled < MIN_ITEMS:
        raise InputError(
            f"{data.name} has {counted(labelled, 'labelled graph')}; training, validation and test "
            f"need {MIN_ITEMS} between them."
        )
    if len(names) < 2:
        raise InputError(
            f"The {labelled:,} graphs of {data.name} have 1 distinct label ({examples(names)}). "
            "Classification needs two or more classes."
        )
    require_classes(names, labelled, "graphs")
    return data.classes


@dataclass(frozen=True, eq=False)
class GraphFit(Fit):
    model: object
    val_logits: Array
    decision: Decision


class CollectionFold(Fold[GraphFit]):
    dataset: GraphCollection

    def __init__(self, collection: GraphCollection, split: Split, scoring: Scoring) -> None:
        assert collection.classes is not None
        self.dataset, self.graphs, self.classes = collection, collection.graphs, collection.classes
        self.split, self.scoring, self.metric = split, scoring, scoring.metric

    def __getstate__(self) -> dict[str, object]:
        """Leaves out the copies of the graphs, which a worker makes for itself."""
        copies = ("data", "profile", "test_graphs", "_best")
        return {key: value for key, value in vars(self).items() if key not in copies}

    @cached_property
    def data(self) -> GraphData:
        codes, (train, val) = self.classes.codes, (self.split.train, self.split.val)
        parts = self.graphs.take(train), codes[train], self.graphs.take(val), codes[val]
        return GraphData(
            *parts, len(self.classes.names), lambda model: self._validate_model(model)[0].val
        )

    @cached_property
    def profile(self) -> CollectionProfile:
        return CollectionProfile(self.data.train)

    def fit(self, candidate: Candidate, seed: int, threads: int) -> GraphFit:
        algorithm = candidate.algorithm.for_graphs()
        assert algorithm is not None  # see Task.require_suitable
        with seeded(seed):
            model = algorithm.fit(self.data, dict(candidate.params), seed, threads)
        scores, logits, decision = self._validate_model(model)
        return GraphFit(candidate, seed, threads, scores, model, logits, decision)

    def _validate_model(self, model: object) -> tuple[Scores, Array, Decision]:
        logits, val = classify(model, self.data.val, self.data.class_count).logits, self.split.val
        decision = self.decide(logits)
        found = self.scoring.measure(decision, decision.calibrated(logits), self.truth(val))
        # Laplace's rule, so that a perfect score has an error.
        smoothed = (found.value * len(val) + 1) / (len(val) + 2)
        binomial = math.sqrt(smoothed * (1 - smoothed) / len(val))
        error = binomial if self.metric == "accuracy" else found.se
        return Scores(found.value, error, note=getattr(model, "note", "")), logits, decision

    def truth(self, graphs: Array) -> Array:
        return self.classes.codes[graphs, None] == np.arange(len(self.classes.names))

    def decide(self, val_logits: Array, calibrate: bool = False) -> Decision:
        shares = self.truth(self.split.train).mean(axis=0)
        return self.scoring.decide(val_logits, self.truth(self.split.val), shares, calibrate)

    def validation_predictions(self, fit: GraphFit) -> Columns:
        decision = self.decide(fit.val_logits, calibrate=True)
        ids = {"graph": self.dataset.graph_ids[self.split.val]}
        return label_rows(ids, decision.calibrated(fit.val_logits), decision, self.classes.names)


class CollectionProblem(CollectionFold, Problem[GraphFit]):
    """Graphs with the same number in `groups` are copies, and stay in one part."""

    items = "graphs"

    def __init__(
        self, collection: GraphCollection, split: Split, scoring: Scoring, groups: Array
    ) -> None:
        super().__init__(collection, split, scoring)
        self.groups = groups

    @cached_property
    def test_graphs(self) -> GraphSet:
        return self.graphs.take(self.split.test)

    def test_score(self, fit: GraphFit) -> Estimate:
        logits = classify(fit.model, self.test_graphs, self.data.class_count).logits
        calibrated, test = fit.decision.calibrated(logits), self.split.test
        return self.scoring.measure(
            fit.decision, calibrated, self.truth(test), True, self.groups[test]
        )

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[CollectionFold | None]:
        return [
            self._sample(request.fraction, random_stream(seed, "graph sample", number))
            for number, request in enumerate(requests)
        ]

    def _sample(self, fraction: float, rng: np.random.Generator) -> CollectionFold | None:
        """A stratified sample of the training graphs, validated on other training graphs."""
        size = max(round(fraction * len(self.split.train)), MIN_SAMPLED)
        val_size = max(size // 2, MIN_SAMPLE_VAL)
        if 2 * size > len(self.split.train) or size + val_size > len(self.split.train):
            return None
        dealt = self.split.train[by_class(self.classes.codes[self.split.train], rng)]
        train = dealt[_evenly(len(dealt), size)]
        rest = dealt[~np.isin(self.groups[dealt], self.groups[train])]
        if len(rest) < MIN_SAMPLE_VAL:
            return None
        val = rest[_evenly(len(rest), min(val_size, len(rest)))]
        checked = (train, val) if self.scoring.needs_two_classes else (train,)
        if any(len(np.unique(self.classes.codes[part])) < 2 for part in checked):
            return None
        chosen, whole = np.concatenate([train, val]), self.dataset
        ids = whole.graph_ids[chosen], whole.node_ids[self.graphs.nodes_of(chosen)]
        part = GraphCollection("sample", self.graphs.take(chosen), *ids, self.classes.take(chosen))
        train, val, test = np.split(np.arange(len(chosen)), [size, len(chosen)])
        return CollectionFold(part, Split(train, val, test), self.scoring)

    def final_model(
        self, candidate: Candidate, seed: int, threads: int, top_links: int
    ) -> tuple[GraphPredictor, Predictions]:
        """The very model that the test score describes."""
        fit, graphs, split = self.winner(candidate, seed, threads).fit, self.graphs, self.split
        predictor = GraphPredictor(
            model=fit.model,
            decision=self.decide(fit.val_logits, calibrate=True),
            class_names=self.classes.names,
            node_names=graphs.node_labels.names if graphs.node_labels else [],
            edge_names=graphs.edge_labels.names if graphs.edge_labels else [],
            attribute_names=list(graphs.attribute_names),
            label_words=self.dataset.label_words,
        )
        parts = np.where(self.classes.codes < 0, "unlabelled", "unused").astype(object)
        parts[split.train], parts[split.val], parts[split.test] = "train", "val", "test"
        return predictor, predictor.predictions(self.dataset, graphs, parts)


def _evenly(count: int, picks: int) -> Array:
    return ((np.arange(picks) + 0.5) * count / picks).astype(int)
