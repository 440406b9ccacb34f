"""The data sets of one graph that are known by name. Each lives in `data_dir/NAME`."""

from pathlib import Path

from scipy.io import loadmat
from scipy.sparse import coo_array, csr_array

from runners.errors import unknown
from runners.graphs.dataset import Labels, NodeDataset, numbered
from runners.graphs.download import Remote, fetch
from runners.graphs.graph import Graph
from runners.graphs.named.demo import generate_demo
from runners.graphs.named.planetoid import SHA256, load_planetoid
from runners.graphs.named.with_splits import REMOTES, load_with_splits
from runners.graphs.readers.limits import reading
from runners.graphs.readers.merge import merge_rows

MATLAB = {
    "blogcatalog": Remote(
        "https://github.com/phanein/deepwalk/raw/master/example_graphs/blogcatalog.mat",
        sha256="d4f4fb89ce1ccd4b7e2a183386c000773cc9362cc61f1be5b246a6d9c259da8f",
    ),
    "ppi": Remote("https://snap.stanford.edu/node2vec/Homo_sapiens.mat", magic=b"MATLAB"),
    "wikipedia": Remote("https://snap.stanford.edu/node2vec/POS.mat", magic=b"MATLAB"),
}


def load(
    name: str,
    data_dir: str | Path = "datasets",
    weighted: bool = False,
    directed: bool | None = False,
) -> NodeDataset:
    """Read a data set, downloading what is missing.

    Only Wikipedia has weights to ask for, and only Chameleon and Amazon Photo have directions.
    """
    folder = Path(data_dir).expanduser() / name
    if name == "demo":
        return generate_demo()
    if name in SHA256:
        return load_planetoid(name, folder)
    if name in REMOTES:
        return load_with_splits(name, folder, directed)
    if name not in MATLAB:
        raise unknown("data set", name, ["demo", *SHA256, *REMOTES, *MATLAB])
    (path,) = fetch(folder, [MATLAB[name]])
    with reading(path, "a MATLAB file"):
        content = loadmat(path)
        arcs, groups = coo_array(content["network"]), csr_array(content["group"] != 0)
    merged = merge_rows(arcs.shape[0], arcs.row, arcs.col, arcs.data if weighted else None)
    labels = Labels(groups, list(numbered(groups.shape[1])))
    graph = Graph(merged.adjacency)
    return NodeDataset(name, graph, numbered(graph.nodes), labels, notes=merged.notes)
