"""Cross-validation, and the out-of-fold predictions."""

import numpy as np
import pandas as pd
import pytest

from runners.algos.base import Candidate, Embedding, NodeAlgorithm
from runners.errors import InputError
from runners.graphs.graph import Graph
from runners.graphs.hashing import copy_groups
from tests.algos.test_contract import GRAPHS, built, problem_for
from tests.collections import collection_of, marked_trees
from tests.networks import dataset_of, planted

GRAPH, CLASSES = planted(size=100)


class Memory(NodeAlgorithm):
    """Right on the nodes that it was trained on, and on no other."""

    def fit(self, data, params, seed, threads):
        logits = np.eye(3)[(CLASSES + 1) % 3]
        logits[data.train_nodes] = data.train_labels
        return Embedding(class_logits=logits)


def test_each_node_is_predicted_once_by_a_fit_that_never_saw_its_label():
    problem = problem_for("classification", dataset_of(GRAPH, CLASSES), val_folds=4)
    assert problem.evaluate(Candidate(Memory(), {}), 0).scores.val == 0
    found = problem.evaluate(built("neighbour_vote"), 0)
    table = pd.DataFrame(found.out_of_fold())
    nodes = table.node.str[1:].astype(int)
    assert sorted(nodes) == sorted([*problem.split.train, *problem.split.val])
    right = table.label == [f"c{label}" for label in CLASSES[nodes]]
    assert found.scores.val == pytest.approx(right.groupby(table.fold).mean().mean())
    single = problem_for("classification", problem.dataset).evaluate(built("neighbour_vote"), 0)
    assert found.scores.test == single.scores.test and found.scores.val_se < single.scores.val_se


def test_link_folds_hide_each_known_edge_once_and_never_train_on_a_test_edge():
    def edges(pairs):
        return set(map(tuple, pairs.tolist()))

    problem = problem_for("link_prediction", dataset_of(GRAPH), val_folds=3)
    trained = [edges(fold.graph.edge_list()[0]) for fold in problem.folds]
    known = set.union(*trained)
    assert len(known) == round(0.8 * GRAPH.edges) and not known & edges(problem.hidden.test.edges)
    assert all(sum(edge in own for own in trained) == 2 for edge in known)
    table = pd.DataFrame(problem.evaluate(built("adamic_adar"), 0).out_of_fold())
    for node, target, _, held_out, fold in table.values:
        pair = tuple(sorted([int(node[1:]), int(target[1:])]))
        assert pair not in trained[fold]
        assert held_out == (pair in edges(problem.folds[fold].hidden.val.edges))


def test_copies_of_a_graph_share_a_validation_fold():
    trees, classes = marked_trees(60)
    collection = collection_of(trees * 2, classes * 2)
    problem, copies = problem_for(GRAPHS, collection, val_folds=5), copy_groups(collection.graphs)
    for split in (fold.split for fold in problem.folds):
        assert len(split.val) and not set(copies[split.val]) & set(copies[split.train])
        assert not {*split.train, *split.val} & set(problem.split.test)


def test_the_kept_winner_is_not_given_to_another_algorithm():
    problem = problem_for("classification", dataset_of(GRAPH, CLASSES))
    best = problem.evaluate(built("neighbour_vote"), 0)
    assert problem.winner(best.fit.candidate, 0, 1) is best
    assert problem.winner(built("majority_class"), 0, 1).scores.val < 0.5 < best.scores.val


@pytest.mark.parametrize("entry", [(0, 299), (5, 5)])
def test_a_graph_refuses_a_one_way_arc_and_a_loop(entry):
    matrix = GRAPH.adjacency.tolil()
    matrix[entry] = 1
    with pytest.raises(InputError, match="symmetric, without loops"):
        Graph(matrix.tocsr())
