from datetime import UTC, datetime

import networkx as nx
import numpy as np
import pytest

from tests.graphs.readers.files import by_pair, graph_of, read, refusal, said, weights


def test_an_extra_column_is_a_weight_only_if_it_is_called_so(tmp_path):
    text = "from,to,score\na,b,3\nb,c,4\n"
    assert weights(read(tmp_path, text)) == graph_of("ab", "bc")
    assert "set aside 1 column ('score')" in said(read(tmp_path, text))
    weighted = graph_of(("a", "b", 3), ("b", "c", 4))
    assert weights(read(tmp_path, text, weight_column="Score")) == weighted
    assert weights(read(tmp_path, "a b 3\nb c 4\n", weight_column="3")) == weighted
    signs = "from,to,weight\na,b,-1\nb,c,1\n"
    assert weights(read(tmp_path, signs, weight_column="none")) == graph_of("ab", "bc")
    assert "It has 'from', 'to', 'score'" in refusal(tmp_path, text, weight_column="sore")


@pytest.mark.parametrize(
    "text",
    [
        "id,source,target\n1,a,b\n2,b,c\n",
        "when,sender_id,receiver_id\n9,a,b\n8,b,c\n",
        "gene1,gene2,source\na,b,lab\nb,c,lab\n",
        "who,where,from,to\na,b,2020-01-01,2020-02-01\nb,c,2020-01-01,2020-03-01\n",
        ":START_ID,role,:END_ID\na,boss,b\nb,peer,c\n",
    ],
)
def test_the_ends_are_found_by_name(tmp_path, text):
    assert weights(read(tmp_path, text)) == graph_of("ab", "bc")


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("id,x,y\n1,a,b\n2,b,c\n", ("x", "y")),
        ("a knows b\nb knows c\n", ("1", "3")),
        ("2020-01-01,a,b\n2020-01-02,b,c\n", ("2", "3")),
    ],
)
def test_unclear_ends_are_asked_about(tmp_path, text, ends):
    assert "dataset.source_column" in refusal(tmp_path, text)
    dataset = read(tmp_path, text, source_column=ends[0], target_column=ends[1])
    assert weights(dataset) == graph_of("ab", "bc")


def test_naming_a_column_shows_that_there_is_a_header(tmp_path):
    text = "cat,dog\ntom,rex\ntom,fido\n"
    dataset = read(tmp_path, text, source_column="cat", target_column="dog")
    assert weights(dataset) == graph_of(("tom", "rex"), ("tom", "fido"))


def test_repeats_and_reverse_rows_add_up_and_are_counted(tmp_path):
    text = "source,target,weight\na,b,1\na,b,2\nb,a,4\nb,c,1\nd,d,9\nc,e,0\n"
    dataset = read(tmp_path, text)
    assert weights(dataset) == graph_of(("a", "b", 7), "bc")
    for fact in ("1 duplicate", "1 reverse edge", "1 loop", "1 edge of weight 0", "2 isolated"):
        assert fact in said(dataset)
    assert weights(read(tmp_path, text, weight_column="none")) == graph_of("ab", "bc", "ce")


def test_a_symmetric_listing_keeps_its_weights(tmp_path):
    text = "source,target,weight\na,b,2\nb,a,2\nb,c,3\nc,b,3\n"
    assert weights(read(tmp_path, text)) == graph_of(("a", "b", 2), ("b", "c", 3))
    directed = text.replace("c,b,3", "c,b,1")
    assert weights(read(tmp_path, directed)) == graph_of(("a", "b", 4), ("b", "c", 4))


def test_a_tiny_weight_keeps_its_edge(tmp_path):
    assert read(tmp_path, "from,to,weight\na,b,1e-80\nb,c,1\n").graph.edges == 2


def test_a_mark_that_could_be_decimal_or_thousands_is_asked_about(tmp_path):
    text = 'from,to,weight\na,b,900\nb,c,"1,250"\n'
    assert "line 3" in refusal(tmp_path, text) and "dataset.decimal" in refusal(tmp_path, text)
    assert max(weights(read(tmp_path, text, decimal="point")).values()) == 1250
    assert min(weights(read(tmp_path, text, decimal="comma")).values()) == 1.25
    assert "dataset.decimal" in refusal(tmp_path, "from;to;weight\na;b;900\nb;c;1.250\n")


