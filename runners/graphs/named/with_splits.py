"""Amazon Photo, and three graphs in the files of Platonov et al. (ICLR 2023), with their splits."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.errors import true_or_false
from runners.graphs.dataset import TEST, TRAIN, UNLISTED, VAL, Labels, NodeDataset, numbered
from runners.graphs.download import Remote, fetch
from runners.graphs.graph import Graph
from runners.graphs.readers.limits import reading
from runners.graphs.readers.merge import merge_rows

HETEROPHILY = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
REMOTES = {
    name: [Remote(f"{HETEROPHILY}/{name}.npz", sha256)]
    for name, sha256 in {
        "actor": "c350eef06b2c2a9bf8218be2b57cac6d4003d0922eb597a039e9123f75817816",
        "chameleon_filtered": "bf46f07e1fb5249280447e5fe3100f3e82fc4b93ad1e13ffcfdec924b6ac0bb5",
        "minesweeper": "e664c8dacf1e8ac466c2c09ed4b237bd2c5541f47a6eae9c6092cb87f16412b3",
    }.items()
}
DIRECTED_CHAMELEON = Remote(
    f"{HETEROPHILY}/chameleon_filtered_directed.npz",
    "5a2d40701407188f1661d37a326484b49cc15251e0dedaa7bd380873dac80f21",
)
REMOTES["amazon_photo"] = [
    Remote(
        "https://github.com/shchur/gnn-benchmark/raw/master/data/npz/amazon_electronics_photo.npz",
        magic=b"PK",
        saved_as="amazon_photo.npz",
    ),
    Remote(
        "https://github.com/LUOyk1999/tunedGNN/raw/main/medium_graph/data/amazon-photo_split.npz",
        "0609f6ab15ddabfe33a34f10d960d09499e634472f72104abb1f3be858127432",
    ),
]


def load_with_splits(name: str, folder: Path, directed: bool | None) -> NodeDataset:
    if directed is not None:
        true_or_false("dataset.directed", directed)
    stored: dict[str, Array] = {}
    arcs_apart = directed and name == "chameleon_filtered"
    for path in fetch(folder, [DIRECTED_CHAMELEON] if arcs_apart else REMOTES[name]):
        with reading(path, "a NumPy archive"), np.load(path) as archive:
            # Amazon Photo's own file may also hold pickled tables of names, which are not read.
            stored |= {
                key: archive[key]
                for key in archive.files
                if "idx_to" not in key and key != "metadata"
            }
    if name == "amazon_photo":
        arcs, features = _matrix(stored, "adj").nonzero(), _matrix(stored, "attr")
        classes, names = stored["labels"], stored["class_names"].tolist()
        masks = [
            np.isin(range(len(classes)), stored[key])[None] for key in ("train", "valid", "test")
        ]
    else:
        arcs, features = stored["edges"].T, csr_array(stored["node_features"], dtype=np.float32)
        classes, names = stored["node_labels"], list(numbered(stored["node_labels"].max() + 1))
        masks = [stored[f"{part}_masks"] for part in ("train", "val", "test")]
    merged = merge_rows(len(classes), arcs[0], arcs[1], directed=directed)
    return NodeDataset(
        name,
        Graph(merged.adjacency, features, arcs=merged.arcs),
        numbered(len(classes)),
        Labels(csr_array(classes[:, None] == np.arange(len(names))), names),
        notes=merged.notes,
        published_splits=np.select(masks, [TRAIN, VAL, TEST], UNLISTED).astype(np.int8),
    )


def _matrix(stored: dict[str, Array], prefix: str) -> csr_array:
    parts = tuple(stored[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, stored[f"{prefix}_shape"], np.float32).sorted_indices()
