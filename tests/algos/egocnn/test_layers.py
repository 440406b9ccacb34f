from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.nn import GCNConv

from benchmarks.defaults import EgoCNN
from runners.algos.adam import Adam
from runners.algos.egocnn.critical import deconvolve, gradient_evidence, slot_spreader
from runners.algos.egocnn.encoder import Encoder
from runners.algos.egocnn.layers import Batch, Convolution, EgoConvolution
from runners.errors import InputError
from tests.collections import SMALL, graph_set, training_data, varied

CPU = torch.device("cpu")


def batch_of(graphs, neighbours=3):
    every = graph_set(graphs)
    return Batch(Encoder.fit(every, neighbours, 5).encode_nodes(every).encoded, CPU)


def signature(graph, node):
    return graph.nodes[node].get("label"), *sorted(
        graph.nodes[n].get("label", "") for n in graph[node]
    )


def test_the_fast_layer_equals_a_plain_loop():
    batch, layer = batch_of(varied(0)), EgoConvolution(4, 3)
    states = torch.randn(len(batch.patches), 4, generator=torch.manual_seed(0), requires_grad=True)
    filters = layer.filters.weight.split(4, dim=1)
    plain = torch.stack(
        [
            sum(filters[slot] @ states[n] for slot, n in enumerate([node, *row]) if n >= 0)
            for node, row in enumerate(batch.encoded.table)
        ]
    )
    fast = layer(states, batch)
    torch.testing.assert_close(fast, plain)
    inputs = [states, layer.filters.weight]
    gradients = (torch.autograd.grad(out.square().sum(), inputs) for out in (fast, plain))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_the_table_holds_the_neighbours_that_are_rarest_in_training():
    train, other = varied(0, labelled=True), varied(1, labelled=True)
    counts = Counter(signature(graph, node) for graph in train for node in graph)
    table = Encoder.fit(graph_set(train), 3, 5).encode_nodes(graph_set(other)).encoded.table
    union = nx.disjoint_union_all(other)
    for node, row in enumerate(table):
        listed = row[row >= 0]
        assert set(listed) <= set(union[node]) and len(set(listed)) == len(listed)
        expected = sorted(counts[signature(union, n)] for n in union[node])[:3]
        assert [counts[signature(union, n)] for n in listed] == expected


def test_a_patch_is_the_mean_adjacency_over_all_orders_of_tied_neighbours():
    graphs = [nx.wheel_graph(6), *(nx.gnp_random_graph(7, 0.55, seed) for seed in range(6))]
    union, patches = nx.disjoint_union_all(graphs), batch_of(graphs).encoded.patches
    counts = Counter(degree for _, degree in union.degree)
    pairs = sorted(combinations(range(4), 2), key=lambda pair: pair[::-1])

    def keys(nodes):
        return [(counts[union.degree[node]], -union.degree[node]) for node in nodes]

    for node in union:
        orders = [
            order for order in permutations(union[node]) if keys(order) == sorted(keys(order))
        ]
        slots = [[node, *order, None, None, None] for order in orders]
        expected = np.mean([[union.has_edge(s[i], s[j]) for i, j in pairs] for s in slots], axis=0)
        np.testing.assert_allclose(patches[node, :6], expected, atol=1e-6)
    assert ((patches[:, :6] > 0) & (patches[:, :6] < 1)).any()


def test_the_graph_convolution_equals_torch_geometrics():
    graphs = varied(0)
    batch, layer, peer = batch_of(graphs), Convolution(4), GCNConv(4, 4, bias=False)
    peer.lin.weight = layer.mix.weight
    arcs = torch.tensor(list(nx.disjoint_union_all(graphs).to_directed().edges)).T
    states = torch.randn(len(batch.patches), 4)
    torch.testing.assert_close(layer(states, batch), peer(states, arcs))


def test_tying_keeps_one_matrix_for_all_layers():
    data = training_data(varied(0))
    free, tied = (EgoCNN("cpu").fit(data, SMALL | {"tied": t}, 0, 1).network for t in (False, True))
    sizes = [sum(weight.numel() for weight in network.parameters()) for network in (free, tied)]
    assert sizes[0] - sizes[1] == 2 * (4 * 8 * 8)
    assert len(tied.filters) == 3 and all(each is tied.filters[0] for each in tied.filters)
    assert not torch.equal(tied.norms[1].mean, tied.norms[2].mean)


def test_the_lean_adam_equals_torchs():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    lean, plain = Adam([ours], 0.1, 0.01), torch.optim.Adam([theirs], 0.1, weight_decay=0.01)
    for _ in range(5):
        lean.step(ours.pow(4).sum())
        plain.zero_grad()
        theirs.pow(4).sum().backward()
        plain.step()
    torch.testing.assert_close(ours, theirs)


def test_gradient_evidence_is_the_state_times_its_gradient():
    data = training_data(varied(0))
    classifier = EgoCNN("cpu").fit(data, SMALL, 0, 1)
    network, batch = (
        classifier.network,
        Batch(classifier.encoder.encode_nodes(data.val).encoded, CPU),
    )
    states = torch.rand(data.val.nodes, 8, generator=torch.manual_seed(0)).round(decimals=1)
    leaf = states.clone().requires_grad_()
    parts = leaf.split(data.val.sizes.tolist())
    logits = network.logits(torch.stack([torch.cat([p.mean(0), p.amax(0)]) for p in parts]))
    classes = torch.arange(len(logits)) % 2
    (logits[range(len(logits)), classes] - logits.mean(1)).sum().backward()
    expected = (leaf.grad * states).relu()
    torch.testing.assert_close(gradient_evidence(network, states, batch, classes), expected)


def test_deconvolution_shares_evidence_among_the_inputs_that_raised_it():
    filters, excess = torch.tensor([[1.0, 3.0, -5.0, 2.0]]), torch.tensor([[20.0, 20.0, 9.0, 0.0]])
    shares = deconvolve(torch.tensor([[8.0]]), excess, filters, torch.ones(1))
    np.testing.assert_allclose(shares, [[2, 6, 0, 0]], atol=1e-3)


def test_tied_neighbours_share_a_slots_evidence_even_when_cut_off():
    star = graph_set([nx.star_graph(4)])
    keys = np.array([1, 0, 1, 1, 2, 3, 4, 5])  # leaf 2 comes first, and the other three tie
    values = torch.zeros(5, 3)
    values[0] = torch.tensor([5.0, 7.0, 3.0])
    np.testing.assert_allclose(slot_spreader(star, keys, 2)(values).ravel(), [5, 1, 7, 1, 1])


@pytest.mark.parametrize(
    "wrong", [{"layers": 0}, {"channels": 10**6}, {"tied": "yes"}, {"readout": "max"}, {"lr": 0}]
)
def test_impossible_values_are_named(wrong):
    with pytest.raises(InputError, match=f"algo.space.{next(iter(wrong))}"):
        EgoCNN().check(SMALL | wrong)
