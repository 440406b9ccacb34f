"""Graph classification, on one fold of ten or on the user's own split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from runners.algos.graph_base import GraphAlgorithm, GraphClassifier, GraphData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError, true_or_false, whole_number
from runners.graphs.dataset import GraphCollection
from runners.graphs.graph_features import CollectionProfile
from runners.graphs.graph_set import Categories, GraphSet
from runners.graphs.hashing import copy_groups
from runners.graphs.profile import SubgraphRequest
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.classes import Scoring, class_metric, dominated, require_classes
from runners.tasks.decision import Decision
from runners.tasks.graph_baselines import graph_baselines
from runners.tasks.graph_export import export_run
from runners.tasks.graph_folds import FOLDS, by_class, copy_facts, file_split, fold_split
from runners.tasks.metrics import Estimate
from runners.tasks.splits import MIN_ITEMS, Split, require_no_split_column
from runners.wording import counted, examples

MIN_SAMPLED = 20
MIN_SAMPLE_VAL = 40  # scores on fewer graphs would be mostly noise


@dataclass
class GraphClassification:
    fold: int = 0
    metric: str | None = None
    split_file: str | None = None
    group_copies: bool = True

    method_version: ClassVar[int] = 2

    def __post_init__(self) -> None:
        whole_number("task.fold", self.fold, least=0, most=FOLDS - 1)
        true_or_false("task.group_copies", self.group_copies)
        self.metric = class_metric(self.metric, "accuracy")
        if self.split_file is not None and self.fold:
            raise InputError("task.split_file and task.fold each set the split. Give one.")

    def metric_for(self, data: Any) -> str:
        classes = getattr(data, "classes", None)
        return self.metric or ("macro_f1" if classes and dominated(classes.sizes) else "accuracy")

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "CollectionProblem":
        classes = _checked_classes(data)
        for_graphs(algorithm)
        scoring, copies = Scoring.of(self.metric_for(data), classes.sizes), copy_groups(data.graphs)
        groups = copies if self.group_copies else np.arange(len(copies))
        labelled, rng = np.flatnonzero(classes.codes >= 0), random_stream(seed, "graph folds")
        if self.split_file is None:
            require_no_split_column(data, "graphs")
            split = fold_split(labelled, classes.codes, groups, self.fold, rng)
        else:
            from runners.graphs.readers.splits import read_graph_split

            parts = read_graph_split(Path(self.split_file), data.graph_ids)
            split = file_split(labelled, classes.codes, groups, parts, rng)
        split.require_all_parts("graphs")
        by_part = {name: classes.codes[part] for name, part in split.parts.items()}
        scoring.require_two_classes(by_part, classes.names)
        facts = [split.describe("graphs"), *copy_facts(split, copies)]
        facts += scoring.describe(classes.names, classes.take(split.test).sizes)
        return CollectionProblem(data, classes, split, scoring, groups, facts)


def for_graphs(algorithm: Any) -> GraphAlgorithm:
    """A node algorithm takes part if its `for_graphs()` gives a counterpart, as GCN's does."""
    chosen = algorithm.for_graphs() if hasattr(algorithm, "for_graphs") else algorithm
    if not isinstance(chosen, GraphAlgorithm):
        raise InputError(
            f"{type(algorithm).__name__} embeds the nodes of one graph, and cannot classify whole "
            "graphs. Choose algo=egocnn, gat or gcn."
        )
    return chosen


