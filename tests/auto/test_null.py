"""On data without a signal, every member and their combination score as chance does.

The validation scores are checked too: a label that reached its own prediction would raise them.
"""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import eautogr

SEEDS = range(4)
BRIEF = {
    "gnn": {"epochs": 12, "layers": 2},
    "deepwalk": {"num_walks": 3, "dimension": 16},
    **{name: {"dimension": 16} for name in ("arope", "prone")},
    **{name: {"trees": 15} for name in ("structural_trees", "feature_trees", "link_ranker")},
    **{name: {"trees": 10} for name in ("wl_forest", "descriptors", "label_and_degree_counts")},
    **{name: {"epochs": 3, "channels": 16, "layers": 1} for name in ("egocnn", "gat")},
}


def tune(*data, **keys):
    return eautogr.tune(
        *data, **{"trials": 0, "isolate": False, "progress": False, "space": BRIEF} | keys
    )


def noise(seed, nodes=700, directed=False):
    random = np.random.default_rng([seed, 5])
    classes = random.permutation(np.arange(nodes) % 2)
    graph = nx.gnm_random_graph(nodes, 3 * nodes, seed, directed)
    graph.add_edges_from([(v, u) for u, v in graph.edges if directed and random.random() < 0.3])
    return graph, classes, random.normal(size=(nodes, 6))


def assert_chance(results, chance, rows):
    """No score is above chance by three errors. Out-of-fold ones may lie a little below it."""
    boards = pd.concat(result.leaderboard for result in results).groupby("algo")
    means = boards.mean(numeric_only=True)
    assert (boards.val.count() == len(results)).all() and len(means) >= rows
    assert "combination" in means.index
    for part in ("val", "test"):
        errors = means[f"{part}_se"].clip(lower=1e-3) / len(results) ** 0.5
        distances = (means[part] - chance(means, part)) / errors
        assert distances.max() < 3 and distances.min() > -(3 if part == "test" else 5), distances


@pytest.mark.parametrize("directed", [False, True])
def test_node_classes(directed):
    results = [tune(*noise(seed, directed=directed), seed=seed) for seed in SEEDS]
    assert_chance(results, lambda means, part: 0.5, rows=14 + directed)


@pytest.mark.parametrize("directed", [False, True])
def test_links(directed):
    graphs = (noise(seed, directed=directed) for seed in SEEDS)
    results = [tune(graph, None, x, seed=seed) for seed, (graph, _, x) in enumerate(graphs)]
    assert_chance(results, lambda means, part: means[part]["random_guess"], rows=13 + 3 * directed)


def test_graphs_with_copies():
    results = []
    for seed in SEEDS:
        trees = [nx.random_labeled_tree(14, seed=100 * seed + number) for number in range(100)]
        classes = np.random.default_rng([seed, 6]).permutation(np.arange(100) % 2)
        results.append(tune(2 * trees, np.tile(classes, 2), seed=seed))
    assert_chance(results, lambda means, part: 0.5, rows=9)


def held_out(result):
    board = result.leaderboard.set_index("algo").val.to_dict()
    chosen = result.trials.drop(columns=["test", "test_se", "seconds", "choose_seconds"])
    return (
        board,
        result.best_params,
        result.summary["auto"]["signals"],
        chosen.to_csv(),
        result.out_of_fold.to_csv(),
    )


@pytest.mark.parametrize("task", ["nodes", "graphs"])
def test_scrambled_test_labels_change_no_choice(task):
    graph, classes, features = noise(0, nodes=700 if task == "nodes" else 100)
    if task == "graphs":
        graph, features = [nx.random_labeled_tree(14, seed=seed) for seed in range(100)], None
    parts = np.resize(["train", "train", "train", "val", "test"], len(classes))
    scrambled = np.where(parts == "test", 1 - classes, classes)
    plain, changed = (tune(graph, y, features, split=parts, trials=2) for y in (classes, scrambled))
    assert held_out(plain) == held_out(changed)
    assert plain.test == pytest.approx(1 - changed.test)


def test_other_test_edges_change_no_choice():
    graph, _, features = noise(0, nodes=300)
    edges = pd.DataFrame(graph.edges, columns=["source", "target"]).sample(frac=1, random_state=0)
    edges["split"] = np.resize(["train"] * 7 + ["val", "test", "test"], len(edges))
    found = []
    for kept in (edges, edges[(edges.split != "test") | (edges.source % 2 == 0)]):
        own = nx.create_empty_copy(graph)
        own.add_edges_from(kept[["source", "target"]].to_numpy().tolist())
        found.append(held_out(tune(own, None, features, split=kept, trials=2)))
    assert found[0] == found[1]
