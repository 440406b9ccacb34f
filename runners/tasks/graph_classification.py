"""Graph classification, on one fold of a stratified ten-fold partition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from runners.algos.graph_base import GraphAlgorithm, GraphClassifier, GraphData
from runners.arrays import Array, Params, random_stream
from runners.errors import InputError, whole_number
from runners.graphs.collection import GraphCollection
from runners.graphs.collection_profile import CollectionProfile
from runners.graphs.graph_set import Categories, GraphSet
from runners.graphs.profile import SubgraphRequest
from runners.tasks.base import ExportOptions, Scores
from runners.tasks.graph_baselines import count_classifier, majority_class
from runners.tasks.graph_export import export_run
from runners.tasks.splits import FEWEST_ITEMS, Split
from runners.wording import counted, examples

FOLDS = 10
FEWEST_SAMPLED = 20
FEWEST_SAMPLE_VAL = 40  # scores on fewer graphs would be mostly noise


@dataclass
class GraphClassification:
    """`fold` is the test fold. The next one validates, and the other eight train."""

    fold: int = 0

    def __post_init__(self) -> None:
        whole_number("task.fold", self.fold, least=0, most=FOLDS - 1)

    def prepare(self, data: Any, algorithm: Any, seed: int) -> "CollectionProblem":
        classes = _checked_classes(data)
        for_graphs(algorithm)
        labelled = np.flatnonzero(classes.codes >= 0)
        dealt = labelled[by_class(classes.codes[labelled], random_stream(seed, "graph folds"))]
        turn = (np.arange(len(dealt)) - self.fold) % FOLDS
        parts = (np.sort(dealt[chosen]) for chosen in (turn > 1, turn == 1, turn == 0))
        train, val, test = parts
        origin = f"stratified by class; task.fold={self.fold} of folds 0 to {FOLDS - 1}"
        if len(np.unique(classes.codes[train])) < 2:
            raise InputError(f"The training graphs of {data.name} all have one class.")
        return CollectionProblem(data, classes, Split(train, val, test, origin))


def for_graphs(algorithm: Any) -> GraphAlgorithm:
    """A node algorithm takes part if its `for_graphs()` gives a counterpart, as GCN's does."""
    chosen = algorithm.for_graphs() if hasattr(algorithm, "for_graphs") else algorithm
    if not isinstance(chosen, GraphAlgorithm):
        raise InputError(
            f"{type(algorithm).__name__} embeds the nodes of one graph, and cannot classify whole "
            "graphs. Choose algo=egocnn, gat or gcn."
        )
    return chosen


def by_class(classes: Array, rng: np.random.Generator) -> Array:
    """A random order within each class. Evenly spaced picks from it are a stratified sample."""
    return np.lexsort((rng.random(len(classes)), classes))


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
    if labelled < FEWEST_ITEMS:
        raise InputError(
            f"{data.name} has {counted(labelled, 'labelled graph')}; training, validation and test "
            f"need {FEWEST_ITEMS} between them."
        )
    if not 2 <= len(names) <= labelled / 2:
        raise InputError(
            f"The {labelled:,} graphs of {data.name} have {counted(len(names), 'distinct label')} "
            f"({examples(names)}). Classification needs two or more classes of several graphs each."
        )
    return data.classes


class LabelledGraphs:
    """Trains on some graphs and scores on others. A cheap trial needs no more than this."""

    metric = "accuracy"

    def __init__(self, graphs: GraphSet, classes: Categories, train: Array, val: Array) -> None:
        self.graphs, self.classes, self.train, self.val = graphs, classes, train, val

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

    def evaluate(self, algorithm: Any, params: Params, seed: int, threads: int) -> Scores:
        return self.validate(self.fit(algorithm, params, seed, threads))

    def fit(self, algorithm: Any, params: Params, seed: int, threads: int) -> GraphClassifier:
        return for_graphs(algorithm).fit(self.data, dict(params), seed, threads)

    def validate(self, classifier: GraphClassifier) -> Scores:
        score = self.accuracy(classifier, self.data.val, self.data.val_classes)
        count = len(self.val)
        smoothed = (score * count + 1) / (count + 2)  # a perfect score on 19 graphs is not certain
        return Scores(score, math.sqrt(smoothed * (1 - smoothed) / count), note=classifier.note)

    def accuracy(self, classifier: GraphClassifier, graphs: GraphSet, truth: Array) -> float:
        logits = classifier.classify(graphs).logits
        if logits.shape != (len(graphs), len(self.classes.names)) or not np.isfinite(logits).all():
            raise ValueError("GraphOutput.logits must be finite, and graphs × classes")
        return float(np.mean(logits.argmax(axis=1) == truth))


class CollectionProblem(LabelledGraphs):
    """Keeps the classifiers with the best validation score, so that export need not train again."""

    def __init__(self, collection: GraphCollection, classes: Categories, split: Split) -> None:
        super().__init__(collection.graphs, classes, split.train, split.val)
        self.collection, self.split = collection, split
        self._best_val = -1.0
        self._best: dict[str, GraphClassifier] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_best_val": -1.0, "_best": {}}

    @cached_property
    def test_graphs(self) -> GraphSet:
        return self.graphs.take(self.split.test)

    def describe(self) -> list[str]:
        return [self.split.describe("graphs")]

    def evaluate(self, algorithm: Any, params: Params, seed: int, threads: int) -> Scores:
        classifier = self.fit(algorithm, params, seed, threads)
        scores = self.validate(classifier)
        if scores.val > self._best_val:
            self._best_val, self._best = scores.val, {}
        if scores.val == self._best_val:
            self._best[_fit_key(algorithm, params, seed)] = classifier
        test = self.accuracy(classifier, self.test_graphs, self.classes.codes[self.split.test])
        return Scores(scores.val, scores.val_se, test, scores.note)

    def cut(self, requests: Sequence[SubgraphRequest], seed: int) -> list[LabelledGraphs | None]:
        return [
            self._sample(request.fraction, random_stream(seed, "graph sample", number))
            for number, request in enumerate(requests)
        ]

    def _sample(self, fraction: float, rng: np.random.Generator) -> LabelledGraphs | None:
        """A stratified sample of the training graphs, validated on other training graphs."""
        size = max(round(fraction * len(self.train)), FEWEST_SAMPLED)
        val_size = max(size // 2, FEWEST_SAMPLE_VAL)
        if 2 * size > len(self.train) or size + val_size > len(self.train):
            return None
        dealt = self.train[by_class(self.classes.codes[self.train], rng)]
        picks = _evenly(len(dealt), size)
        rest = np.delete(dealt, picks)
        if len(np.unique(self.classes.codes[dealt[picks]])) < 2:
            return None
        chosen = np.concatenate([dealt[picks], rest[_evenly(len(rest), val_size)]])
        train, val = np.split(np.arange(len(chosen)), [size])
        return LabelledGraphs(self.graphs.take(chosen), self.classes.take(chosen), train, val)

    def baselines(self) -> dict[str, float]:
        data, truth = self.data, self.classes.codes[self.split.test]
        predictions = {
            "majority_class": majority_class(data.train_classes),
            "label_and_degree_counts": count_classifier(data, self.test_graphs),
        }
        return {name: float(np.mean(classes == truth)) for name, classes in predictions.items()}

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
        return export_run(folder, self.collection, self.split, classifier, options.formats)


def _evenly(count: int, picks: int) -> Array:
    return ((np.arange(picks) + 0.5) * count / picks).astype(int)


def _fit_key(algorithm: Any, params: Params, seed: int) -> str:
    return repr((type(algorithm), vars(algorithm), sorted(params.items()), seed))