def _checked_classes(data: Any) -> Categories:
    if not isinstance(data, GraphCollection):
        raise InputError(
            f"task=graph_classification needs a collection of graphs, but {data.name} is one "
            "graph. Choose dataset=mutag, dataset=tu or dataset=graphs."
        )
    if data.classes is None:
        raise InputError(
            f"The graphs of {data.name} have no labels to learn from. Give dataset.labels=FILE, or "
            "a NAME_graph_labels.txt in a TU set; eautogr predict classifies unlabelled graphs."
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


class LabelledGraphs:
    """Trains on some graphs and scores on others. A cheap trial needs no more than this."""

    def __init__(
        self, graphs: GraphSet, classes: Categories, train: Array, val: Array, scoring: Scoring
    ) -> None:
        self.graphs, self.classes, self.train, self.val = graphs, classes, train, val
        self.scoring, self.metric = scoring, scoring.metric

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the copies of the graphs, which a worker makes for itself."""
        return {key: value for key, value in vars(self).items() if key not in ("data", "profile")}

    @cached_property
    def data(self) -> GraphData:
        codes, count = self.classes.codes, len(self.classes.names)
        train, val = self.graphs.take(self.train), self.graphs.take(self.val)
        return GraphData(train, codes[self.train], val, codes[self.val], count)

    @cached_property
    def profile(self) -> CollectionProfile:
        return CollectionProfile(self.data.train)

    def warm_up(self) -> None:
        pass

    def evaluate(self, algorithm: Any, params: Params, seed: int, threads: int) -> Scores:
        classifier = self.fit(algorithm, params, seed, threads)
        _, scores = self.validate(self.logits(classifier, self.data.val))
        return replace(scores, note=classifier.note)

    def fit(self, algorithm: Any, params: Params, seed: int, threads: int) -> GraphClassifier:
        return for_graphs(algorithm).fit(self.data, dict(params), seed, threads)

    def logits(self, classifier: GraphClassifier, graphs: GraphSet) -> Array:
        logits = classifier.classify(graphs).logits
        if logits.shape != (len(graphs), len(self.classes.names)) or not np.isfinite(logits).all():
            raise ValueError("GraphOutput.logits must be finite, and graphs × classes")
        return logits

    def truth(self, graphs: Array) -> Array:
        return self.classes.codes[graphs, None] == np.arange(len(self.classes.names))

    def decide(self, val_logits: Array, export: bool = False) -> Decision:
        shares = self.truth(self.train).mean(axis=0)
        return self.scoring.decide(val_logits, self.truth(self.val), shares, export)

    def validate(self, logits: Array) -> tuple[Decision, Scores]:
        decision, count = self.decide(logits), len(self.val)
        found = self.scoring.measure(decision, decision.calibrated(logits), self.truth(self.val))
        if self.metric != "accuracy":
            return decision, Scores(found.value, found.se)
        smoothed = (found.value * count + 1) / (count + 2)  # 19 right of 19 is no certainty
        return decision, Scores(found.value, math.sqrt(smoothed * (1 - smoothed) / count))


class CollectionProblem(LabelledGraphs):
    """Keeps the classifiers with the best validation score, so that export need not train again."""

    def __init__(
        self,
        collection: GraphCollection,
        classes: Categories,
        split: Split,
        scoring: Scoring,
        groups: Array,
        facts: list[str],
    ) -> None:
        super().__init__(collection.graphs, classes, split.train, split.val, scoring)
        self.collection, self.split, self.groups, self._facts = collection, split, groups, facts
        self.test_items = len(split.test), "graphs"
        self._best_val = -1.0
        self._best: dict[str, GraphClassifier] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_best_val": -1.0, "_best": {}}

    @cached_property
    def test_graphs(self) -> GraphSet:
        return self.graphs.take(self.split.test)

    def describe(self) -> list[str]:
        return self._facts

    def evaluate(self, algorithm: Any, params: Params, seed: int, threads: int) -> Scores:
        classifier = self.fit(algorithm, params, seed, threads)
        decision, scores = self.validate(self.logits(classifier, self.data.val))
        if scores.val > self._best_val:
            self._best_val, self._best = scores.val, {}
        if scores.val == self._best_val:
            self._best[_fit_key(algorithm, params, seed)] = classifier
        test = self._test_score(decision, self.logits(classifier, self.test_graphs))
        return replace(scores, test=test, note=classifier.note)

    def _test_score(self, decision: Decision, logits: Array) -> Estimate:
        calibrated, test = decision.calibrated(logits), self.split.test
        return self.scoring.measure(decision, calibrated, self.truth(test), True, self.groups[test])

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[LabelledGraphs | None]:
        return [
            self._sample(request.fraction, random_stream(seed, "graph sample", number))
            for number, request in enumerate(requests)
        ]

    def _sample(self, fraction: float, rng: np.random.Generator) -> LabelledGraphs | None:
        """A stratified sample of the training graphs, validated on other training graphs."""
        size = max(round(fraction * len(self.train)), MIN_SAMPLED)
        val_size = max(size // 2, MIN_SAMPLE_VAL)
        if 2 * size > len(self.train) or size + val_size > len(self.train):
            return None
        dealt = self.train[by_class(self.classes.codes[self.train], rng)]
        train = dealt[_evenly(len(dealt), size)]
        rest = dealt[~np.isin(self.groups[dealt], self.groups[train])]
        if len(rest) < MIN_SAMPLE_VAL:
            return None
        val = rest[_evenly(len(rest), min(val_size, len(rest)))]
        checked = (train, val) if self.scoring.needs_two_classes else (train,)
        if any(len(np.unique(self.classes.codes[part])) < 2 for part in checked):
            return None
        chosen = np.concatenate([train, val])
        train, val = np.split(np.arange(len(chosen)), [size])
        graphs, classes = self.graphs.take(chosen), self.classes.take(chosen)
        return LabelledGraphs(graphs, classes, train, val, self.scoring)

    def baselines(self) -> dict[str, Estimate]:
        found = graph_baselines(self.data, self.test_graphs)
        return {
            name: self._test_score(self.decide(val), test) for name, (val, test) in found.items()
        }

    def export(
        self,
        algorithm: Any,
        params: Params,
        seed: int,
        threads: int,
        folder: Path,
        options: ExportOptions,
    ) -> list[str]:
        kept = self._best.get(_fit_key(algorithm, params, seed))
        classifier = kept or self.fit(algorithm, params, seed, threads)
        decision = self.decide(self.logits(classifier, self.data.val), export=True)
        return export_run(
            folder, self.collection, self.split, classifier, decision, options.formats
        )


def _evenly(count: int, picks: int) -> Array:
    return ((np.arange(picks) + 0.5) * count / picks).astype(int)


def _fit_key(algorithm: Any, params: Params, seed: int) -> str:
    return repr((type(algorithm), vars(algorithm), sorted(params.items()), seed))
