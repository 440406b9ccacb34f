"""Features as sparse rows, lists and matrices, and node files without a plain id and label."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from runners.graphs.readers.file import load
from runners.tasks.export import node_columns, write_embeddings
from tests.graphs.readers.files import RATINGS, RING, classes, lines, read, refusal, said, write

EDGES = lines(RING)
RANDOM = np.random.default_rng(0)
FLAGS = (RANDOM.random((12, 9)) < 0.4).astype(int) | np.eye(12, 9, dtype=int)
FLAGS[9:, 0] = 1
VALUES = FLAGS * RANDOM.integers(1, 40, FLAGS.shape) / 4
IDS = [np.flatnonzero(row).tolist() for row in FLAGS]
LONG = [(i, j, VALUES[i, j]) for i, row in enumerate(IDS) for j in row]
MIXED = [(value, "me", feature, node) for node, feature, value in LONG]


def frame(cells):
    return pd.DataFrame({"node": range(12), "x": cells}).iloc[::-1]


def joined(rows, mark):
    return [mark.join(map(str, row)) for row in rows]


SAVED = {
    "long.csv": (VALUES, lambda p: write(p, "node_id,feature_id,value\n" + lines(LONG, ","))),
    "pairs.csv": (FLAGS, lambda p: write(p, "node,word\n" + lines((r[:2] for r in LONG), ","))),
    "mixed.csv": (VALUES, lambda p: write(p, "value,by,feature,node\n" + lines(MIXED, ","))),
    "bare.txt": (VALUES, lambda p: write(p, lines(LONG))),
    "flags.tsv": (FLAGS, lambda p: frame(joined(FLAGS, ",")).to_csv(p, sep="\t", index=False)),
    "ids.csv": (FLAGS, lambda p: frame(joined(IDS, " ")).to_csv(p, index=False)),
    "python.csv": (VALUES, lambda p: frame(VALUES.tolist()).to_csv(p, index=False)),
    "numpy.csv": (VALUES, lambda p: frame(list(VALUES)).to_csv(p, index=False)),
    "words.csv": (FLAGS, lambda p: frame([[f"w{j}" for j in r] for r in IDS]).to_csv(p)),
    "bars.csv": (
        FLAGS,
        lambda p: frame(joined([[f"w{j}" for j in r] for r in IDS], "|")).to_csv(p),
    ),
    "ids.json": (FLAGS, lambda p: write(p, json.dumps(dict(enumerate(IDS))))),
    "vectors.json": (VALUES, lambda p: write(p, json.dumps(dict(enumerate(VALUES.tolist()))))),
    "ids.parquet": (FLAGS, lambda p: frame(IDS).to_parquet(p)),
    "flags.parquet": (FLAGS, lambda p: frame(FLAGS.tolist()).to_parquet(p)),
    "dense.npy": (VALUES, lambda p: np.save(p, VALUES)),
    "sparse.npz": (VALUES, lambda p: sparse.save_npz(p, sparse.csc_array(VALUES))),
    "market.mtx": (VALUES, lambda p: io.mmwrite(p, sparse.coo_array(VALUES))),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_form_gives_the_matrix_and_its_schema_gives_it_again(tmp_path, name):
    expected, save = SAVED[name]
    save(path := tmp_path / name)
    edges = write(tmp_path / "edges.txt", EDGES)
    dataset = load(edges, None, path)
    assert (dataset.graph.features.toarray() == expected).all()
    schema = json.loads(json.dumps(dataset.feature_schema))
    assert (load(edges, None, path, feature_schema=schema).graph.features != expected).sum() == 0


def test_a_model_keeps_its_own_items_and_its_width(tmp_path):
    schema = read(tmp_path, EDGES, None, "node,word\n0,a\n0,b\n1,c\n").feature_schema
    new = read(tmp_path, EDGES, None, "node,word\n0,c\n0,new\n", feature_schema=schema)
    assert new.graph.features.toarray()[0].tolist() == [0, 0, 1] and "new category" in said(new)
    np.save(path := tmp_path / "x.npy", VALUES)
    schema = load(tmp_path / "edges.csv", None, path).feature_schema
    np.save(path, VALUES[:, :5])
    assert "9 finite numbers" in refusal(
        tmp_path / "edges.csv", None, path, reader=load, feature_schema=schema
    )


def test_lists_that_could_be_vectors_or_ids_are_asked_about(tmp_path):
    text = frame([[20 + i, 3000 - i] for i in range(12)]).to_csv(index=False)
    assert "dataset.features_format=dense" in refusal(tmp_path, EDGES, None, text)
    dense = read(tmp_path, EDGES, None, text, features_format="dense").graph.features
    assert dense.toarray()[1].tolist() == [21, 2999]
    assert read(tmp_path, EDGES, None, text, features_format="sparse").graph.features.shape[1] == 24


def test_a_short_vector_names_its_line(tmp_path):
    text = "node,x\n0,0.5 1 2\n1,0.5 1\n2,1 1 1\n"
    assert "line 3: '0.5 1' in column 'x' is not a vector of 3" in refusal(
        tmp_path, EDGES, None, text
    )


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("suffix", ["word2vec.txt", "npz", "csv"])
def test_exported_embeddings_come_back_as_features(tmp_path, suffix, two_sided):
    edges = "user,item\n" + lines(RATINGS, ",") if two_sided else EDGES + "@ann 3\n"
    dataset = read(tmp_path, edges)
    vectors = np.random.default_rng(1).normal(size=(dataset.graph.nodes, 4))
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    write_embeddings(tmp_path, node_columns(dataset), vectors, [suffix.removesuffix(".txt")])
    again = load(tmp_path / "edges.csv", None, tmp_path / f"embeddings.{suffix}")
    np.testing.assert_allclose(again.graph.features.toarray(), vectors, atol=1e-5)


def test_rows_without_ids_follow_the_nodes(tmp_path):
    labels = lines([i % 3] for i in range(12))
    dataset = read(tmp_path, EDGES, labels, lines(VALUES[:, ::-1] + 0.125, ","))
    assert classes(dataset)["4"] == {"1"} and dataset.graph.features.shape == (12, 9)
    from_one = lines((u + 1, v + 1) for u, v in RING)
    assert classes(read(tmp_path, from_one, "label\n" + labels))["4"] == {"0"}
    assert "dataset.features_format=ordered" in refusal(tmp_path, EDGES, None, lines(FLAGS))
    flags = read(tmp_path, EDGES, None, lines(FLAGS), features_format="ordered").graph.features
    assert (flags.toarray() == FLAGS).all()


def test_rows_without_ids_must_fit_the_graph(tmp_path):
    assert "11 rows and no ids" in refusal(tmp_path, EDGES, "0\n1\n" * 5 + "0\n")
    assert "dataset.labels_format=ordered" in refusal(tmp_path, EDGES, "0\n1\n" * 7)
    assert read(tmp_path, EDGES, "0\n1\n" * 7, labels_format="ordered").graph.nodes == 14
    assert "not numbered" in refusal(tmp_path, "a b\nb c\n", "0\n1\n0\n")


@pytest.mark.parametrize(
    "groups", [[range(4), range(4, 9), range(9, 12)], [range(6), range(6, 12)]]
)
def test_a_community_to_a_line(tmp_path, groups):
    text = lines(groups, "\t")
    assert "dataset.labels_format=communities" in refusal(tmp_path, EDGES, text)
    expected = {str(node): {str(i)} for i, group in enumerate(groups, 1) for node in group}
    assert classes(read(tmp_path, EDGES, text, labels_format="communities")) == expected
    named = lines((f"circle{i}", *group) for i, group in enumerate(groups))
    assert classes(read(tmp_path, EDGES, named, labels_format="communities"))["0"] == {"circle0"}


def test_labels_with_a_decimal_comma_are_asked_about(tmp_path):
    text = "node;label\n" + lines(((i, ["2", "2,5", "5"][i % 3]) for i in range(12)), ";")
    assert "dataset.label_separator=none" in refusal(tmp_path, EDGES, text)
    assert classes(read(tmp_path, EDGES, text, label_separator="none"))["1"] == {"2,5"}


@pytest.mark.parametrize(
    "text",
    [
        "Id,Label,timeset,modularity_class\n"
        + "".join(f"{i},n {i},,c{i % 3}\n" for i in range(12)),
        "~id,~label,size:int\n" + "".join(f"{i},c{i % 3},{i % 5}\n" for i in range(12)),
        lines(((i, *FLAGS[i], f"c{i % 3}") for i in range(12)), "\t"),
    ],
    ids=["Gephi", "Neptune", "LINQS"],
)
def test_the_only_column_that_can_be_the_label_is_taken(tmp_path, text):
    assert classes(read(tmp_path, EDGES, text)) == {str(i): {f"c{i % 3}"} for i in range(12)}


def test_a_list_of_the_labels_is_no_feature(tmp_path):
    table = frame([["a", "b"][: 1 + i % 2] if i % 3 else ["b"] for i in range(12)])
    table.assign(label=table["x"], age=range(12)).to_parquet(path := tmp_path / "nodes.parquet")
    dataset = load(write(tmp_path / "edges.txt", EDGES), path, path)
    assert [encoding["column"] for encoding in dataset.feature_schema] == ["age"]


@pytest.mark.parametrize(
    ("cell", "kinds"),
    [
        (lambda i: ["0,012", "1,5E-05", "0,034"][i % 3], ["number"]),
        (lambda i: ["1,200.50", "(2,300.00)"][i % 2], ["number"]),
        (lambda i: f"{13 + i % 9}. 1. 2020", ["date"]),
        (lambda i: ["18 - 24", "[0-10]", "(0, 18]"][i % 3], ["category"]),
        (lambda i: f"020 7946 {1000 + 37 * i}", []),
        (lambda i: f"555 {100 + 7 * i} {1000 + 37 * i}", []),
        (lambda i: f"Article {i} | The Times", []),
    ],
)
def test_cells_with_separators_need_not_be_lists(tmp_path, cell, kinds):
    table = pd.DataFrame({"id": range(60), "x": map(cell, range(60)), "age": range(60)})
    edges = lines((i, i + 1) for i in range(59))
    schema = read(tmp_path, edges, None, table.to_csv(sep=";", index=False)).feature_schema
    assert [how["kind"] for how in schema] == [*kinds, "number"]


def test_a_wide_table_with_a_repeated_row_is_not_long(tmp_path):
    text = "id,term,value\n" + lines(((i, 12 * i, i % 5) for i in [*range(12), 3]), ",")
    assert [how["kind"] for how in read(tmp_path, EDGES, None, text).feature_schema] == [
        "number"
    ] * 2


def test_a_schema_decides_whether_new_rows_are_long(tmp_path):
    schema = read(tmp_path, EDGES, None, "node,word\n0,a\n0,b\n1,b\n").feature_schema
    new = read(tmp_path, EDGES, None, "node,word\n0,b\n1,a\n", feature_schema=schema)
    assert new.graph.features.toarray()[:2].tolist() == [[0, 1], [1, 0]]


def test_a_gap_in_a_vector_is_an_error_and_no_id(tmp_path):
    text = 'node,x\n0,"[0.5, 1.25]"\n1,"[1.5, nan]"\n'
    assert "line 3" in refusal(tmp_path, EDGES, None, text)


def test_long_vectors_that_numpy_wrapped_over_lines(tmp_path):
    vectors = np.round(np.random.default_rng(2).normal(size=(12, 40)), 4)
    features = read(tmp_path, EDGES, None, frame(list(vectors)).to_csv(index=False)).graph.features
    np.testing.assert_allclose(features.toarray(), vectors, atol=1e-6)


def test_items_that_name_the_label_or_a_class_are_no_features(tmp_path):
    labels = "node,label\n" + lines(((i, ["art", "law"][i % 2]) for i in range(12)), ",")
    rows = [(i, name, 1) for i in range(12) for name in ("label", ["art", "law"][i % 2], i % 3)]
    dataset = read(tmp_path, EDGES, labels, "node,feature,value\n" + lines(rows, ","))
    assert dataset.feature_schema[0]["values"] == ["0", "1", "2"]


@pytest.mark.parametrize("value", [lambda i: np.eye(3, dtype=int)[i % 3].tolist(), lambda i: i % 3])
def test_a_json_map_of_classes_or_of_their_flags(tmp_path, value):
    path = write(tmp_path / "classes.json", json.dumps({i: value(i) for i in range(12)}))
    dataset = load(write(tmp_path / "edges.txt", EDGES), path)
    assert classes(dataset) == {str(i): {str(i % 3)} for i in range(12)}


@pytest.mark.parametrize("text", ["0\n" + "1\n2\n" * 6, "1\n\n" + "1\n2\n" * 6])
def test_a_numbered_header_or_a_blank_line_shifts_no_row(tmp_path, text):
    message = refusal(tmp_path, EDGES, text, labels_format="ordered")
    assert "13 rows and no ids" in message and "=ordered" not in message


def test_a_table_of_flags_without_ids_is_asked_about(tmp_path):
    assert "dataset.labels_format=ordered" in refusal(tmp_path, EDGES, lines(FLAGS, ","))


def test_a_second_label_may_first_appear_far_down(tmp_path):
    edges = lines((i, i + 1) for i in range(400))
    dataset = read(tmp_path, edges, lines((i, i % 3) for i in range(400)) + "400 0 2\n")
    assert classes(dataset)["400"] == {"0", "2"}


def test_a_headed_table_of_small_numbers_holds_no_communities(tmp_path):
    edges = lines((i, i + 1) for i in range(999))
    rows = ((i, i % 3, 20 + i % 50, 7 * i % 1000) for i in range(1000))
    assert len(read(tmp_path, edges, "id,label,age,fans\n" + lines(rows, ",")).labels.names) == 3
