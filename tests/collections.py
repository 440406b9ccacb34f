"""Small graph collections, built from networkx graphs."""

import networkx as nx
import numpy as np
import pandas as pd

from runners.algos.graph_base import GraphData
from runners.graphs.collections.assemble import Listing, assemble
from runners.graphs.dataset import GraphCollection, numbered
from runners.graphs.graph_set import Categories

SMALL = {
    "neighbours": 3,
    "layers": 3,
    "channels": 8,
    "hidden": 8,
    "lr": 0.01,
    "dropout": 0.1,
    "weight_decay": 0.0001,
    "tied": False,
    "readout": "mean_max",
    "epochs": 3,
}


def graph_set(graphs):
    """Nodes keep their order. `label` and `mass` on nodes and `label` on edges are taken along."""
    union = nx.disjoint_union_all(graphs)
    ends = np.array(union.edges, int).reshape(-1, 2).T
    masses = list(nx.get_node_attributes(union, "mass").values())
    listing = Listing(
        np.repeat(np.arange(len(graphs)), [len(graph) for graph in graphs]),
        *ends,
        _categories(nx.get_node_attributes(union, "label")),
        _categories(nx.get_edge_attributes(union, "label")),
        np.array(masses, float)[:, None] if masses else None,
        ("mass",) if masses else (),
    )
    return assemble(listing).graphs


def _categories(labels):
    return Categories.of(np.array(list(labels.values()), object)) if labels else None


def varied(seed, count=24, labelled=False):
    """Rich in ties: trees, sparse and dense random graphs, regular graphs, stars, lone nodes."""
    random = np.random.default_rng(seed)
    graphs = [nx.star_graph(12), nx.petersen_graph(), nx.empty_graph(1), nx.wheel_graph(9)]
    while len(graphs) < count:
        nodes, draw = int(random.integers(5, 16)), int(random.integers(1 << 30))
        density = random.choice([0, 0.15, 0.3, 0.6])
        sparse = nx.random_labeled_tree(nodes, seed=draw)
        graphs.append(nx.gnp_random_graph(nodes, density, draw) if density else sparse)
    for graph in graphs if labelled else []:
        for node in graph:
            graph.nodes[node].update(
                label=random.choice(["a", "a", "b"]), mass=random.random() < 0.1
            )
        for edge in graph.edges:
            graph.edges[edge]["label"] = random.choice(["x", "x", "x", "y"])
    return graphs


def renumbered(graph, random):
    """A copy in which node i is the original's node `order[i]`, and that order."""
    order = random.permutation(len(graph))
    copy = nx.Graph()
    copy.add_nodes_from((node, graph.nodes[node]) for node in order)
    copy.add_edges_from(graph.edges(data=True))
    return copy, order


def training_data(graphs):
    both, classes = graph_set(graphs), np.arange(len(graphs)) % 2
    return GraphData(both, classes, both, classes, 2)


def marked_trees(count, seed=0):
    """Trees of carbons. In every third, one node is an N, and the class says whether one is."""
    random = np.random.default_rng(seed)
    trees = [
        nx.random_labeled_tree(int(random.integers(6, 12)), seed=seed + i) for i in range(count)
    ]
    for number, tree in enumerate(trees):
        nx.set_node_attributes(tree, "C", "label")
        if number % 3 == 0:
            tree.nodes[int(random.integers(len(tree)))]["label"] = "N"
    return trees, ["plain" if number % 3 else "marked" for number in range(count)]


def write_tables(folder, trees, classes=None, prefix="g", atoms=str):
    folder.mkdir()
    named = {f"{prefix}{number}": tree for number, tree in enumerate(trees)}
    tables = {
        "edges": pd.DataFrame(
            [(name, *edge) for name, tree in named.items() for edge in tree.edges],
            columns=["graph", "source", "target"],
        ),
        "nodes": pd.DataFrame(
            [
                (name, node, atoms(atom), tree.degree[node] / 2)
                for name, tree in named.items()
                for node, atom in tree.nodes(data="label")
            ],
            columns=["graph", "node", "element", "size"],
        ),
    }
    if classes is not None:
        tables["labels"] = pd.DataFrame({"graph": list(named), "label": classes})
    for role, table in tables.items():
        table.to_csv(folder / f"{role}.csv", index=False)
    return ["dataset=graphs", *(f"dataset.{role}={folder / role}.csv" for role in tables)]


def collection_of(graphs, classes):
    both = graph_set(graphs)
    labels = Categories.of(np.array(classes, object))
    return GraphCollection("toy", both, numbered(len(graphs)), numbered(both.nodes), labels)


def as_networkx(collection):
    """{graph id: (class, graph)}, under the user's node ids."""
    graphs, ids = collection.graphs, collection.node_ids
    found = [nx.Graph() for _ in range(len(graphs))]
    for node, owner in enumerate(graphs.owners):
        about = {"label": graphs.node_labels.texts[node]} if graphs.node_labels else {}
        for column, name in enumerate(graphs.attribute_names):
            about[name] = graphs.attributes[node, column]
        found[owner].add_node(ids[node], **about)
    for arc, (source, target) in enumerate(zip(graphs.sources, graphs.neighbours, strict=True)):
        about = {"label": graphs.edge_labels.texts[arc]} if graphs.edge_labels else {}
        found[graphs.owners[source]].add_edge(ids[source], ids[target], **about)
    classes = collection.classes.texts if collection.classes else [None] * len(found)
    return dict(zip(collection.graph_ids, zip(classes, found, strict=True), strict=True))


def contents(collection):
    """{graph id: (class, {node: its data}, {(u, v): label})}, with u < v."""
    return {
        name: (
            kind,
            dict(graph.nodes(data=True)),
            {tuple(sorted(ends)): label for *ends, label in graph.edges(data="label")},
        )
        for name, (kind, graph) in as_networkx(collection).items()
    }
