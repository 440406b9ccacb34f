import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.defaults import Classification
from runners.algos.base import Embedding, NodeData
from runners.algos.baselines.nodes import LabelSpreading
from runners.errors import InputError
from runners.graphs.profile import SubgraphRequest
from tests.networks import Smoothing, baselines, dataset_of, evaluate, export, graph_of, planted

GRAPH, CLASSES = planted()


def prepare(classes=CLASSES, seed=0, **settings):
    return Classification(**settings).prepare(dataset_of(GRAPH, classes), seed)


def test_labelled_nodes_are_split_70_10_20():
    classes = np.where(np.arange(1200) % 6 == 0, -1, CLASSES)
    classes[1] = 3  # a class of one
    split = prepare(classes).split
    assert [len(part) for part in (split.train, split.val, split.test)] == [700, 100, 200]
    assert sorted([*split.train, *split.val, *split.test]) == np.flatnonzero(classes >= 0).tolist()
    assert not np.array_equal(split.test, prepare(classes, seed=1).split.test)


@pytest.mark.parametrize("metric", ["micro", "macro"])
def test_scores_equal_those_of_a_scikit_learn_script(metric):
    problem, algorithm = prepare(metric=f"{metric.title()}-F1"), Smoothing()
    scores = evaluate(problem, algorithm, {"steps": 3})
    vectors = algorithm.fit(problem.data, {"steps": 3}, 0, 1).vectors
    vectors = (vectors - vectors.mean(axis=0)) / (vectors - vectors.mean(axis=0)).std()

    def script(train, held_out):
        model = OneVsRestClassifier(LogisticRegression(tol=1e-8)).fit(
            vectors[train], CLASSES[train]
        )
        return f1_score(CLASSES[held_out], model.predict(vectors[held_out]), average=metric)

    split = problem.split
    assert scores.val == pytest.approx(script(split.train, split.val), abs=0.005)
    assert scores.test.value == pytest.approx(
        script([*split.train, *split.val], split.test), abs=0.005
    )


def test_training_and_subgraphs_hold_training_labels_only():
    problem = prepare()
    assert np.array_equal(problem.data.train_nodes, problem.split.train)
    marked = CLASSES.copy()
    marked[np.concatenate([problem.split.val, problem.split.test])] = 3
    for subgraph in prepare(marked).cut([SubgraphRequest(k, 0.2) for k in ("walk", "core")], 0):
        assert set(subgraph.labels.indices) <= {0, 1, 2}
        assert evaluate(subgraph, Smoothing(), {}).test is None


def test_baselines_equal_plain_counting():
    problem = prepare()
    known, test = set(problem.known), problem.split.test
    counts = np.bincount(CLASSES[problem.known])
    source = nx.from_scipy_sparse_array(GRAPH.adjacency)

    def vote(node):
        votes = [CLASSES[other] for other in source[node] if other in known]
        return max(range(3), key=lambda label: (votes.count(label), counts[label]))

    found = {name: score.value for name, score in baselines(problem).items()}
    assert found.pop("label_spreading") > found["neighbour_vote"]
    assert found == pytest.approx(
        {
            "majority_class": np.mean(CLASSES[test] == counts.argmax()),
            "neighbour_vote": np.mean([vote(node) == CLASSES[node] for node in test]),
        }
    )


def test_label_spreading_equals_its_closed_form():
    graph = graph_of(nx.karate_club_graph())
    known, nodes, labels = np.array([0, 33]), np.arange(1, 33), np.eye(2, dtype=bool)
    seeds = np.zeros((34, 2))
    seeds[known] = labels
    step = np.eye(34) - nx.normalized_laplacian_matrix(nx.karate_club_graph()).toarray()
    data = NodeData(graph, known, labels)
    spread = LabelSpreading().fit(data, {"rate": 0.5, "steps": 30}, 0, 1).embed_nodes(data)
    votes = np.linalg.solve(np.eye(34) - step / 2, seeds)[nodes]
    expected = np.log(votes / votes.sum(axis=1, keepdims=True) + 0.02)
    assert spread.class_logits[nodes] == pytest.approx(expected, abs=1e-4)


def test_unlabelled_nodes_get_their_label_and_a_probability(tmp_path):
    hidden = np.arange(0, 1200, 4)
    classes = CLASSES.copy()
    classes[hidden] = -1
    export(prepare(classes), Smoothing(), {"steps": 12}, tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert predictions.node.tolist() == [f"n{node}" for node in hidden]
    right = predictions.label == [f"c{label}" for label in CLASSES[hidden]]
    assert right.mean() > 0.85
    assert predictions.probability.mean() == pytest.approx(right.mean(), abs=0.1)


def test_several_labels_are_predicted_without_knowing_how_many(tmp_path):
    truth = np.random.default_rng(0).random((1200, 4)) < 0.4
    truth[:, 0] |= ~truth.any(axis=1)

    class Oracle(Smoothing):
        def fit(self, data, params, seed, threads):
            return Embedding(truth.astype(float))

    given = truth & (np.arange(1200) >= 50)[:, None]
    export(prepare(given), Oracle(), {}, tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    expected = {(f"n{node}", f"c{label}") for node, label in np.argwhere(truth[:50])}
    assert set(zip(predictions.node, predictions.label, strict=True)) == expected


def test_labels_of_one_side_are_not_predicted_for_the_other(tmp_path):
    graph = graph_of(nx.bipartite.random_graph(60, 40, 0.2, seed=0), sides=np.arange(100) >= 60)
    classes = np.where(np.arange(100) < 50, np.arange(100) % 2, -1)
    problem = Classification().prepare(dataset_of(graph, classes), 0)
    export(problem, Smoothing(), {}, tmp_path)
    predicted = pd.read_csv(tmp_path / "predictions.csv").node
    assert predicted.tolist() == [f"n{node}" for node in range(50, 60)]


def test_a_fit_that_changes_its_inputs_does_not_change_the_next_trial():
    class Vandal(Smoothing):
        def fit(self, data, params, seed, threads):
            data.graph.adjacency.data *= 3
            data.graph.adjacency.setdiag(50)
            data.train_nodes[:] = 0
            return super().fit(data, params, seed, threads)

    problem = prepare()
    before = evaluate(problem, Smoothing(), {})
    evaluate(problem, Vandal(), {})
    assert evaluate(problem, Smoothing(), {}) == before


def test_a_split_file_is_followed_and_its_validation_nodes_train_nothing(tmp_path):
    parts = ["train", "val", "test", None] * 300
    rows = [f"n{node},{part}" for node, part in enumerate(parts) if part]
    (tmp_path / "split.csv").write_text("\n".join(["node,split", *rows]))
    problem = prepare(split_file=str(tmp_path / "split.csv"))
    assert problem.known.tolist() == list(range(0, 1200, 4))
    assert problem.split.test.tolist() == list(range(2, 1200, 4))
    assert "300 that it does not list are not used" in problem.facts[0]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (None, "needs labels"),
        (np.zeros(40, int), "one class, 'c0'"),
        (np.array([0, 1] * 5 + [-1] * 30), "too small to split: it has 10 labelled nodes"),
    ],
)
def test_unusable_labels_are_refused(classes, message):
    with pytest.raises(InputError, match=message):
        Classification().prepare(dataset_of(graph_of(nx.path_graph(40)), classes), 0)
