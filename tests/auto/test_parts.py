"""The members' arithmetic, the combiner and the allocator, against independent answers."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from runners.algos.base import Algorithm, NodeData, as_embedding
from runners.algos.baselines.links import CommonNeighbours, Jaccard, PathsOfLengthThree
from runners.algos.graph_base import GraphData
from runners.algos.graph_descriptors import common_counts, descriptor_table
from runners.algos.graph_kernel import SLOPE, GraphKernel
from runners.algos.linear import PropagatedFeatures
from runners.algos.model import load_model
from runners.algos.spectral import LowRank
from runners.algos.svd import truncated_svd
from runners.algos.weisfeiler_lehman import key_counts, occurrences
from runners.auto.allocator import next_member
from runners.auto.combiner import Combiner
from runners.auto.members import Member
from runners.graphs.named import load
from runners.graphs.structure import node_roles
from runners.trial import Trial
from runners.tuners.space import Space
from tests.collections import collection_of
from tests.networks import graph_of

SOURCE = nx.powerlaw_cluster_graph(120, 3, 0.5, seed=0)


def test_roles_equal_networkxs():
    ranks = {node: 120 * rank for node, rank in nx.pagerank(SOURCE).items()}
    measures = dict(SOURCE.degree), nx.clustering(SOURCE), ranks, nx.core_number(SOURCE)
    expected = [
        [each[node] for each in (*measures, nx.average_neighbor_degree(SOURCE))] for node in SOURCE
    ]
    np.testing.assert_allclose(
        node_roles(graph_of(SOURCE))[:, [0, 1, 2, 3, 5]], expected, rtol=2e-3
    )


@pytest.mark.parametrize(
    ("algorithm", "peer"),
    [(Jaccard(), nx.jaccard_coefficient), (CommonNeighbours(), nx.resource_allocation_index)],
)
def test_neighbourhood_scores_equal_networkxs(algorithm, peer):
    data = NodeData(graph_of(SOURCE))
    scores = as_embedding(algorithm.fit(data, {"power": 1}, 0, 1), data).link_scores.rows(
        np.arange(120)
    )
    sources, targets, expected = zip(*peer(SOURCE), strict=True)
    np.testing.assert_allclose(scores[sources, targets], expected, rtol=1e-5)


def test_paths_of_length_three_equal_the_product_of_the_matrices():
    adjacency = nx.to_numpy_array(SOURCE)
    inner, ends = (np.diag(adjacency.sum(axis=1) ** -power) for power in (0.7, 0.3))
    expected = ends @ adjacency @ inner @ adjacency @ inner @ adjacency @ ends
    data, nodes = NodeData(graph_of(SOURCE)), np.array([90, 3, 41])
    model = PathsOfLengthThree().fit(data, {"power": 0.7, "end_power": 0.3}, 0, 1)
    np.testing.assert_allclose(
        model.embed_nodes(data).link_scores.rows(nodes), expected[nodes], 1e-4
    )


def test_low_rank_restores_the_adjacency_at_full_rank():
    graph = graph_of(SOURCE)
    found = LowRank().fit(NodeData(graph), {"dimension": 130, "power": 0.3}, 0, 1)
    np.testing.assert_allclose(
        found.vectors @ found.context.T, graph.adjacency.toarray(), atol=1e-3
    )


def test_the_truncated_svd_has_numpys_leading_values():
    matrix = csr_array(nx.to_numpy_array(SOURCE, dtype="f")[:, :90])
    left, values, right = truncated_svd(matrix, 12, seed=0)
    np.testing.assert_allclose(values, np.linalg.svd(matrix.toarray())[1][:12], rtol=1e-3)
    np.testing.assert_allclose(left.T @ (matrix @ right), np.diag(values), atol=1e-4)


def test_propagated_features_equal_scikit_learn_on_the_formed_hops():
    random, rows = np.random.default_rng(0), np.arange(80)
    features, classes = random.normal(size=(120, 5)).astype("f"), random.random(120) < 0.4
    adjacency = nx.to_numpy_array(SOURCE)
    mean = adjacency / adjacency.sum(axis=1, keepdims=True)
    hops = np.hstack([features, 2 * mean @ features, 4 * mean @ mean @ features])
    hops *= 3 / np.sqrt(np.square(features).sum(axis=1).mean())
    expected = LogisticRegression(tol=1e-8).fit(hops[rows], classes[rows]).predict_proba(hops)
    labels = np.column_stack([~classes, classes])[rows]
    data = NodeData(graph_of(SOURCE, features=csr_array(features)), rows, labels)
    model = PropagatedFeatures().fit(data, {"hops": 2, "norm": 3, "gain": 2}, 0, 1)
    np.testing.assert_allclose(expit(model.embed_nodes(data).class_logits), expected, atol=0.03)


TREES = [nx.random_labeled_tree(9 + seed % 5, seed=seed) for seed in range(50)]
FOREST = collection_of(TREES, ["a"] * 50).graphs


def subtrees(tree):
    colours, bag = dict(tree.degree), Counter()
    for number in range(3):
        bag.update((number, colour) for colour in colours.values())
        colours = {n: (colours[n], *sorted(colours[m] for m in tree[n])) for n in tree}
    return bag


def test_subtree_rows_give_the_optimal_assignment_kernel():
    bags, (owners, keys) = [*map(subtrees, TREES)], occurrences(FOREST, 2)
    rows = key_counts(50, owners, keys, np.unique(keys))
    assert (rows @ rows.T).toarray().tolist() == [[(a & b).total() for a in bags] for b in bags]


def test_the_graph_kernel_equals_scikit_learns_ridge_on_the_formed_kernel():
    bags, train, classes = [*map(subtrees, TREES)], FOREST.take(np.arange(40)), np.arange(40) % 3
    shared = np.array([[(a & b).total() / (a | b).total() for b in bags[:40]] for a in bags])
    table = np.arcsinh(descriptor_table(FOREST, common_counts(train)), dtype=float)
    table = table[:, table[:40].std(axis=0) > 1e-5]
    points = StandardScaler().fit(table[:40]).transform(table).clip(-4, 4)
    squares = cdist(points, points[:40], "sqeuclidean")
    kernel = 0.3 * shared + 0.7 * np.exp(-2 * squares / squares[:40].mean())
    shares = np.bincount(classes) / 40
    peer = KernelRidge(alpha=0.5, kernel="precomputed").fit(
        kernel[:40], np.eye(3)[classes] - shares
    )
    params = {"rounds": 2, "subtrees": 0.3, "gamma": 2, "ridge": 0.5}
    model = GraphKernel().fit(GraphData(train, classes, train, classes, 3, None), params, 0, 1)
    found = load_model(model.save()).classify(FOREST) / SLOPE
    np.testing.assert_allclose(found, peer.predict(kernel) + shares, atol=1e-5)


def test_a_part_of_a_part_is_described_as_if_it_stood_alone():
    part, columns = FOREST.take(np.arange(49, 9, -1)).take(np.array([7, 0, 30])), np.arange(5)
    alone = collection_of([TREES[42], TREES[49], TREES[19]], ["a"] * 3).graphs
    np.testing.assert_allclose(descriptor_table(part, columns), descriptor_table(alone, columns))


def test_the_combiner_finds_bayes_rule_for_independent_evidence_and_ignores_noise():
    random = np.random.default_rng(0)
    truth = np.eye(3, dtype=bool)[random.integers(3, size=6000)]
    evidence = [truth + random.normal(size=truth.shape) for _ in range(2)]  # its own log likelihood
    views = softmax([*evidence, random.normal(size=truth.shape)], axis=2)
    combiner = Combiner.fit(views, truth, False, None, 0)
    assert combiner.product_weights == pytest.approx([1, 1, 0], abs=0.08)
    assert combiner.mean_weights == pytest.approx([0.5, 0.5, 0], abs=0.05)


def test_the_combiners_trees_learn_whom_to_trust_where():
    random = np.random.default_rng(0)
    classes, hubs = random.integers(2, size=4000), random.random(4000) < 0.5
    guesses = np.where([hubs, ~hubs], classes, random.integers(2, size=(2, 4000)))
    views, truth, context = (
        0.25 + 0.5 * np.eye(2)[guesses],
        np.eye(2, dtype=bool)[classes],
        hubs[:, None],
    )
    combiner = Combiner.fit(views[:, :3000], truth[:3000], False, context[:3000], 0)
    assert (combiner.logits(views[:, 3000:], context[3000:]).argmax(axis=1) == classes[3000:]).all()


def allocated(scores, seconds, count=12):
    members = [
        Member(name, Algorithm(), Space.parse({"x": {"low": 0.0, "high": 1.0}})) for name in scores
    ]
    trials = [
        Trial(0, "full", "ok", {}, val, val_se=0.005, algo=name) for name, val in scores.items()
    ]
    for _ in range(count):
        name = next_member(members, trials, seconds)[0].name
        trials.append(Trial(0, "full", "ok", {}, scores[name], val_se=0.005, algo=name))
    return Counter(trial.algo for trial in trials[len(members) :])


def test_trials_go_to_the_members_near_the_leader_and_a_slow_one_waits():
    scores = {"leader": 0.9, "close": 0.895, "middling": 0.85, "poor": 0.6, "hopeless": 0.3}
    even = allocated(scores, dict.fromkeys(scores, 0.1))
    assert (
        even["leader"] >= even["close"] > even["middling"] and not even["poor"] + even["hopeless"]
    )
    slow = dict.fromkeys(scores, 0.1) | {"leader": 100}
    assert allocated(scores, slow)["leader"] == 0 < allocated(scores, slow, 60)["leader"]


def test_where_every_member_is_slow_the_cheapest_does_not_take_all_trials():
    found = allocated({"leader": 0.9, "poor": 0.6}, {"leader": 8, "poor": 6})
    assert found == {"leader": 12}


@pytest.mark.parametrize(
    ("name", "edges", "features", "first_split"),
    [
        ("amazon_photo", 119_081, (7650, 745), [4590, 1530, 1530]),
        ("chameleon_filtered", 8854, (890, 2325), [409, 287, 194]),
        ("actor", 26_659, (7600, 932), [3648, 2432, 1520]),
        ("minesweeper", 39_402, (10_000, 7), [5000, 2500, 2500]),
    ],
)
def test_named_sets_have_their_published_counts(name, edges, features, first_split, real_data):
    data = load(name, real_data)
    assert (data.graph.edges, data.graph.features.shape) == (edges, features)
    assert np.bincount(data.published_splits[0]).tolist() == first_split
