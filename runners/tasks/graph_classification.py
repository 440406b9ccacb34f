"""Graph classification, on one fold of ten, on a split by scaffold or on the user's own split."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from runners.algos.base import Algorithm, Candidate
from runners.algos.function import own_code
from runners.algos.graph_base import GraphAlgorithm, GraphData, classify
from runners.arrays import Array, random_stream
from runners.errors import InputError, true_or_false, whole_number
from runners.graphs.collections.molecules import MoleculeCollection
from runners.graphs.dataset import Dataset, GraphCollection
from runners.graphs.graph_features import CollectionProfile
from runners.graphs.graph_set import Categories, GraphSet
from runners.graphs.hashing import copy_groups
from runners.graphs.profile import SubgraphRequest
from runners.graphs.readers.splits import read_graph_split
from runners.process_state import seeded
from runners.tasks.base import Scores, Task
from runners.tasks.class_problem import ClassFit, ClassFold, ClassProblem, Outputs, Plan, Tested
from runners.tasks.classes import Scoring, class_metric, dominated, require_classes
from runners.tasks.decision import Decision
from runners.tasks.export import Columns, Predictions
from runners.tasks.graph_predictor import GraphPredictor
from runners.tasks.scaffolds import duplicates, scaffold_split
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
    stopping_split,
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
        if (source := self.split_file) is None:
            return None
        if not isinstance(data, MoleculeCollection):
            return read_graph_split(source, _collection(data).graph_ids)
        # The molecules' own table need not hold their ids, so its split goes by the row.
        if (own := data.own_split) and isinstance(source, str) and Path(source) == own.path:
            source = own
        return read_graph_split(source, data.rows["graph"])[data.parsed]

    def require_suitable(self, algorithm: Algorithm, name: str, data: Dataset) -> None:
        super().require_suitable(algorithm, name, data)
        for_molecules = getattr(algorithm.for_graphs(), "needs_molecules", False)
        if for_molecules and not isinstance(data, MoleculeCollection):
            raise InputError(
                f"{name} is for molecules that were read with dataset=smiles. For other graphs, "
                "algo=wl_forest is its like."
            )

    def prepare(self, data: Dataset, seed: int, combined: bool = False) -> "CollectionProblem":
        classes = _checked_classes(data := _collection(data))
        scoring = Scoring.of(self.metric_for(data), classes.sizes)
        molecules = data if isinstance(data, MoleculeCollection) else None
        copies = duplicates(molecules) if molecules else copy_groups(data.graphs)
        groups = copies if self.group_copies else np.arange(len(copies))
        labelled, rng = np.flatnonzero(classes.codes >= 0), random_stream(seed, "graph folds")
        if (parts := self.given_parts(data)) is None:
            require_no_split_column(data, "graphs")
            if molecules and molecules.scaffold_use != "ignore":
                split, groups = scaffold_split(molecules, classes.codes, groups, self.fold, rng)
            else:
                split = fold_split(labelled, classes.codes, groups, self.fold, rng)
        else:
            split = file_split(labelled, classes.codes, groups, parts, rng)
        split.require_all_parts("graphs")
        # The user's own split means their own protocol: its validation graphs train nothing.
        known = np.union1d(split.train, split.val) if parts is None else split.train

        def checked(split: Split) -> Split:
            by_part = {name: classes.codes[part] for name, part in split.parts.items()}
            scoring.require_two_classes(by_part, classes.names)
            return split

        def deal(count: int) -> list[CollectionFold]:
            dealt = grouped_folds(split, classes.codes, groups, count, rng)
            splits = (replace(fold, train=np.intersect1d(fold.train, known)) for fold in dealt)
            return [CrossValidationFold(data, checked(fold), scoring, groups) for fold in splits]

        problem = CollectionProblem(data, checked(split), scoring, groups, known)
        problem.facts = [split.describe("graphs"), *copy_facts(split, copies)]
        problem.facts += scoring.describe(classes.names, classes.take(split.test).sizes)
        return problem.with_folds(self.folds(split, deal, parts is not None, combined))


def _collection(data: Dataset) -> GraphCollection:
    if not isinstance(data, GraphCollection):
        raise InputError(
            f"task=graph_classification needs a collection of graphs, but {data.name} is one "
            "graph. Choose dataset=mutag, dataset=tu, dataset=graphs or dataset=smiles."
        )
    return data


def _checked_classes(data: GraphCollection) -> Categories:
    if data.classes is None:
        advice = "Give dataset.labels, or a NAME_graph_labels.txt in a TU set"
        if isinstance(data, MoleculeCollection):
            advice = "Name their column with dataset.label_column"
        raise InputError(
            f"The graphs of {data.name} have no labels to learn from. {advice}; predict "
            "classifies unlabelled graphs."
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
class GraphFit(ClassFit):
    width: int
    model: object

    @property
    def embeds(self) -> bool:
        return self.width > 0


def graph_algorithm(candidate: Candidate) -> GraphAlgorithm:
    algorithm = candidate.algorithm.for_graphs()
    assert algorithm is not None  # see Task.require_suitable
    return algorithm


class CollectionFold(ClassFold[GraphFit]):
    dataset: GraphCollection

    def __init__(
        self,
        collection: GraphCollection,
        split: Split,
        scoring: Scoring,
        groups: Array | None = None,
    ) -> None:
        """Graphs with the same number in `groups` are copies or share a scaffold, and stay in
        one part."""
        assert collection.classes is not None
        self.dataset, self.graphs, self.classes = collection, collection.graphs, collection.classes
        self.split, self.scoring, self.metric = split, scoring, scoring.metric
        self.class_names, self.groups = self.classes.names, groups

    def __getstate__(self) -> dict[str, object]:
        """Leaves out the copies of the graphs, which a worker makes for itself."""
        copies = ("data", "profile", "test_graphs", "_best")
        return {key: value for key, value in vars(self).items() if key not in copies}

    @cached_property
    def data(self) -> GraphData:
        codes, (train, val) = self.classes.codes, (self.split.train, self.split.val)
        parts = self.graphs.take(train), codes[train], self.graphs.take(val), codes[val]
        return GraphData(*parts, len(self.class_names), lambda model: self._validate(model)[0].val)

    @cached_property
    def profile(self) -> CollectionProfile:
        return CollectionProfile(self.data.train)

    def on(self, split: Split) -> "CollectionFold":
        return CollectionFold(self.dataset, split, self.scoring)

    def train(self, candidate: Candidate, seed: int, threads: int) -> object:
        with seeded(seed) if own_code(algorithm := graph_algorithm(candidate)) else nullcontext():
            return algorithm.fit(self.data, dict(candidate.params), seed, threads)

    def fit(self, candidate: Candidate, seed: int, threads: int) -> GraphFit:
        model = self.train(candidate, seed, threads)
        return GraphFit(candidate, seed, threads, *self._validate(model), model)

    def _validate(self, model: object) -> tuple[Scores, Outputs, int]:
        output = classify(model, self.data.val, self.data.class_count)
        val, note = Outputs.of(output.logits), getattr(model, "note", "")
        return replace(self.val_score(val), note=note), val, output.vectors.shape[-1]

    def val_score(self, val: Outputs, decision: Decision | None = None) -> Scores:
        found, count = super().val_score(val, decision), len(val.logits)
        # Laplace's rule, so that a perfect score has an error.
        smoothed = (found.val * count + 1) / (count + 2)
        binomial = math.sqrt(smoothed * (1 - smoothed) / count)
        return replace(found, val_se=binomial) if self.metric == "accuracy" else found

    def truth(self, items: Array) -> Array:
        return self.classes.codes[items, None] == np.arange(len(self.class_names))

    def ids(self, items: Array) -> Columns:
        return {"graph": self.dataset.graph_ids[items]}


class CrossValidationFold(CollectionFold):
    """An algorithm that stops early does so by some of the training graphs."""

    def train(self, candidate: Candidate, seed: int, threads: int) -> object:
        if not graph_algorithm(candidate).uses_validation:
            return super().train(candidate, seed, threads)
        return self.on(stopping_split(self.split.train, self.groups)).train(
            candidate, seed, threads
        )


class CollectionProblem(CollectionFold, ClassProblem[GraphFit]):
    items = "graphs"
    groups: Array

    def __init__(
        self,
        collection: GraphCollection,
        split: Split,
        scoring: Scoring,
        groups: Array,
        known: Array,
    ) -> None:
        super().__init__(collection, split, scoring, groups)
        self.known, self.labelled = known, np.flatnonzero(self.classes.codes >= 0)

    @cached_property
    def test_graphs(self) -> GraphSet:
        return self.graphs.take(self.split.test)

    def fit(self, candidate: Candidate, seed: int, threads: int) -> GraphFit:
        """On the training part, whatever the folds."""
        fit = self.on(self.split).fit if self.folds else super().fit
        return fit(candidate, seed, threads)

    def plan(self, candidate: Candidate, seed: int, threads: int) -> Plan[GraphFit]:
        given = candidate, seed, threads

        def tested(model: object) -> Tested:
            logits = classify(model, self.test_graphs, len(self.class_names)).logits
            return {"model": model}, Outputs.of(logits)

        if self.folds:
            calls = [partial(fold.fit, *given) for fold in self.folds]
            return calls, lambda: tested(self.refit(*given, self.known))
        fit = self.fit(*given)
        return [lambda: fit], partial(tested, fit.model)

    def refit(self, candidate: Candidate, seed: int, threads: int, known: Array) -> object:
        """On the `known` graphs, less the validation part if the algorithm stops early by it."""
        if graph_algorithm(candidate).uses_validation:
            known = np.setdiff1d(known, self.split.val)
        return self.on(replace(self.split, train=known)).train(candidate, seed, threads)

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
        winner = self.winning(candidate, seed, threads)
        return self.packaged(winner.fit.model, winner.val)

    def packaged(
        self, model: object, val: Outputs, test: Outputs | None = None
    ) -> tuple[GraphPredictor, Predictions]:
        """`val` are the out-of-fold outputs of this model's kind, which calibrate it.

        A model that has seen every label comes with the `test` outputs of one that had not.
        """
        graphs, split = self.graphs, self.split
        predictor = GraphPredictor(
            model=model,
            decision=self.decide(val, calibrate=True),
            class_names=self.classes.names,
            node_names=graphs.node_labels.names if graphs.node_labels else [],
            edge_names=graphs.edge_labels.names if graphs.edge_labels else [],
            attribute_names=list(graphs.attribute_names),
            label_words=self.dataset.label_words,
        )
        predictor.measure_labels(self.data.train)
        parts = np.where(self.classes.codes < 0, "unlabelled", "unused").astype(object)
        parts[split.train], parts[split.val], parts[split.test] = "train", "val", "test"
        if test is None:
            return predictor, predictor.predictions(self.dataset, graphs, parts)
        held_out = np.append(self.val_items, split.test), np.vstack([val.logits, test.logits])
        return predictor, predictor.predictions(self.dataset, graphs, parts, held_out)


def _evenly(count: int, picks: int) -> Array:
    return ((np.arange(picks) + 0.5) * count / picks).astype(int)
