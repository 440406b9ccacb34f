import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

from runners.algos.logistic import LogisticHead, fit_features
from runners.tasks import metrics
from runners.tasks.classes import top_labels


@pytest.mark.parametrize("seed", range(5))
def test_ranking_scores_equal_scikit_learn_with_ties(seed):
    rng = np.random.default_rng(seed)
    positives, negatives = rng.integers(2, 9, 70), rng.integers(0, 7, 50)
    truth, scores = [1] * 70 + [0] * 50, np.concatenate([positives, negatives])
    assert metrics.auc(positives, negatives) == pytest.approx(
        reference.roc_auc_score(truth, scores)
    )
    assert metrics.average_precision(positives, negatives) == pytest.approx(
        reference.average_precision_score(truth, scores)
    )


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_f1_equals_scikit_learn(average):
    rng, score = np.random.default_rng(0), metrics.LABEL_METRICS[f"{average}_f1"]
    truth, predicted = rng.random((2, 80, 6)) < 0.3
    assert score(truth, predicted) == pytest.approx(
        reference.f1_score(truth, predicted, average=average)
    )
    truth, predicted = rng.integers(0, 4, (2, 80))  # a fifth class is in neither
    one_hot = np.eye(5, dtype=bool)
    assert score(one_hot[truth], one_hot[predicted]) == pytest.approx(
        reference.f1_score(truth, predicted, average=average)
    )


@pytest.mark.parametrize("count", [500, 40_000])
@pytest.mark.parametrize("test", [False, True])
def test_standard_error_of_an_accuracy_is_the_binomial_one(count, test):
    one_hot = np.eye(2, dtype=bool)
    errors = [
        metrics.jackknife(
            metrics.micro_f1,
            one_hot[np.zeros(count, int)],
            one_hot[np.random.default_rng(seed).binomial(1, 0.2, count)],
            test,
        ).se
        for seed in range(3 if test else 20)
    ]
    assert np.mean(errors) == pytest.approx(np.sqrt(0.2 * 0.8 / count), rel=0.1)


def test_a_node_is_given_as_many_labels_as_it_has():
    logits = np.array([[0.1, 3, 2], [5, 1, 4]])
    assert top_labels(logits, np.array([1, 2])).tolist() == [[0, 1, 0], [1, 0, 1]]


def scikit_learn_logits(inputs, rows, labels):
    models = [LogisticRegression(tol=1e-9, max_iter=2000).fit(inputs[rows], y) for y in labels.T]
    return np.column_stack([model.decision_function(inputs) for model in models])


def test_logistic_regression_equals_scikit_learn_on_unevenly_scaled_columns():
    rng, rows = np.random.default_rng(0), np.arange(300)
    vectors = rng.normal(size=(400, 8)) * np.logspace(-2, 1, 8) + 5
    labels = ((vectors - 5) @ rng.normal(size=(8, 3)) + 4 * rng.normal(size=(400, 3)) > 1)[rows]
    centred = vectors - vectors.mean(axis=0)
    expected = scikit_learn_logits(centred / centred.std(), rows, labels)
    assert LogisticHead.fit(vectors, rows, labels).logits(vectors) == pytest.approx(
        expected, abs=0.03
    )


def test_logistic_regression_equals_scikit_learn_on_sparse_features():
    rng, rows = np.random.default_rng(0), np.arange(300)
    features = (rng.random((400, 30)) < 0.2).astype(np.float32)
    labels = (features[:, :2] + rng.normal(size=(400, 2)) > 0.5)[rows]
    scaled = features * 4 / np.sqrt((features**2).sum(axis=1).mean())
    scale, weights, intercepts = fit_features(csr_array(features), rows, labels, 4.0)
    logits = scale * features @ weights + intercepts
    assert logits == pytest.approx(scikit_learn_logits(scaled, rows, labels), abs=0.03)


def test_a_class_without_training_nodes_is_never_predicted():
    labels = np.array([[True, False, False], [False, True, False]] * 10)
    logits = LogisticHead.fit(np.zeros((20, 4)), np.arange(20), labels).logits(np.zeros((20, 4)))
    assert 2 not in logits.argmax(axis=1)
