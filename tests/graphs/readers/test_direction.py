"""Keeping the arcs that a file or a DiGraph lists."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest

from eautogr.arguments import compose
from eautogr.inputs import Inputs
from runners.graphs.named import load as load_named
from runners.graphs.readers.file import load
from tests.graphs.readers.files import lines, read, refusal, said, weights, write

KEY = "dataset.directed=true"
SOURCE = nx.gnm_random_graph(12, 50, seed=0, directed=True)
ARCS = {(str(u), str(v)): 1 for u, v in SOURCE.edges}


def arcs(dataset):
    found, ids = dataset.graph.arcs.tocoo(), dataset.node_ids
    return dict(zip(zip(ids[found.row], ids[found.col], strict=True), found.data, strict=True))


def from_python(graph, **keys):
    inputs = Inputs(graph)
    return inputs.load(compose(inputs, keys)[0])


@pytest.mark.parametrize("seed", range(5))
def test_rows_add_up_by_arc_and_each_arc_has_its_own_first_time(tmp_path, seed):
    rows = np.random.default_rng(seed).integers([0, 0, 0, 0], [8, 8, 4, 9], (60, 4)).tolist()
    text = "source,target,weight,t\n" + lines(rows, ",")
    data = read(tmp_path, text, directed=True, time_column="t")

    rows = [(str(u), str(v), weight, t) for u, v, weight, t in rows if u != v and weight]
    totals, first = Counter(), {}
    for u, v, weight, t in rows:
        totals[u, v] += weight
        first[u, v] = min(t, first.get((u, v), t))
    assert arcs(data) == totals
    assert weights(data) == weights(read(tmp_path, text))
    seen, pairs = data.first_seen, data.node_ids[data.graph.edge_list()[0]]
    for (u, v), times, own in zip(pairs, seen.times, seen.weights, strict=True):
        for arc, time, weight in zip([(u, v), (v, u)], times, own, strict=True):
            assert time == first.get(arc, first.get(arc[::-1]))
            assert weight == sum(row[2] for row in rows if (row[:2], row[3]) == (arc, time))


@pytest.mark.parametrize("header", ["target,source", "to,from", "cited,citing"])
def test_the_names_of_the_columns_say_which_way_an_arc_points(tmp_path, header):
    data = read(tmp_path, f"{header}\n" + lines((arc[::-1] for arc in ARCS), ","), directed=True)
    assert arcs(data) == ARCS and f"arcs from column {header.split(',')[1]!r}" in said(data)


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
    "adjlist": nx.write_adjlist,
    "txt": nx.write_edgelist,
    "npy": lambda graph, path: np.save(path, nx.to_numpy_array(graph)),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_keeps_its_arcs_or_names_the_key(tmp_path, suffix):
    WRITERS[suffix](SOURCE, path := tmp_path / f"g.{suffix}")
    assert arcs(load(path, directed=True)) == ARCS
    assert not load(path).graph.directed and KEY in said(load(path))
    assert KEY not in said(load(path, directed=False))


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "net"])
def test_a_file_that_declares_no_direction_has_none_to_keep(tmp_path, suffix):
    WRITERS[suffix](SOURCE.to_undirected(), path := tmp_path / f"g.{suffix}")
    assert KEY not in said(load(path))
    assert "declares every edge undirected" in refusal(path, reader=load, directed=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "Source,Target,Type\nb,a,Directed\nc,b,Undirected\n"),
        ("g.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n2 1\n*Edges\n3 2\n'),
        (
            "g.graphml",
            '<graphml><graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>'
            '<edge source="b" target="a" directed="true"/><edge source="c" target="b"/>'
            "</graph></graphml>",
        ),
        (
            "g.gexf",
            '<gexf><graph defaultedgetype="directed"><nodes><node id="a"/><node id="b"/>'
            '<node id="c"/></nodes><edges><edge source="b" target="a"/>'
            '<edge source="c" target="b" type="mutual"/></edges></graph></gexf>',
        ),
    ],
)
def test_an_undirected_edge_among_arcs_points_both_ways(tmp_path, name, text):
    data = load(write(tmp_path / name, text), directed=True)
    assert set(arcs(data)) == {("b", "a"), ("b", "c"), ("c", "b")}
    assert "3 nodes, 3 arcs (1 mutual pair)" in said(data)


def test_a_type_that_is_neither_is_refused(tmp_path):
    text = "Source,Target,Type\nb,a,Directed\nc,b,Undirected.\n"
    assert "line 3" in refusal(tmp_path, text, directed=True) and weights(read(tmp_path, text))


def test_a_digraph_keeps_its_arcs_unless_told_not_to_or_all_are_mutual():
    assert arcs(from_python(SOURCE)) == ARCS
    assert not from_python(SOURCE, directed=False).graph.directed
    assert not from_python(SOURCE.to_undirected().to_directed()).graph.directed
    assert from_python(SOURCE).fingerprint != from_python(SOURCE.reverse()).fingerprint
    assert KEY in said(from_python(nx.to_scipy_sparse_array(SOURCE)))
    assert KEY not in said(from_python(SOURCE.to_undirected()))


def test_chameleons_arcs_are_its_undirected_edges(real_data):
    plain, directed = (
        load_named("chameleon_filtered", real_data, directed=d) for d in (None, True)
    )
    assert directed.graph.arcs.nnz == 13_584 - 50  # without its loops
    assert (plain.graph.adjacency != directed.graph.adjacency).nnz == 0
    assert np.array_equal(plain.published_splits, directed.published_splits)
