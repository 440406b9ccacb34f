"""Every form of one graph is one study, and the results come back under the user's own ids."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch.utils.data import Subset
from torch_geometric.data import Batch, Data, HeteroData

import eautogr
from tests.api.calls import CLASSES, FEATURES, GRAPH, LABELS, PARTS, pyg_data, tune
from tests.collections import marked_trees

EDGES = nx.to_pandas_edgelist(GRAPH)
MATRIX = nx.to_scipy_sparse_array(GRAPH)
GAPPED = np.where(np.arange(150) % 5, CLASSES, np.nan)
SERIES = pd.Series(LABELS).sample(frac=1, random_state=0)


def with_attributes(**values):
    graph = GRAPH.copy()
    for name, own in values.items():
        nx.set_node_attributes(graph, own if isinstance(own, dict) else dict(enumerate(own)), name)
    return graph


@pytest.fixture(scope="module")
def from_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    EDGES.to_csv(folder / "edges.csv", index=False)
    SERIES.rename_axis("node").rename("label").to_csv(folder / "labels.csv")
    return tune(folder / "edges.csv", str(folder / "labels.csv"))


FORMS = {
    "networkx, dict": (GRAPH, LABELS),
    "attribute": (with_attributes(club=LABELS), "club"),
    "attribute view": (GRAPH, with_attributes(club=LABELS).nodes(data="club")),
    "DiGraph, Series": (GRAPH.to_directed(), SERIES),
    "sparse, array": (MATRIX, GAPPED),
    "upper triangle, list": (sparse.triu(MATRIX), [LABELS.get(node) for node in GRAPH]),
    "dense, -1": (MATRIX.toarray(), np.nan_to_num(GAPPED, nan=-1).astype(int)),
    "nested lists": (MATRIX.toarray().tolist(), GAPPED),
    "one-hot": (sparse.csr_matrix(MATRIX), GAPPED[:, None] == np.arange(3)),
    "frame, frame": (EDGES, SERIES.rename_axis("node").rename("label").reset_index()),
    "unnamed ids": (EDGES.set_axis([0, 1], axis=1), SERIES.rename_axis("user").reset_index()),
    "pairs, nullable": (list(GRAPH.edges), pd.Series(GAPPED).astype("Int64")),
    "edge array, category": (np.array(GRAPH.edges), SERIES.astype("category")),
    "adjacency frame, column": (nx.to_pandas_adjacency(GRAPH), torch.tensor(GAPPED)[:, None]),
    "Data": (
        pyg_data(False, y=np.nan_to_num(GAPPED, nan=-1).astype(int)).update({"x": None}),
        None,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_files_result(from_files, form):
    graph, labels = FORMS[form]
    result = tune(graph, labels, False if isinstance(graph, Data) else None)
    assert result.summary["study"] == from_files.summary["study"]
    pd.testing.assert_frame_equal(result.predictions, from_files.predictions)
    assert result.predictions.index.tolist() == list(range(0, 150, 5))
    assert (result.predictions.label == CLASSES[::5]).mean() > 0.6


class Thing:
    pass


NODES = {
    "tuples": [(node % 7, f"x{node}") for node in range(150)],
    "numpy tuples": [(np.int64(node), np.str_("a")) for node in range(150)],
    "digits as text": [str(149 - node) for node in range(150)],
    "falling": list(range(150, 0, -1)),
    "look-alikes": [
        1,
        "1",
        " 1",
        "",
        "=1+1",
        "'=1+1",
        "NA",
        "a\nb",
        0.5,
        -3,
        "007",
        *range(7, 146),
    ],
    "objects": [Thing() for _ in range(150)],
}


@pytest.mark.parametrize("kind", NODES)
def test_nodes_and_labels_keep_their_identity_and_order(kind, tmp_path):
    nodes, classes = NODES[kind], ["7", True, "=x"]
    graph = nx.relabel_nodes(GRAPH, dict(enumerate(nodes)))
    labels = {nodes[node]: classes[own] for node, own in LABELS.items()}
    result = tune(graph, labels, algo="label_spreading")
    assert result.predictions.index.tolist() == nodes[::5]
    assert result.predictions.label.tolist() == [classes[own] for own in CLASSES[::5]]
    links = tune(graph, out=tmp_path)
    assert links.embeddings.index.tolist() == nodes and set(links.predictions.target) <= set(nodes)
    assert not any(graph.has_edge(*pair) for pair in links.predictions.target.items())
    if kind != "objects":
        pd.testing.assert_frame_equal(eautogr.load(tmp_path).predictions, links.predictions)


@pytest.mark.parametrize("kind", ["tuples", "digits as text"])
def test_a_frame_of_edges_keeps_its_ids_too(kind):
    graph = nx.relabel_nodes(GRAPH, dict(enumerate(NODES[kind])))
    assert set(tune(nx.to_pandas_edgelist(graph)).embeddings.index) == set(graph)


def test_features_in_every_form_are_the_same_matrix():
    forms = [
        (GRAPH, FEATURES),
        (MATRIX, sparse.csr_array(FEATURES)),
        (GRAPH, dict(reversed(list(enumerate(torch.tensor(FEATURES)))))),
        (with_attributes(x=FEATURES), "x"),
        (pyg_data(False), None),
    ]
    results = [tune(graph, LABELS, features, algo="features_alone") for graph, features in forms]
    assert len({result.summary["study"] for result in results}) == 1 and results[0].test > 0.5


def test_a_frame_of_features_is_encoded_as_a_file_is_and_its_leak_is_set_aside(tmp_path):
    frame = pd.DataFrame({"age": FEATURES[:, 0].astype(float), "town": ["a", "b", None] * 50})
    frame = frame.assign(code=10 * CLASSES, y=GAPPED).rename_axis("node")
    frame.to_csv(tmp_path / "f.csv")
    graph = with_attributes(**{name: frame[name].tolist() for name in frame})
    results = [
        tune(GRAPH, "y", frame, algo="features_alone"),
        tune(GRAPH, LABELS, tmp_path / "f.csv", algo="features_alone", ignore_columns=["y"]),
        tune(graph, "y", ["age", "town", "code"], algo="features_alone"),
    ]
    assert len({result.summary["study"] for result in results}) == 1
    assert any("set aside 1 column ('code')" in line for line in results[0].summary["data"])
    assert results[2].predict(graph).equals(results[0].predict(GRAPH, frame))


def test_masks_are_the_split(tmp_path):
    pd.DataFrame({"node": range(150), "split": PARTS}).to_csv(tmp_path / "s.csv", index=False)
    result = tune(pyg_data())
    assert result.summary["split"][0].startswith("60 training, 30 validation, 60 test")
    assert result.out_of_fold.index.tolist() == np.flatnonzero(PARTS == "val").tolist()
    for split in (
        tmp_path / "s.csv",
        PARTS,
        dict(enumerate(PARTS)),
        {part: torch.tensor(np.flatnonzero(part == PARTS)) for part in set(PARTS.tolist())},
        pd.read_csv(tmp_path / "s.csv"),
    ):
        assert (
            tune(GRAPH, CLASSES, FEATURES, split=split).summary["study"] == result.summary["study"]
        )
    several = pyg_data(
        **{f"{p}_mask": np.c_[p == PARTS, p != PARTS] for p in ("train", "val", "test")}
    )
    assert tune(several).test == result.test
    assert "at random" in tune(pyg_data(), split=False).summary["split"][0]
    assert "edges, at random" in tune(pyg_data(), task="link_prediction").summary["split"][0]


def test_links_are_split_as_given_or_by_time_and_weights_are_read():
    graph = nx.relabel_nodes(GRAPH, dict(enumerate(NODES["tuples"])))
    order = np.random.default_rng(0).permutation(graph.size())
    for (*_, data), place in zip(graph.edges(data=True), order.tolist(), strict=True):
        data |= {"year": place, "weight": 1 + place % 2}
    split = {(u, v): "test" if year < 100 else "train" for u, v, year in graph.edges(data="year")}
    given = tune(graph, split=split).summary
    assert "100 test edges, as given" in given["split"][0] and "weighted" in given["data"][0]
    timed = tune(graph, time_column="year", weight_column="none").summary
    assert "oldest to newest" in timed["split"][0] and "weighted" not in timed["data"][0]


def test_two_sides_are_found_and_links_cross_them():
    graph = nx.bipartite.random_graph(60, 40, 0.25, seed=0)
    links = tune(graph).predictions
    assert ((links.index < 60) != (links.target < 60)).all()
    frame = pd.DataFrame([(u, v - 60) for u, v in graph.edges], columns=["user", "item"])
    vectors = tune(frame).embeddings
    assert vectors.loc["user"].shape == (60, 64) and vectors.loc["item"].shape == (40, 64)


def test_several_labels_to_a_node():
    labels = {node: [own, "even"] if node % 2 == 0 else [own] for node, own in LABELS.items()}
    result = tune(GRAPH, labels, algo="neighbour_vote")
    assert "several to a node" in result.summary["data"][2]
    assert {0, 1, 2} <= set(result.predictions.label) <= {0, 1, 2, "even"}


TREES, MARKS = marked_trees(60)


def as_data(tree, mark):
    names = [label for _, label in tree.nodes(data="label")]
    x = torch.tensor([[name == known for known in "CNO"] for name in names]).float()
    ends = torch.tensor(list(tree.to_directed().edges)).T
    return Data(x=x, edge_index=ends, y=torch.tensor([int(mark == "marked")]))


def test_a_collection_from_networkx_or_pyg():
    forest = {"algo": "label_and_degree_counts", "trees": 20}
    named = {(number, "g"): tree for number, tree in enumerate(TREES)}
    result = tune(named, dict(zip(named, MARKS, strict=True)), **forest)
    assert result.predictions.index.tolist() == list(named) and result.test == 1
    trees, marks = marked_trees(9, seed=500)
    assert result.predict(trees).label.tolist() == marks
    result = tune(list(map(as_data, TREES, MARKS)), **forest)
    assert "3 node labels" in result.summary["data"][2]
    assert result.predict(list(map(as_data, trees, marks))).label.tolist() == [
        int(mark == "marked") for mark in marks
    ]


def test_new_pyg_graphs_are_divided_into_columns_as_in_training():
    graphs = list(map(as_data, TREES, MARKS))
    for number, graph in enumerate(
        graphs
    ):  # a flag that most graphs lack follows the one-hot columns
        graph.x = torch.cat([graph.x, torch.full((len(graph.x), 1), float(number % 7 == 0))], dim=1)
        graph.y = graph.y if number % 10 else torch.tensor([-1])
    result = tune(Batch.from_data_list(graphs), algo="counts_and_attributes", trees=20)
    assert "2 classes" in result.summary["data"][1] and "6 unlabelled" in result.summary["data"][1]
    for number, given in enumerate(
        [graphs[0], [graphs[1]], Subset(graphs, [2]), pd.Series([0]).map(lambda _: graphs[3])]
    ):
        assert result.predict(given).probability.item() == result.predictions.probability[number]
    with pytest.raises(eautogr.InputError, match="trained on 4 columns for each node"):
        result.predict(as_data(TREES[0], "marked"))


def test_a_loaded_result_reads_new_graphs_as_it_read_the_first(tmp_path):
    graph = GRAPH.copy()
    nx.set_edge_attributes(graph, {(u, v): 1 + (u + v) % 9 for u, v in graph.edges}, "w")
    keys = {"algo": "gcn", "epochs": 5, "dataset": {"weight_column": "w"}}
    result = tune(graph, LABELS, FEATURES, out=tmp_path, **keys)
    with torch.no_grad():
        torch.set_default_dtype(torch.float64)
        try:
            again = eautogr.load(tmp_path).embed(graph, FEATURES)
            assert tune(graph, LABELS, FEATURES, **keys).test == result.test
        finally:
            torch.set_default_dtype(torch.float32)
    np.testing.assert_allclose(again, result.embeddings, atol=1e-5)
    with pytest.raises(eautogr.InputError, match=r"^labels is not taken here"):
        result.predict(graph, FEATURES, labels=CLASSES)


RANKED = pd.DataFrame({"rank": np.arange(150)[::-1], "a": FEATURES[:, 0]})
REFUSALS = [
    ((GRAPH, LABELS, RANKED), {}, "index or its column 'rank'. Set id_column='rank'"),
    ((EDGES + 1, pd.Series(CLASSES)), {}, "index of labels counts from 0"),
    ((GRAPH, pd.DataFrame(index=range(150))), {}, "labels has no columns"),
    ((), {}, "graph is missing"),
    ((42,), {}, "graph is a int"),
    (("coraa",), {}, "Did you mean 'cora'"),
    (("nowhere/dataset.edges.csv",), {}, "nowhere/dataset.edges.csv does not exist"),
    (("demo", LABELS), {}, "leave labels and features out"),
    ((HeteroData(),), {}, "graph is a HeteroData"),
    ((nx.Graph(),), {}, "graph has no edge"),
    ((nx.empty_graph(9),), {}, "graph has no edge"),
    ((MATRIX[:100],), {}, "graph holds a 100 × 150 matrix.*set bipartite=True"),
    ((-MATRIX,), {}, "graph, row 0.*weight_column='none'"),
    ((Data(x=torch.ones(3, 1)),), {}, "graph needs an edge_index"),
    ((pyg_data(edge_index=[[0], [150]]),), {}, "names nodes outside 0 to 149"),
    ((pyg_data(train_mask=[True]),), {}, "train_mask of graph"),
    ((pyg_data(val_mask=PARTS != "test"),), {}, "in another part too"),
    ((GRAPH, CLASSES[1:]), {}, "labels has 149 rows for 150 nodes"),
    ((EDGES, CLASSES[1:]), {}, "labels has 149 rows"),
    ((GRAPH, LABELS | {"ghost": 1}), {}, "labels has 1 node that the graph lacks \\('ghost'\\)"),
    ((nx.Graph(GRAPH.edges), CLASSES), {}, "rows of labels could follow either"),
    ((nx.Graph(GRAPH.edges), LABELS, FEATURES), {}, "rows of features could follow either"),
    ((GRAPH, "clubb"), {}, "labels names 'clubb'"),
    ((GRAPH, 3), {}, "labels is a int"),
    ((GRAPH, FEATURES), {}, "labels is a matrix"),
    ((GRAPH, FEATURES[:, 0]), {}, "labels: .*classes"),
    ((GRAPH, LABELS, FEATURES[1:]), {}, "features has 149 rows for 150 nodes"),
    ((GRAPH, LABELS, FEATURES * np.nan), {}, "features holds NaN"),
    ((GRAPH, LABELS), {"algo": "gcn"}, "needs node features.*Give features"),
    ((GRAPH, LABELS), {"split": ["train", "tset"] * 75}, "split, row 1: 'tset'"),
    ((GRAPH,), {"task": "classification"}, "Use task='link_prediction', or give labels"),
    ((GRAPH, LABELS), {"algo": "adamic_adar"}, "is for task='link_prediction'"),
    ((GRAPH,), {"metirc": "auc"}, "Unknown argument 'metirc'. Did you mean 'metric'"),
    ((GRAPH,), {"val_share": 2}, "^val_share and test_share"),
    ((GRAPH,), {"trials": 0}, "^trials is a whole number"),
    ((GRAPH,), {"space": {"w1": (1, 0.1)}}, r"^space\['w1'\] is an empty range"),
    ((GRAPH,), {"space": {"w1": (1, 2, 3)}}, "choices as a list"),
    ((GRAPH,), {"space": {"w1": [np.mean]}}, "cannot be a setting"),
    ((GRAPH,), {"algo": 3}, "^algo is a name"),
    ((GRAPH,), {"algo": lambda data: 0, "space": {"k": 1}}, "does not fit space.*'k'"),
    ((GRAPH,), {"experiment": "paper"}, "is a sweep"),
    ((TREES,), {"algo": "egocnn"}, "no labels to learn from. Give labels"),
    ((TREES, MARKS[1:]), {"algo": "egocnn"}, "labels has 59 rows for 60 graphs"),
    (([*TREES, nx.Graph()], MARKS), {"algo": "egocnn"}, r"graph\[60\] has no nodes"),
    ((TREES, MARKS, "mas"), {"algo": "egocnn"}, "no attribute 'mas'"),
]


@pytest.mark.parametrize(("data", "keys", "message"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_bad_input_is_refused_by_the_arguments_name(data, keys, message):
    with pytest.raises(eautogr.InputError, match=message) as refusal:
        tune(*data, **keys)
    assert not re.search(r"(?<!/)\b(dataset|task|algo|tuner)\.[a-z]", str(refusal.value))
