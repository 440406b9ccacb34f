import networkx as nx
import numpy as np
import torch
from torch_geometric.data import Data

import eautogr

GRAPH = nx.empty_graph(150)
GRAPH.add_edges_from(nx.planted_partition_graph(3, 50, 0.2, 0.01, seed=0).edges)
CLASSES = np.arange(150) // 50
LABELS = {node: int(CLASSES[node]) for node in GRAPH if node % 5}
FEATURES = (np.random.default_rng(0).normal(size=(150, 4)) + np.eye(3, 4)[CLASSES]).astype("f")
PARTS = np.array(["train", "train", "val", "test", "test"] * 30)


def tune(*data, **keys):
    """Quick and quiet, in this process."""
    quick = {"algo": "arope", "tuner": "random", "trials": 1, "isolate": False, "progress": False}
    return eautogr.tune(*data, **quick | keys)


def pyg_data(masks=True, **changes):
    arrays = {"x": FEATURES, "y": CLASSES, "edge_index": np.array(GRAPH.to_directed().edges).T}
    arrays |= {f"{part}_mask": part == PARTS for part in ("train", "val", "test") if masks}
    return Data(**{name: torch.tensor(values) for name, values in (arrays | changes).items()})
