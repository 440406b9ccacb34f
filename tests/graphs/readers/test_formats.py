import gzip
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from runners.graphs.readers import limits
from runners.graphs.readers.file import load
from tests.graphs.readers.files import classes, graph_of, read, refusal, said, weights, write

GML = """Creator "someone"
graph [ directed 1
  node [ id 4 label "Zoë" value 0 ] node [ id 9 label "007" value 1 ]
  node [ id 2 label "7" value 1 ] node [ id 5 label "alone" ]
  edge [ source 4 target 9 ] edge [ source 9 target 4 ] edge [ source 4 target 9 ]
  edge [ source 9 target 2 value 3 ]
]"""


def test_gml_as_it_is_published(tmp_path):
    path = write(tmp_path / "blogs.GML", "\ufeff" + GML.replace("\n", "\r\n"))
    dataset = load(path)
    assert weights(dataset) == graph_of(("Zoë", "007"), ("007", "7"))
    assert classes(dataset) == {"Zoë": {"0"}, "007": {"1"}, "7": {"1"}}
    for fact in ("1 isolated", "1 duplicate", "directed input", "set aside 1 column ('value')"):
        assert fact in said(dataset)
    assert weights(load(path, weight_column="value"))[frozenset(("007", "7"))] == 3


def test_graphml_attributes_as_ids_labels_and_features(tmp_path):
    graph = nx.karate_club_graph()
    for node, data in graph.nodes(data=True):
        data.update(name=f"member {node}", label=f"shown as {node}", age=20 + node % 7)
    path = tmp_path / "karate.graphml.gz"
    nx.write_graphml(graph, path)
    dataset = load(path, features=path, id_column="name")
    assert dataset.name == "karate"
    assert classes(dataset) == {d["name"]: {d["club"]} for _, d in graph.nodes(data=True)}
    expected = [(f"member {u}", f"member {v}", w) for u, v, w in graph.edges(data="weight")]
    assert weights(dataset) == graph_of(*expected)
    assert [encoding["column"] for encoding in dataset.feature_schema] == ["age"]
    assert len(load(path, label_column="age").labels.names) == 7
    labels = write(tmp_path / "labels.csv", "kind,who\nx,0\ny,1\n")
    assert classes(load(path, labels, id_column="who")) == {"0": {"x"}, "1": {"y"}}


def test_graphml_sides_and_bad_weights(tmp_path):
    graph = nx.complete_bipartite_graph(2, 3)
    nx.write_graphml(graph, path := tmp_path / "g.graphml")
    assert load(path, bipartite=True).graph.sides.tolist() == [False] * 2 + [True] * 3
    graph.add_edge(0, 1, weight=-2)
    nx.write_graphml(graph, path)
    assert "edge '0' to '1': '-2' in column 'weight'" in refusal(path, reader=load)
    assert "not bipartite" in refusal(path, reader=load, bipartite=True)


def test_parquet_keeps_types_lists_and_the_pandas_index(tmp_path):
    when = pd.to_datetime(["2024-01-02", "2024-01-01"], utc=True)
    edges = pd.DataFrame({"u": [0, 1], "v": [1.0, 2.0], "Weight": [2, 3], "t": when}, index=[7, 3])
    edges.to_parquet(tmp_path / "e.parquet")
    nodes = pd.DataFrame({"labels": [["a", "b, c"], ["a"], None], "x": [True, False, None]})
    nodes.rename_axis("paper").to_parquet(path := tmp_path / "n.pq")
    dataset = load(tmp_path / "e.parquet", path, path, time_column="t")
    assert weights(dataset) == graph_of(("0", "1", 2), ("1", "2", 3))
    assert np.diff(dataset.first_seen.times) == [-86400]
    assert classes(dataset) == {"0": {"a", "b, c"}, "1": {"a"}}
    assert dataset.graph.features.toarray().tolist() == [[1], [0], [0.5]]
    edges.assign(v=[1, None]).to_parquet(tmp_path / "e.parquet")
    assert "row 2: an end is empty" in refusal(tmp_path / "e.parquet", reader=load)


def test_parquet_features_in_one_column_of_vectors(tmp_path):
    frame = pd.DataFrame({"node": ["b", "a"], "x": [[1.0, 0.0], [0.0, 1.0]]})
    frame.to_parquet(tmp_path / "f.parquet")
    dataset = load(write(tmp_path / "e.csv", "from,to\na,b\n"), None, tmp_path / "f.parquet")
    assert dataset.graph.features.toarray().tolist() == [[0, 1], [1, 0]]


