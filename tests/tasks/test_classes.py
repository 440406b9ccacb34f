"""Calibration, thresholds and the metrics of classes, on nodes whose true odds are known."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from benchmarks.defaults import Classification
from runners.algos.base import Embedding
from runners.errors import InputError
from tests.networks import Smoothing, dataset_of, evaluate, export, graph_of

NODES = 6000
RING = graph_of(nx.cycle_graph(NODES))
KNOWN = np.arange(NODES) >= 1000


class Given(Smoothing):
    def __init__(self, logits):
        self.logits = logits

    def fit(self, data, params, seed, threads):
        return Embedding(self.logits, class_logits=self.logits)


def drawn(*offsets):
    """Logits, and classes drawn with their probabilities."""
    random = np.random.default_rng(0)
    logits = random.normal(size=(NODES, len(offsets))) + offsets
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def prepare(classes, **keys):
    return Classification(**keys).prepare(dataset_of(RING, classes), 0)


def exported(problem, logits, folder):
    export(problem, Given(logits), {}, folder)
    table = pd.read_csv(folder / "predictions.csv")
    return table.node.str[1:].astype(int), table.label.str[1:].astype(int), table.probability


@pytest.mark.parametrize("stretch", [0.05, 1, 6])
@pytest.mark.parametrize("offsets", [(0, 0, 0.5), (3.5, 0)], ids=["balanced", "rare"])
def test_probabilities_are_the_true_ones_however_sure_the_model_is(tmp_path, offsets, stretch):
    logits, classes = drawn(*offsets)
    problem = prepare(np.where(KNOWN, classes, -1))
    nodes, labels, stated = exported(problem, stretch * logits, tmp_path)
    assert np.abs(stated - softmax(logits, axis=1)[nodes, labels]).mean() < 0.04


def test_a_dominant_class_sets_the_metric_and_a_threshold_near_the_best():
    logits, classes = drawn(3.5, 0)
    problem = prepare(classes)
    test, margins = problem.split.test, logits[:, 1] - logits[:, 0]
    by_bar = [
        f1_score(classes[test], margins[test] > bar, average="macro")
        for bar in np.arange(-3, 0.1, 0.25)
    ]
    found = evaluate(problem, Given(logits), {}).test.value
    assert problem.metric == "macro_f1" and found > max(by_bar) - 0.03 > by_bar[-1]
    assert classes[test].sum() == round(0.2 * classes.sum())
    assert prepare(drawn(1, 0)[1]).metric == "micro_f1"


@pytest.mark.parametrize(
    ("metric", "reference"),
    [("auc", roc_auc_score), ("average_precision", average_precision_score)],
)
@pytest.mark.parametrize("rare", [0, 1])
def test_two_class_metrics_equal_scikit_learn_for_the_rarer_class(metric, reference, rare):
    logits, classes = drawn(*np.roll([0, 2], rare))
    problem = prepare(classes, metric=metric)
    test = problem.split.test
    expected = reference(classes[test] == rare, (logits[:, rare] - logits[:, 1 - rare])[test])
    assert evaluate(problem, Given(logits), {}).test.value == pytest.approx(expected)
    assert f"the positive class is 'c{rare}'" in problem.facts


def test_a_multi_label_score_is_that_of_the_exported_labels(tmp_path):
    """The unlabelled nodes repeat the test nodes' logits, so they show what those would get."""
    random = np.random.default_rng(0)
    logits = 1.5 * random.normal(size=(NODES, 5)) - 1
    truth = random.random(logits.shape) < expit(logits)
    truth[np.arange(NODES), logits.argmax(axis=1)] |= ~truth.any(axis=1)
    problem = prepare(truth & KNOWN[:, None])
    test = problem.split.test
    logits[:1000] = logits[test]
    nodes, labels, _ = exported(problem, logits, tmp_path)
    predicted = np.zeros((1000, 5), bool)
    predicted[nodes, labels] = True
    score = evaluate(problem, Given(logits), {}).test.value
    assert score == pytest.approx(f1_score(truth[test], predicted, average="micro"), abs=0.003)

    told = prepare(truth & KNOWN[:, None], known_label_count=True)
    ranks = np.argsort(np.argsort(-logits[test], axis=1), axis=1)
    expected = f1_score(truth[test], ranks < truth[test].sum(axis=1)[:, None], average="micro")
    assert evaluate(told, Given(logits), {}).test.value == pytest.approx(expected)
    assert expected > score + 0.03


def test_an_accuracy_has_the_binomial_error():
    logits, classes = drawn(0, 0)
    found = evaluate(prepare(classes), Given(logits), {}).test
    assert found.items == 1200
    assert found.se == pytest.approx(np.sqrt(found.value * (1 - found.value) / 1199))


@pytest.mark.parametrize(
    ("classes", "keys", "message"),
    [
        (drawn(0, 0, 0)[1], {"metric": "auc"}, "is for two classes, but the data has 3"),
        (1 * (np.arange(NODES) < 2), {}, "validation part has one class, 'c0'"),
        (np.arange(NODES) // 2 + (np.arange(NODES) == NODES - 1), {}, "3,001 distinct labels"),
        (drawn(0, 0)[1], {"known_label_count": "yes"}, "true or false"),
    ],
)
def test_what_cannot_be_scored_is_refused(classes, keys, message):
    with pytest.raises(InputError, match=message):
        prepare(classes, **keys)


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_class_that_training_lacks_does_not_take_over_after_the_refit(tmp_path, multi_label):
    logits, classes = drawn(2.5, 0)
    truth = (classes[:, None] == np.arange(3)) & KNOWN[:, None]
    truth[1000::7, 0] |= multi_label
    parts = np.resize(["train", "train", "val", "test"], NODES)
    truth[1003:1027:4] = [False, False, True]
    pd.DataFrame({"node": [f"n{i}" for i in range(NODES)], "split": parts}).to_csv(
        tmp_path / "s.csv", index=False
    )

    class Vectors(Smoothing):
        def fit(self, data, params, seed, threads):
            return Embedding(logits)

    problem = prepare(truth, split_file=str(tmp_path / "s.csv"))
    export(problem, Vectors(), {}, tmp_path)
    assert set(pd.read_csv(tmp_path / "predictions.csv").label) == {"c0", "c1"}
