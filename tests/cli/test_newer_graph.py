"""`predict` on a graph that has grown since the run."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import eautogr
from benchmarks.graphs.direction import cyclic_classes
from eautogr_cli.main import main
from runners.algos.arope import Arope
from runners.algos.base import NodeData
from runners.algos.placement import Placement
from tests.cli.command import run
from tests.networks import graph_of

QUICK = {"isolate": False, "progress": False, "ablation_budget": 0, "trials": 1, "tuner": "random"}
WALKS = {"num_walks": 10, "walk_length": 20, "window": 4, "dimension": 16}
WHOLE = nx.planted_partition_graph(3, 150, 0.07, 0.005, seed=0)
LATE = [node for node in WHOLE if node % 10 == 3]
EARLY = nx.Graph(WHOLE.subgraph(set(WHOLE) - set(LATE)))
LABELS = {node: node // 150 for node in EARLY}


def right(predictions, nodes=LATE):
    return (predictions.label[nodes] == np.array(nodes) // 150).mean()


def write(graph, path, names=("source", "target")):
    pd.DataFrame(graph.edges, columns=names).to_csv(path, index=False)
    return f"dataset.edges={path}"


@pytest.fixture(scope="module")
def deepwalk():
    return eautogr.tune(EARLY, LABELS, algo="deepwalk", space=WALKS, **QUICK)


@pytest.mark.parametrize("algo", ["deepwalk", "prone", ["label_spreading", "prone"]], ids=str)
def test_late_nodes_get_their_class_and_the_others_keep_their_vectors(algo):
    space = WALKS if algo == "deepwalk" else None
    result = eautogr.tune(EARLY, LABELS, algo=algo, space=space, **QUICK)
    before, after = result.embeddings, result.embed(WHOLE)
    assert after.loc[before.index].equals(before) and right(result.predict(WHOLE)) > 0.9
    nearest = (after.loc[LATE] @ before.T).idxmax(axis=1)
    assert (nearest // 150 == nearest.index // 150).mean() > 0.9


def test_a_winner_without_vectors_comes_with_those_of_the_best_member_that_has_some():
    space = {"arope": {"dimension": 1}}
    keys = QUICK | {"algo": ["label_spreading", "arope"], "space": space, "trials": 0}
    graph = nx.disjoint_union_all([nx.complete_graph(30)] * 3)
    result = eautogr.tune(graph, {node: node // 30 for node in graph}, **keys)
    assert result.best_algo == "label_spreading"
    graph.add_edges_from([(90, 1), (90, 2)])
    assert result.embed(graph).iloc[:90].equals(result.embeddings)


def test_placing_restores_aropes_own_vectors():
    """An eigenvector's entry is exactly the sum of its neighbours', over the eigenvalue."""
    graph, params = graph_of(WHOLE), {"w1": 0.1, "w2": 0.01, "w3": 0.001, "dimension": 8}
    vectors = Arope().fit(NodeData(graph), params, 0, 1).vectors
    apart = nx.maximal_independent_set(WHOLE, seed=0)[:30]
    known = ~np.isin(range(450), apart)
    placed = vectors * known[:, None]
    Placement.fit(graph, [vectors]).fill(graph, [placed], known, stretched=True)
    assert placed == pytest.approx(vectors, abs=0.01 * float(np.abs(vectors).max()))


def test_nodes_further_out_are_placed_and_those_out_of_reach_get_the_shares(deepwalk, capsys):
    graph = nx.Graph([*WHOLE.edges, (200, 1000), (201, 1000), (1000, 1001), (2000, 2001)])
    found, vectors = deepwalk.predict(graph), deepwalk.embed(graph)
    assert found.label[[1000, 1001]].tolist() == [1, 1]
    assert found.probability[2000] == pytest.approx(1 / 3) and not vectors.loc[2000].any()
    assert "no evidence for 2 unlabelled nodes" in capsys.readouterr().out


def test_a_node_that_had_no_edge_keeps_its_vector_but_is_classified_by_its_new_edges():
    graph = nx.create_empty_copy(WHOLE)
    graph.add_edges_from(EARLY.edges)
    result = eautogr.tune(graph, LABELS, algo="deepwalk", space=WALKS, **QUICK)
    assert result.embed(WHOLE).equals(result.embeddings) and right(result.predict(WHOLE)) > 0.9


def test_the_command_reads_the_columns_of_the_run_and_says_what_changed(tmp_path, capsys):
    def write_with_decoys(graph, path):
        table = pd.DataFrame(graph.edges, columns=["a", "b"])
        table.assign(source=1, target=range(len(table))).to_csv(path, index=False)
        return f"dataset.edges={path}"

    ends = "dataset.source_column=a", "dataset.target_column=b"
    keys = "algo=low_rank", "trials=1", "ablation_budget=0", f"out={tmp_path / 'run'}"
    run("dataset=file", write_with_decoys(EARLY, tmp_path / "early.csv"), *ends, *keys)
    newer = write_with_decoys(WHOLE, tmp_path / "newer.csv")

    assert main(["predict", str(tmp_path / "run"), "dataset=file", newer]) == 0

    said, share = " ".join(capsys.readouterr().out.split()), 1 - EARLY.size() / WHOLE.size()
    assert f"45 nodes are new and 0 gone; {share:.0%} of the edges are new, and 0%" in said
    assert "new run is due" not in said
    folder = tmp_path / "run/predictions/newer"
    old, new = (set((f / "embeddings.csv").read_text().split()) for f in (tmp_path / "run", folder))
    assert old < new and len(new - old) == 45
    links = pd.read_csv(folder / "predictions.csv").query("node in @LATE")
    assert len(links) == 450 and (links.node // 150 == links.target // 150).mean() > 0.8
    assert not any(map(WHOLE.has_edge, links.node, links.target))


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (nx.compose(WHOLE, nx.star_graph([0, *range(1000, 1200)])), "a new run is due"),
        (nx.compose(WHOLE, nx.gnm_random_graph(450, 2000, 0)), "a new run is due"),
        (nx.Graph(WHOLE.edges - EARLY.edges), "give the whole graph"),
    ],
)
def test_a_large_change_is_said(deepwalk, graph, words, capsys):
    deepwalk.predict(graph)
    assert words in " ".join(capsys.readouterr().out.split())


def test_another_graph_is_refused_unless_the_model_needs_no_ids(deepwalk):
    renamed = nx.relabel_nodes(WHOLE, lambda node: f"x{node}" if node > 5 else node)
    shuffled = nx.relabel_nodes(WHOLE, dict(enumerate(np.random.default_rng(0).permutation(450))))
    with pytest.raises(eautogr.InputError, match="they share 5 ids"):
        deepwalk.predict(renamed)
    with pytest.raises(eautogr.InputError, match="the ids may name other nodes"):
        deepwalk.predict(shuffled)
    for size in (700, 2000):
        with pytest.raises(eautogr.InputError, match="the ids may name other nodes"):
            deepwalk.predict(nx.gnm_random_graph(size, 6 * size, 0))
    paths = eautogr.tune(EARLY, algo="adamic_adar", **QUICK)
    assert paths.predict(renamed).index.nunique() == 450


def test_nodes_that_are_objects_without_a_name_are_found_again_in_any_order():
    people = [type("Person", (), {})() for _ in WHOLE]
    early, labels = nx.relabel_nodes(EARLY, people.__getitem__), LABELS.items()
    result = eautogr.tune(early, {people[n]: y for n, y in labels}, algo="prone", **QUICK)
    newer = nx.Graph([(people[u], people[v]) for u, v in list(WHOLE.edges)[::-1]])
    assert result.embed(newer).loc[result.embeddings.index].equals(result.embeddings)


def test_an_own_algorithm_is_placed_if_it_is_positional():
    class Logits(eautogr.NodeAlgorithm):
        positional = True

        def fit(self, data, params, seed, threads):
            votes = data.graph.adjacency @ (data.graph.adjacency @ data.label_matrix())
            return eautogr.Embedding(class_logits=np.log(votes + 1))

    assert right(eautogr.tune(EARLY, LABELS, algo=Logits, **QUICK).predict(WHOLE)) > 0.9


def test_a_directed_model_keeps_the_directions_of_a_newer_file(tmp_path):
    graph, labels = cyclic_classes(300, 16, seed=0)
    known = {node: labels[node] for node in range(270)}
    result = eautogr.tune(graph.subgraph(known), known, algo="directed_labels", **QUICK)
    write(graph, tmp_path / "newer.csv")
    found = result.predict(tmp_path / "newer.csv").label
    assert np.mean([found[node] == labels[node] for node in range(270, 300)]) > 0.9
    with pytest.raises(eautogr.InputError, match="trained on a directed graph"):
        result.predict(tmp_path / "newer.csv", directed=False)
    with pytest.raises(eautogr.InputError, match="declares every edge undirected"):
        result.predict(graph.to_undirected())
    write(graph.reverse(), tmp_path / "swapped.csv", ("payee", "payer"))
    with pytest.raises(eautogr.InputError, match="point the other way"):
        result.predict(tmp_path / "swapped.csv")
    swapped = result.predict(tmp_path / "swapped.csv", source_column="payer").label
    assert swapped.equals(found)


def test_weights_count_exactly_where_they_did_in_training():
    heavy = WHOLE.copy()
    nx.set_edge_attributes(heavy, {(u, v): 1 + u % 7 for u, v in heavy.edges}, "weight")
    plain, weighted = (
        eautogr.tune(graph, LABELS, algo="neighbour_vote", **QUICK) for graph in (WHOLE, heavy)
    )
    assert plain.predict(heavy).equals(plain.predict(WHOLE))
    with pytest.raises(eautogr.InputError, match="trained with edge weights"):
        weighted.predict(WHOLE)
    assert not weighted.predict(WHOLE, weight_column="none").equals(weighted.predict(heavy))


def test_a_small_change_that_undoes_the_model_is_said_and_so_are_gaps_in_the_features(capsys):
    features = pd.DataFrame({"level": np.arange(450) // 150 + np.linspace(0, 0.5, 450)})
    result = eautogr.tune(WHOLE, LABELS, features, algo="features_alone", **QUICK)
    result.predict(WHOLE, features.drop(LATE))
    said = " ".join(capsys.readouterr().out.split())
    assert "no row for 45 nodes" in said and "due" not in said
    result.predict(WHOLE, features + 1)
    assert "another class. The graph has changed so much" in " ".join(
        capsys.readouterr().out.split()
    )


def test_two_sides_are_matched_apart_whichever_column_comes_first():
    random = np.random.default_rng(0)
    users = np.repeat(range(120), 8)
    ratings = pd.DataFrame(
        {"userId": users, "movieId": 30 * (users % 2) + random.integers(0, 30, 960)}
    )
    space = {"dimension": 4, "power": 0.25}
    result = eautogr.tune(ratings[ratings.userId < 110], algo="low_rank", space=space, **QUICK)
    for table in (ratings, ratings.iloc[:, ::-1]):
        before = result.embeddings
        assert result.embed(table).loc[before.index].equals(before)
        links = result.predict(table).query("side == 'userId' and node >= 110")
        assert len(links) == 100 and (links.target // 30 == links.index % 2).mean() > 0.9


def test_a_ranker_that_learnt_from_times_reads_those_of_the_newer_graph():
    edges = pd.DataFrame(WHOLE.edges, columns=["source", "target"]).sample(frac=1, random_state=0)
    edges["day"] = range(len(edges))
    keys = {"algo": {"name": "link_ranker", "members": ["adamic_adar"]}, "space": {"trees": 10}}
    result = eautogr.tune(edges[:2000], time_column="day", **QUICK | keys)
    assert result.predict(edges[:2000]).target.equals(result.predictions.target)
    assert not result.predict(edges).equals(result.predict(edges.assign(day=-edges.day)))
    with pytest.raises(eautogr.InputError, match="day"):
        result.predict(edges[["source", "target"]])
