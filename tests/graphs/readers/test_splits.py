import numpy as np
import pytest

from runners.errors import InputError
from runners.graphs.readers.splits import read_edge_split, read_node_split
from tests.graphs.readers.files import by_pair, graph_of, read, write

EDGES = "source,target\n007,7\n7,NA\nNA,Zoë\nZoë,007\nx,x\n"


def split(tmp_path, reader, text, edges=EDGES, **options):
    dataset = read(tmp_path, edges, **options)
    parts = reader(write(tmp_path / "split.csv", text), dataset)
    assert parts.dtype == np.int8
    return by_pair(dataset, parts) if reader is read_edge_split else parts.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "node,split\n007,train\nNA,val\nZoë,test\n",
        "007 TRAIN\nNA Validation\nZoë Test\n007 train\n",
        "\ufeffset;paper\r\ntrain;007\r\ndev;NA\r\ntest;Zoe\u0308\r\n;7\r\n",
        "id,label,split\n007,test,train\nNA,b,valid\nZoë,a,test\n",
    ],
)
def test_a_split_of_nodes(tmp_path, text):
    assert split(tmp_path, read_node_split, text) == [0, -1, 1, 2, -1]


@pytest.mark.parametrize("header", ["source,target,split\n", "u,v,set\n", ""])
def test_a_split_of_edges_ignores_direction(tmp_path, header):
    text = f"{header}7,007,train\n7,NA,val\n007,Zoë,test\nZoë,007,test\nx,x,train\n"
    expected = graph_of(("007", "7", 0), ("7", "NA", 1), ("007", "Zoë", 2), ("NA", "Zoë", -1))
    assert split(tmp_path, read_edge_split, text) == expected


def test_a_split_of_a_two_sided_graph_keeps_the_sides_apart(tmp_path):
    dataset = read(tmp_path, "user,item\n1,1\n1,2\n2,1\n", bipartite=True)
    path = write(tmp_path / "split.csv", "item,user,split\n1,1,train\n2,1,val\n1,2,test\n")
    assert read_edge_split(path, dataset).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (
            read_node_split,
            "node,split\n7,train\n07,test\n",
            "line 3: '07' in column 'node' is not a node",
        ),
        (read_node_split, "who,val\n7,train\nNA,test\n", "'who'"),
        (
            read_node_split,
            "node,split\n7,train\nNA,holdout\n",
            "line 3: 'holdout' in column 'split'",
        ),
        (
            read_node_split,
            "node,split\n7,train\nNA,val\n7,test\n",
            "line 4: '7', 'test' is in another part in line 2",
        ),
        (read_node_split, "source,target,split\n007,7,train\nNA,Zoë,test\n", "split of edges"),
        (
            read_edge_split,
            "source,target,split\n007,7,train\n7,007,test\n",
            "line 3: '7', '007', 'test'",
        ),
        (read_edge_split, "source,target,split\n007,NA,train\n", "line 2: the graph has no edge"),
        (
            read_edge_split,
            "source,target,split\n007,q,train\n",
            "line 2: 'q' in column 'target' is not a node",
        ),
        (read_edge_split, "node,split\n007,train\n", "a column for each end"),
    ],
)
def test_a_bad_split_names_file_and_line(tmp_path, reader, text, cause):
    with pytest.raises(InputError) as caught:
        split(tmp_path, reader, text)
    assert cause in str(caught.value) and "split.csv" in str(caught.value)
