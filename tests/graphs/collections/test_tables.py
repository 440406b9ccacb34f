import pandas as pd
import pytest

from runners.errors import InputError
from runners.graphs.collections.tables import load_tables
from tests.collections import contents

EDGES = "graph,source,target,bond\nm2,1,2,double\nm1,1,2,single\nm1,3,2,single\nm1,2,1,single\n"
NODES = (
    "graph,node,element,mass\nm1,1,C,12\nm1,2,O,16\nm1,3,H,1\nm2,2,O,16\nm2,1,O,16\nm3,1,Na,23\n"
)
LABELS = "graph,label\nm1,toxic\nm2,safe\nm3,NA\n"
BARE = {
    "m1": ("toxic", {"1": {}, "2": {}, "3": {}}, {("1", "2"): None, ("2", "3"): None}),
    "m2": ("safe", {"1": {}, "2": {}}, {("1", "2"): None}),
}


def load(folder, edges=EDGES, labels=LABELS, nodes=None, **options):
    paths = {}
    for role, text in {"edges": edges, "labels": labels, "nodes": nodes}.items():
        if text is not None:
            paths[role] = folder / f"{role}.csv"
            paths[role].write_bytes(text.encode())
    return load_tables(**paths, **options)


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n")]
)
def test_three_tables_whose_node_ids_recur_in_each_graph(tmp_path, save):
    collection = load(tmp_path, *map(save, (EDGES, LABELS, NODES)), attribute_columns=["mass"])
    masses = {"C": 12, "O": 16, "H": 1, "Na": 23}
    carbon, oxygen, hydrogen, sodium = ({"label": atom, "mass": masses[atom]} for atom in masses)
    assert contents(collection) == {
        "m1": (
            "toxic",
            {"1": carbon, "2": oxygen, "3": hydrogen},
            {("1", "2"): "single", ("2", "3"): "single"},
        ),
        "m2": ("safe", {"1": oxygen, "2": oxygen}, {("1", "2"): "double"}),
        "m3": ("", {"1": sodium}, {}),
    }


@pytest.mark.parametrize(
    ("edges", "labels", "options"),
    [
        ("src,dst,Graph ID\n1,2,m1\n2,3,m1\n2,1,m2\n", "class,id\nsafe,m2\ntoxic,m1\n", {}),
        ("graph,from,to,label\nm1,1,2,toxic\nm1,2,3,toxic\nm2,1,2,safe\n", None, {}),
        ("1 2 m1\n2 3 m1\n1 2 m2\n", "m1 toxic\nm2 safe\n", {"graph_column": "3"}),
        (
            ",drug,source,target\n0,m1,1,2\n1,m1,2,3\n2,m2,1,2\n",
            ",verdict,drug\n0,toxic,m1\n1,safe,m2\n",
            {"graph_column": "drug"},
        ),
        ("graph,source,target\nm1,1.0,2\nm1,2.0,3\nm2,1.0,2\n", LABELS, {}),
        (EDGES, LABELS, {"edge_label_column": "none"}),
        (EDGES + "m2,1,nan,x\n", LABELS, {"edge_label_column": "none", "missing_ids": "skip"}),
    ],
)
def test_other_layouts_give_the_same_graphs(tmp_path, edges, labels, options):
    assert contents(load(tmp_path, edges, labels, **options)) == BARE


def test_parquet_with_numbers_for_ids(tmp_path):
    rows = {"graph_id": [10, 9], "source": [1, 1], "target": [2, 2], "y": [0, 1]}
    pd.DataFrame(rows).to_parquet(tmp_path / "edges.parquet")
    collection = load_tables(tmp_path / "edges.parquet")
    assert list(collection.graph_ids) == ["9", "10"] and list(collection.classes.texts) == [
        "1",
        "0",
    ]


def test_an_edge_under_two_labels_keeps_both_in_any_order(tmp_path):
    rows = ["g,a,b,likes\n", "g,b,a,knows\n"]
    for order in (rows, rows[::-1]):
        collection = load(tmp_path, "graph,source,target,relation\n" + "".join(order), None)
        assert contents(collection)["g"][2] == {("a", "b"): "knows+likes"}


def test_accents_match_however_they_are_stored(tmp_path):
    edges = "graph,source,target,bond\ncaf\u00e9,1,2,\u00e9\ncafe\u0301,2,3,e\u0301\n"
    collection = load(tmp_path, edges, "graph,label\ncafe\u0301,safe\n")
    kind, _, labelled = contents(collection)["caf\u00e9"]
    assert kind == "safe" and labelled == {("1", "2"): "\u00e9", ("2", "3"): "\u00e9"}


def test_a_class_repeated_on_the_nodes_is_no_input(tmp_path):
    graphs = range(20)
    edges = "graph,source,target,bond\n" + "".join(f"{g},a,b,{g % 3}\n" for g in graphs)
    labels = "graph,label\n" + "".join(f"{g},{g % 2}\n" for g in graphs)
    nodes = "graph,node,label\n" + "".join(f"{g},{n},{'xy'[g % 2]}\n" for g in graphs for n in "ab")
    collection = load(tmp_path, edges, labels, nodes)
    assert collection.graphs.node_labels is None and collection.graphs.edge_labels is not None
    assert "only repeat each graph's class" in collection.notes[-1]

    rows = (f"{g},{n},{g % 2},{g % 3}\n" for g in graphs for n in "ab")
    nodes, keys = "graph,node,y,mass\n" + "".join(rows), {"attribute_columns": ["y", "mass"]}
    assert load(tmp_path, edges, labels, nodes, **keys).graphs.attribute_names == ("mass",)
    kept = load(tmp_path, edges, labels, nodes, keep_columns=["y"], **keys)
    assert kept.graphs.attribute_names == ("y", "mass")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edges": "source,target,day\n1,2,3\n"}, "edges.csv: .* Set dataset.graph_column"),
        ({"edges": EDGES + ",1,2,single\n"}, "edges.csv, line 6: .* is empty"),
        (
            {"edges": EDGES + "m2,1,3,x\n", "nodes": NODES},
            "edges.csv, line 6: '3' in column 'target' is no node of that row's graph",
        ),
        ({"edges": EDGES + "m2,1,9,x\n", "nodes": NODES}, "'9' .* graph in nodes.csv"),
        ({"edges": EDGES + "m2,1,nan,x\n"}, "edges.csv, line 6: .*dataset.missing_ids"),
        ({"labels": LABELS + "m1,safe\n"}, "labels.csv, line .*'m1' has the label"),
        ({"labels": "graph,label\n1,a\n2,b\n"}, "labels.csv: 2 of the ids name no graph"),
        ({"labels": "graph,a,b\nm1,1,2\n"}, "Set dataset.label_column"),
        ({"nodes": NODES + "m1,1,N,14\n"}, "nodes.csv, line 8: .* other values in line 2"),
        (
            {"nodes": "node,element\n1,C\n"},
            "nodes.csv: it needs a column 'graph' that names each node's graph",
        ),
        ({"nodes": NODES, "attribute_columns": "element"}, "line 2: 'C' .* no finite number"),
        ({"attribute_columns": ["mass"]}, "add dataset.nodes"),
    ],
)
def test_a_fault_names_its_file(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **changes)
