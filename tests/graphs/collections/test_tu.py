import zipfile

import networkx as nx
import numpy as np
import pytest

from runners.errors import InputError
from runners.graphs.collections import named
from runners.graphs.collections.generated import alkane_alcohol, isomers
from runners.graphs.collections.tu import read_tu
from tests.collections import as_networkx, contents

FILES = {
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n2, 3\n3, 3\n4, 5\n5, 4\n",
    "graph_indicator": "1\n1\n1\n2\n2\n2\n",
    "graph_labels": "-1\n1\n",
    "node_labels": "0\n1\n0\n10\n0\n2\n",
    "edge_labels": "0\n0\n1\n1\n1\n0\n2\n2\n",
    "node_attributes": " 1.5\n2\n3\n4\n5\n-6e1\n",
}
NODES = {
    str(node): {"label": label, "1": value}
    for node, label, value in zip(
        range(1, 7), FILES["node_labels"].split(), [1.5, 2, 3, 4, 5, -60], strict=True
    )
}
EXPECTED = {
    "1": ("-1", {node: NODES[node] for node in "123"}, {("1", "2"): "0", ("2", "3"): "1"}),
    "2": ("1", {node: NODES[node] for node in "456"}, {("4", "5"): "2"}),
}


def write(folder, save=str, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    for part, text in (FILES | changes).items():
        if text is not None:
            (folder / f"TOY_{part}.txt").write_bytes(save(text).encode())
    return folder


@pytest.mark.parametrize(
    "save", [str, str.rstrip, lambda text: "\ufeff" + text.replace("\n", " \r\n") + "\r\n"]
)
def test_a_folder_with_repeats_a_loop_and_an_isolated_node(tmp_path, save):
    collection = read_tu(write(tmp_path, save))
    assert contents(collection) == EXPECTED
    assert collection.name == "TOY" and collection.size == {"graphs": 2, "nodes": 6, "edges": 3}


@pytest.mark.parametrize("inside", ["", "TOY/", "TOY//"])
def test_a_zip_however_its_members_are_named(tmp_path, inside):
    with zipfile.ZipFile(tmp_path / "toy.zip", "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("__MACOSX/TOY/._TOY_A.txt", "\0\5")
        for part, text in FILES.items():
            archive.writestr(f"{inside}TOY_{part}.txt", text)
    assert contents(read_tu(tmp_path / "toy.zip")) == EXPECTED


def test_a_set_in_a_subfolder_or_beside_another(tmp_path):
    raw = write(tmp_path / "TOY" / "raw")
    assert contents(read_tu(tmp_path)) == EXPECTED
    (raw / "OTHER_A.txt").write_text("1, 2\n")
    with pytest.raises(InputError, match="several TU data sets"):
        read_tu(raw)
    assert contents(read_tu(raw / "TOY_A.txt")) == EXPECTED


def test_nodes_out_of_order_and_a_graph_without_nodes(tmp_path):
    changes = {"A": "1, 3\n2, 4\n", "graph_indicator": "3\n1\n3\n1\n", "graph_labels": "a\nb\nc\n"}
    write(tmp_path, **dict.fromkeys(FILES) | changes | {"node_labels": "w\nx\ny\nz\n"})
    assert contents(read_tu(tmp_path)) == {
        "1": ("a", {"2": {"label": "x"}, "4": {"label": "z"}}, {("2", "4"): None}),
        "3": ("c", {"1": {"label": "w"}, "3": {"label": "y"}}, {("1", "3"): None}),
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"node_labels": "0\n1\n"}, "TOY_node_labels.txt has 2 rows, but .*indicator.txt has 6"),
        ({"edge_labels": "0\n"}, "TOY_edge_labels.txt has 1 row, but TOY_A.txt has 8"),
        ({"graph_labels": "0\n1\n1\n"}, "TOY_graph_labels.txt has 3 rows"),
        ({"node_attributes": "1\n"}, "TOY_node_attributes.txt has 1 row"),
        ({"node_attributes": "1\n2\ninf\n4\n5\n6\n"}, "attributes.txt, row 3: a value is infinite"),
        ({"A": "1, 2\n3, 4\n"}, "TOY_A.txt, row 2: the edge joins two graphs"),
        ({"A": "0, 1\n"}, "TOY_A.txt, row 1: there is no node 0"),
        ({"A": "1, 7\n"}, "TOY_A.txt, row 1: there is no node 7"),
        ({"A": "1, 2\n2, x\n"}, "TOY_A.txt .* not in the TU format"),
        ({"A": "1, 2, 3\n"}, "TOY_A.txt .* not in the TU format"),
        ({"graph_indicator": "0\n0\n0\n1\n1\n1\n"}, "numbers graphs from 1"),
        ({"graph_indicator": ""}, "TOY_graph_indicator.txt is empty"),
        ({"graph_indicator": None}, "lacks TOY_graph_indicator.txt"),
        ({"A": None}, "holds no TU data set"),
    ],
)
def test_a_fault_names_its_file(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_tu(write(tmp_path, **changes))


def test_a_damaged_zip_is_named(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4 and no more")
    with pytest.raises(InputError, match=r"cut\.zip is neither a folder nor a readable zip"):
        read_tu(tmp_path / "cut.zip")


@pytest.mark.parametrize(
    ("name", "classes", "nodes", "edges"),
    [
        ("mutag", [63, 125], 17.93, 19.79),
        ("ptc_mr", [152, 192], 14.29, 14.69),
        ("proteins", [450, 663], 39.06, 72.82),
        ("nci1", [2053, 2057], 29.87, 32.30),
        ("imdb_binary", [500, 500], 19.77, 96.53),
        ("imdb_multi", [500, 500, 500], 13.00, 65.94),
        ("mutagenicity", [1936, 2401], 30.32, 30.77),
    ],
)
def test_named_sets_have_their_published_sizes(real_data, name, classes, nodes, edges):
    collection = named.load(name, real_data)
    graphs = collection.graphs
    assert sorted(np.bincount(collection.classes.codes)) == classes
    assert graphs.nodes / len(graphs) == pytest.approx(nodes, abs=0.006)
    assert graphs.edges / len(graphs) == pytest.approx(edges, abs=0.006)


def test_the_true_edges_of_mutagenicity_are_those_of_no2_and_nh2(real_data):
    collection = named.load("mutagenicity", real_data)
    graphs, truth = collection.graphs, collection.true_arcs
    atoms = graphs.node_labels.texts
    bonds = set(atoms[graphs.sources[truth]] + atoms[graphs.neighbours[truth]])
    assert bonds == {"NO", "ON", "NH", "HN"}
    assert len(np.unique(graphs.owners[graphs.sources[truth]])) == 1356


def marked(collection):
    """Each generated graph with its class and its critical nodes."""
    ends = collection.graphs.starts
    for number, (kind, graph) in enumerate(as_networkx(collection).values()):
        nodes = slice(ends[number], ends[number + 1])
        yield kind, graph, list(collection.node_ids[nodes][collection.true_nodes[nodes]])


def test_alkanes_and_alcohols_are_sound_molecules():
    molecules = list(marked(alkane_alcohol()))
    assert len({len(graph) for _, graph, _ in molecules}) == len(molecules) == 98
    for kind, graph, critical in molecules:
        atoms = dict(graph.nodes(data="label"))
        assert nx.is_tree(graph)
        assert all(graph.degree[n] == {"C": 4, "O": 2, "H": 1}[atoms[n]] for n in graph)
        assert sorted(map(atoms.get, critical)) == (["H", "O"] if kind == "alcohol" else [])
        assert graph.has_edge(*critical) if critical else "O" not in atoms.values()


def test_isomers_are_distinct_and_branch_where_their_class_says():
    arms_seen = set()
    for kind, graph, critical in marked(isomers()):
        leaf, fork = sorted(critical, key=graph.degree)
        assert (graph.degree[leaf], graph.degree[fork]) == (1, 3) and graph.has_edge(leaf, fork)
        arms = sorted(map(len, nx.connected_components(nx.restricted_view(graph, critical, []))))
        assert arms[0] == arms[1] if kind == "symmetric" else arms[0] <= 3 < arms[1]
        arms_seen.add(tuple(arms))
    assert len(arms_seen) == 96
