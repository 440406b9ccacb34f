from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from runners.graphs.hashing import copy_groups
from tests.collections import graph_set, renumbered, varied


@pytest.mark.parametrize("labelled", [False, True])
def test_groups_are_those_of_networkx(labelled):
    random = np.random.default_rng(0)
    graphs = varied(0, 16, labelled) + varied(1, 16, labelled)
    graphs += [renumbered(graph, random)[0] for graph in graphs[::2]]
    groups = copy_groups(graph_set(graphs))
    for first, second in combinations(range(len(graphs)), 2):
        same = nx.is_isomorphic(graphs[first], graphs[second], dict.__eq__, dict.__eq__)
        assert (groups[first] == groups[second]) == same


def test_graphs_that_look_alike_from_every_node_are_told_apart():
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    assert copy_groups(graph_set([nx.cycle_graph(6), triangles, nx.cycle_graph(6)])).tolist() == [
        0,
        1,
        0,
    ]
    chains = [nx.path_graph(30) for _ in range(3)]
    for chain, place in zip(chains, (10, 11, 19), strict=True):
        nx.set_node_attributes(chain, {node: "CN"[node == place] for node in chain}, "label")
    assert copy_groups(graph_set(chains)).tolist() == [0, 1, 0]


def test_the_copies_in_imdb_multi(real_data):
    from runners.graphs.collections.named import load

    assert np.bincount(copy_groups(load("imdb_multi", real_data).graphs)).max() == 307
