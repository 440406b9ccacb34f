"""Random graphs with awkward ids, written by other libraries, come back as they were."""

import csv
import gzip
import io
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from runners.graphs.readers.file import load
from tests.graphs.readers.files import classes, graph_of, weights, write

AWKWARD = [
    *["007", "7", "7.0", "1e3", "-1", "NA", "null", "None", "nan", "true", "Zoë", "东京", "🙂"],
    *["http://x.org/a#b", "#tag", "%20", "C#", "=SUM(A1)", "@ann", "a,b", "a;b", "a|b", "Ann Lee"],
    *['say "hi"', '5"', "O'Neil", "back\\slash", "<b>&amp;", "[x]", "{}", "source", "id", "label"],
]
SEEDS = range(12)


def random_graph(seed):
    chance = random.Random(seed)
    ids = chance.sample(AWKWARD, chance.randint(8, len(AWKWARD)))
    graph = nx.gnm_random_graph(len(ids), 2 * len(ids), seed=seed)
    graph = nx.relabel_nodes(graph, dict(enumerate(ids)))
    for _, _, data in graph.edges(data=True):
        data["weight"] = chance.randint(1, 400) / 4
    for i, node in enumerate(ids):
        graph.nodes[node]["class"] = ["x y", "ü", "3"][i % 3]
    return graph


def assert_same(dataset, graph):
    assert sorted(dataset.node_ids) == sorted(graph)
    assert weights(dataset) == graph_of(*graph.edges(data="weight"))
    assert classes(dataset) == {node: {name} for node, name in graph.nodes(data="class")}


def delimited(rows, separator, chance):
    text = io.StringIO()
    quoting, end = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), chance.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig"]))
    return gzip.compress(content) if chance.random() < 0.3 else content


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("separator", ",;\t ")
def test_delimited_text(tmp_path, separator, header, seed):
    graph, chance = random_graph(seed), random.Random(f"{seed}{separator}")
    edges, labels = list(graph.edges(data="weight")), list(graph.nodes(data="class"))
    chance.shuffle(edges)
    chance.shuffle(labels)
    tables = (
        [("source", "target", "weight")] * header + edges,
        [("node", "label")] * header + labels,
    )
    paths = [
        write(tmp_path / f"{i}.txt", delimited(t, separator, chance)) for i, t in enumerate(tables)
    ]
    assert_same(load(*paths, weight_column=None if header else "3"), graph)


@pytest.mark.parametrize("seed", SEEDS)
def test_parquet(tmp_path, seed):
    graph = random_graph(seed)
    nx.to_pandas_edgelist(graph).to_parquet(tmp_path / "edges.parquet")
    pd.Series(dict(graph.nodes(data="class"))).to_frame("y").to_parquet(tmp_path / "y.parquet")
    assert_same(load(tmp_path / "edges.parquet", tmp_path / "y.parquet"), graph)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["graphml", "gml"])
def test_markup(tmp_path, kind, seed):
    graph, path = random_graph(seed), tmp_path / f"graph.{kind}"
    graph.add_node("alone", **{"class": "3"})
    getattr(nx, f"write_{kind}")(graph.to_directed() if seed % 2 else graph, path)
    assert_same(load(path), graph)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["mat", "mtx", "npz"])
def test_matrices(tmp_path, kind, seed):
    graph = nx.convert_node_labels_to_integers(random_graph(seed), first_label=int(kind == "mtx"))
    graph = nx.relabel_nodes(graph, str)
    matrix = nx.to_scipy_sparse_array(graph, dtype=np.float64)
    matrix = sparse.triu(matrix) if seed % 2 else matrix
    save = {"mat": scipy.io.savemat, "mtx": scipy.io.mmwrite, "npz": sparse.save_npz}[kind]
    save(path := tmp_path / f"graph.{kind}", {"network": matrix} if kind == "mat" else matrix)
    labels = delimited(graph.nodes(data="class"), ",", random.Random(seed))
    assert_same(load(path, write(tmp_path / "labels.csv", labels)), graph)