def test_matlab_labels_as_a_matrix_or_a_vector(tmp_path):
    matrix = np.array([[0, 2, 0], [2, 0, 0], [0, 0, 0]])
    io.savemat(path := tmp_path / "g.mat", {"network": matrix, "group": [[1, 1], [0, 1], [0, 0]]})
    assert classes(load(path)) == {"0": {"0", "1"}, "1": {"1"}}
    io.savemat(path, {"A": sparse.csc_array(matrix), "group": [5, 7, 5]})
    assert classes(load(path)) == {"0": {"5"}, "1": {"7"}, "2": {"5"}}
    assert weights(load(path)) == graph_of(("0", "1", 2))
    io.savemat(path, {"network": matrix, "group": [[1, 0]]})
    assert "1 rows for 3 nodes" in refusal(path, reader=load)


MARKET = "%%MatrixMarket matrix coordinate real general\n% note\n2 3 2\n1 1 4\n2 3 5\n"


def test_a_rectangular_matrix_has_two_sides(tmp_path):
    path = write(tmp_path / "r.mtx", "\ufeff" + MARKET.replace("\n", "\r\n"))
    assert "dataset.bipartite=true" in refusal(path, reader=load)
    dataset = load(path, bipartite=True)
    assert list(dataset.node_ids) == ["1", "2", "1", "2", "3"]
    assert [part.tolist() for part in dataset.graph.edge_list()] == [[[0, 2], [1, 4]], [4, 5]]


def test_labels_counted_from_0_do_not_slip_onto_a_matrix_counted_from_1(tmp_path):
    path = write(tmp_path / "g.mtx", MARKET.replace("2 3 2", "3 3 2"))
    labels = write(tmp_path / "labels.csv", "node,label\n0,a\n1,b\n2,a\n")
    assert "They look like '0'" in refusal(path, labels, reader=load)
    write(path, MARKET.replace("2 3 2", "3 3 2").replace("5", "-5"))
    assert "row 2, column 3: the weight -5" in refusal(path, reader=load)


@pytest.mark.parametrize("suffix", ["parquet", "graphml", "gml", "mat", "mtx", "npz"])
def test_a_damaged_file_gets_a_message(tmp_path, suffix):
    path = write(tmp_path / f"g.{suffix}", "this is something else\n" * 20)
    assert f"g.{suffix} cannot be read as" in refusal(path, reader=load)


def test_npz_files_with_bad_indices_or_pickles_are_refused(tmp_path):
    arrays = {
        "format": "csr",
        "shape": (2, 2),
        "indices": [10**6],
        "indptr": [0, 1, 1],
        "data": [1],
    }
    np.savez(path := tmp_path / "g.npz", **arrays)
    assert "cannot be read as" in refusal(path, reader=load)
    np.savez(path, **arrays | {"indices": [1], "data": np.array([1], object)})
    assert "pickle" in refusal(path, reader=load)


@pytest.mark.parametrize("suffix", ["csv", "graphml", "gml", "mtx"])
def test_a_gzip_file_that_grows_past_the_limit_is_not_read_to_its_end(
    tmp_path, suffix, monkeypatch
):
    monkeypatch.setattr(limits, "FREE_GROWTH_BYTES", 1 << 20)
    content = gzip.compress(b"1,2\n" * (1 << 18)) * 200 + b"a damaged end"
    path = write(tmp_path / f"g.{suffix}.gz", content)
    assert "200 times its size" in refusal(path, reader=load)


def test_sizes_that_a_file_announces_are_checked_before_reading(tmp_path, monkeypatch):
    path = write(tmp_path / "g.mtx", MARKET.replace("2 3 2", "3000000000 3000000000 2"))
    assert "limit of 100,000,000 nodes" in refusal(path, reader=load)
    write(path, MARKET.replace("2 3 2", "3 3 9000000000"))
    assert "too short" in refusal(path, reader=load)
    monkeypatch.setattr(limits, "FREE_GROWTH_BYTES", 1 << 20)
    with zipfile.ZipFile(path := tmp_path / "g.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.npy", bytes(4 << 20))
    assert "200 times its size" in refusal(path, reader=load)
    pd.DataFrame(np.zeros((4 << 20, 2), "i1"), columns=["u", "v"]).to_parquet(
        path := tmp_path / "g.parquet"
    )
    assert "200 times its size" in refusal(path, reader=load)
    pd.DataFrame({"u": pd.Categorical(["x" * 1000] * 10_000), "v": 1}).to_parquet(path)
    assert "200 times its size" in refusal(path, reader=load)


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_ROWS", "MAX_NODES", "MAX_COLUMNS", "MAX_CELLS"]
)
def test_each_limit_on_text_is_kept(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    assert "past the limit of 2" in refusal(tmp_path, "1,2,9\n2,3,9\n3,4,9\n")


def test_an_endless_line_is_refused(tmp_path):
    assert "characters in a line" in refusal(tmp_path, "1," * (9 << 20), reader=read)