def test_numbers_as_ids_keep_their_gaps_and_their_zeros(tmp_path):
    assert list(read(tmp_path, "10 2\n2 0\n0 9\n").node_ids) == ["0", "2", "9", "10"]
    chain = "".join(f"{i} {i + 1}\n" for i in range(1500))
    for odd in ("007", "+7", "7.0", "99999999999999999999", "999999999"):
        dataset = read(tmp_path, f"{chain}7 {odd}\n")
        assert dataset.graph.nodes == 1502 and frozenset(("7", odd)) in weights(dataset)


def test_the_summary_agrees_with_networkx(tmp_path):
    graph = nx.gnm_random_graph(200, 150, seed=1)
    graph.add_edges_from((node, node) for node in list(nx.isolates(graph)))
    dataset = read(tmp_path, "\n".join(nx.generate_edgelist(graph, data=False)))
    sizes = sorted(map(len, nx.connected_components(graph)))
    assert dataset.describe()[:2] == [
        "200 nodes, 150 undirected edges",
        f"{len(sizes)} components (the largest has {sizes[-1]} nodes), "
        f"{sizes.count(1)} isolated nodes",
    ]


def test_user_7_is_not_item_7(tmp_path):
    dataset = read(tmp_path, "user,item\n7,7\n7,8\n8,7\n", bipartite=True)
    assert list(dataset.node_ids) == ["7", "8", "7", "8"]
    assert dataset.graph.sides.tolist() == [False, False, True, True]
    assert dataset.graph.edge_list()[0].tolist() == [[0, 2], [0, 3], [1, 2]]
    assert dataset.side_names == ("user", "item")


def test_an_edge_is_first_seen_with_the_weight_it_had_then(tmp_path):
    text = "from,to,weight,t\na,b,10,9\nb,a,1,3\na,b,2,3\nb,c,5,7\nc,c,1,0\n"
    dataset = read(tmp_path, text, time_column="t")
    assert weights(dataset) == graph_of(("a", "b", 13), ("b", "c", 5))
    assert by_pair(dataset, dataset.first_seen.times) == graph_of(("a", "b", 3), ("b", "c", 7))
    assert by_pair(dataset, dataset.first_seen.weights) == graph_of(("a", "b", 3), ("b", "c", 5))


def times_of(tmp_path, cells, **options):
    text = "from;to;t\n" + "".join(f"0;{i + 1};{cell}\n" for i, cell in enumerate(cells))
    return read(tmp_path, text, time_column="t", **options).first_seen.times


DAYS = [datetime(2024, 3, 2, tzinfo=UTC), datetime(2023, 12, 25, tzinfo=UTC)]
STYLES = "%Y-%m-%d|%Y/%m/%d|%d/%m/%Y|%m/%d/%y|%d.%m.%Y %H:%M|%d %b %Y|%B %d, %Y|%Y-%m-%dT%H:%M:%SZ"


@pytest.mark.parametrize("style", STYLES.split("|"))
def test_dates_in_any_clear_style(tmp_path, style):
    times = times_of(tmp_path, [day.strftime(style) for day in DAYS])
    assert times.tolist() == [day.timestamp() for day in DAYS]


def test_time_zones_count(tmp_path):
    assert np.diff(times_of(tmp_path, ["2024-03-02T12:00+02:00", "2024-03-02T11:00Z"])) == [3600]


def test_dates_that_could_be_read_two_ways_are_asked_about(tmp_path):
    cells = ["01/02/2024", "02/01/2024"]
    assert "dataset.time_format" in refusal(tmp_path, cells, reader=times_of)
    assert np.diff(times_of(tmp_path, cells, time_format="%m/%d/%Y")) == [30 * 86400]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", ""],
        ["1", "soon"],
        ["2024-01-01", "today"],
        ["2024-01-01", "2024-13-01"],
        ["25/01/2024", "01/25/2024"],
    ],
)
def test_a_bad_time_names_its_line(tmp_path, cells):
    assert "line 3" in refusal(tmp_path, cells, reader=times_of)


def test_ids_in_another_case_are_other_nodes_and_the_summary_says_so(tmp_path):
    dataset = read(tmp_path, "from,to\nAnn,Bob\nann,Bob\n")
    assert dataset.graph.nodes == 3 and "letter case alone ('Ann', 'ann')" in said(dataset)
