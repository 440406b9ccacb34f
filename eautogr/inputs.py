"""The data of a call from Python: which reader takes it, and the user's objects behind its ids."""

import json
from collections.abc import Mapping
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from eautogr import components
from eautogr.config import FROM_PYTHON, READERS, Config, options
from runners.arrays import to_numpy
from runners.errors import InputError, unknown
from runners.files import publish, write_atomically
from runners.graphs.collections.molecules import MoleculeCollection
from runners.graphs.collections.objects import as_collection, read_graphs
from runners.graphs.collections.smiles import read_frame
from runners.graphs.dataset import Dataset, NodeDataset
from runners.graphs.readers import node_objects, objects
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.python_ids import PythonIds, are_integers
from runners.graphs.readers.smiles_columns import is_smiles_file, lists_molecules
from runners.graphs.readers.table import Table

IDS_FILE = "python_ids.json"
MASKS = {"train_mask": "train", "val_mask": "val", "valid_mask": "val", "test_mask": "test"}

Ids = dict[str, PythonIds]


class Inputs:
    """`labels=False` ignores those of a PyG `Data`, and so does `features=False`."""

    def __init__(
        self, graph: Any, labels: Any = None, features: Any = None, split: Any = None
    ) -> None:
        self.ids: Ids = {kind: PythonIds() for kind in ("node", "graph", "label")}
        self.attribute_names = features if _are_names(features) else None
        self.stored_config: Path | None = None
        self.notes: list[str] = []
        members = as_collection(graph)
        if objects.is_a(graph, "torch_geometric.data", "Dataset") and len(graph) == 1:
            graph, members = graph[0], None  # such as Planetoid's, whose nodes have the labels
        if _is_path(graph) and fspath(graph).endswith((".yaml", ".yml")):
            self.stored_config, graph = Path(graph).expanduser(), None
        self.graph: Any = members or graph
        self.split, self._many = split, bool(members)
        self.sources = {"labels": labels, "features": features}
        self._label_column: str | None = None
        self._given = labels, features
        self._molecules = False
        if not self._many:
            self._resolve_names(graph, labels, features)

    def _resolve_names(self, graph: Any, labels: Any, features: Any) -> None:
        """A word may name an attribute of the nodes, a column of the features, or a file."""
        if objects.is_pyg(graph):
            features = graph.x if features is None else features
            labels = node_objects.pyg_classes(graph.y) if labels is None else labels
        if isinstance(labels, str) and isinstance(features, pd.DataFrame) and labels in features:
            self._label_column, labels = labels, None
        sources = {"labels": labels, "features": features}
        for role, source in sources.items():
            if not _are_names(source) or (role == "labels" and not isinstance(source, str)):
                continue
            is_file = isinstance(source, str) and Path(source).expanduser().is_file()
            if not is_file and (objects.is_networkx(graph) or objects.is_pyg(graph)):
                names = [source] if isinstance(source, str) else source
                sources[role] = node_objects.node_attributes(graph, names, role)
            elif not is_file and role == "labels" and not Path(source).suffix:
                self._label_column, sources[role] = source, None
        self.sources = {role: s for role, s in sources.items() if s is not None and s is not False}

    def keys(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What the config says of these inputs. `given` may have the user's choice of a reader."""
        graph, values, dataset = self.graph, dict[str, Any](), given.get("dataset")
        dataset = dataset.get("name") if isinstance(dataset, Mapping) else dataset
        if _is_path(self.split) and Path(self.split).suffix:
            values["task.split_file"], self.split = fspath(self.split), False
        if dataset == "smiles" or (not dataset and ("smiles_column" in given or _is_smiles(graph))):
            return values | self._molecule_keys()
        if isinstance(graph, str) and graph.lower() in set(options("dataset")) - set(READERS):
            values["dataset"] = graph.lower()
        elif _is_path(graph):
            if not Path(graph).expanduser().exists() and fspath(graph).isidentifier():
                raise unknown("graph, neither a file nor a data set:", graph, options("dataset"))
            values["dataset"] = dataset or "file"
            values["dataset.path" if dataset == "tu" else "dataset.edges"] = fspath(graph)
        elif graph is not None:
            values |= {"dataset": "graphs" if self._many else "file", "dataset.edges": FROM_PYTHON}
        elif dataset is None and self.stored_config is None:
            raise InputError("graph is missing. To try eautogr out, give graph='demo'.")
        if self.sources and not self._many:
            if values.get("dataset", "file") not in READERS:
                raise InputError(f"{graph} brings its own data; leave labels and features out.")
            for role, source in self.sources.items():
                if dataset in READERS[1:] and not _is_path(source):
                    raise InputError(f"With dataset={dataset}, {role} must be a path.")
                values[f"dataset.{role}"] = fspath(source) if _is_path(source) else FROM_PYTHON
        if self._label_column:
            values["dataset.label_column"] = self._label_column
        return values

    def _molecule_keys(self) -> dict[str, Any]:
        """Words name columns of the table. Other labels become one."""
        (labels, features), self.sources = self._given, {}
        values: dict[str, Any] = {"dataset": "smiles", "dataset.path": self.graph}
        if _is_path(self.graph):
            values["dataset.path"] = fspath(self.graph)
        elif self.graph is not None:
            self._molecules, values["dataset.path"] = True, FROM_PYTHON
        if features is not None:
            if not _are_names(features):
                raise InputError("For molecules, features names columns of their table.")
            values["dataset.attribute_columns"] = features
        if isinstance(labels, str):
            values["dataset.label_column"] = labels
        elif labels is not None and labels is not False:
            if not self._molecules:
                raise InputError("For a file of molecules, labels names one of its columns.")
            self.sources["labels"] = labels
        return values

    def load(self, config: Config, **extra: Any) -> Dataset:
        files = ("_target_", "edges", "labels", "nodes", "path")
        keys = {k: v for k, v in (config["dataset"] | extra).items() if k not in files}
        if self._molecules:
            return read_frame(self.graph, self.sources.get("labels"), self.ids, **keys)
        if self._many:
            return read_graphs(
                self.graph, self.sources["labels"], self.sources["features"], self.ids, **keys
            )
        nodes, classes = self.ids["node"], self.ids["label"]
        readers = {
            "edges": partial(objects.read_edges, self.graph, nodes),
            "labels": partial(node_objects.read_labels, self.sources.get("labels"), nodes, classes),
            "features": partial(node_objects.read_features, self.sources.get("features"), nodes),
        }
        given = {"edges": self.graph} | self.sources
        in_memory = [role for role, s in given.items() if s is not None and not _is_path(s)]
        return components.load_dataset(config, **extra, **{r: readers[r] for r in in_memory})

    def split_table(self, data: Dataset, task: str) -> Table | None:
        """The user's own split, if it is in memory. A `Data`'s masks split its nodes."""
        split, kind = self.split, "node" if isinstance(data, NodeDataset) else "graph"
        if split is None and task == "classification" and objects.is_pyg(self.graph):
            split = self._from_masks(data.notes)
        if split is None or split is False:
            return None
        if isinstance(data, MoleculeCollection):
            return self._molecule_split(data)
        if isinstance(split, str):
            if not (objects.is_networkx(self.graph) or objects.is_pyg(self.graph)):
                raise InputError(
                    f"split={split!r} is no file. Give a path, a Series or a DataFrame."
                )
            split = node_objects.node_attributes(self.graph, [split], "split")
        if task == "link_prediction":
            return node_objects.split_table(split, self.ids["node"], None)
        texts = data.node_ids if isinstance(data, NodeDataset) else data.graph_ids
        order = [*self.ids[kind].objects] if len(self.ids[kind].objects) == len(texts) else texts
        items = Nodes(pa.array(order, pa.string()), complete=True)
        return node_objects.split_table(split, self.ids[kind], items, kind)

    def _molecule_split(self, data: MoleculeCollection) -> Table:
        """The table's own column of train and test, or else a value for each of its rows."""
        own, split, texts = data.own_split, self.split, data.rows["graph"]
        if own and (split is self.graph or (isinstance(split, str) and split in own.names)):
            return own
        if isinstance(split, str):
            raise InputError(f"split={split!r} is no file, and no column of train and test.")
        if isinstance(split, list | tuple | np.ndarray) and len(split) == len(texts):
            split = pd.Series(split, texts)
        items = Nodes(pa.array(texts, pa.string()), complete=True)
        return node_objects.split_table(split, self.ids["graph"], items, "graph")

    def _from_masks(self, notes: list[str]) -> pd.DataFrame | None:
        columns = {}
        for name in (name for name in MASKS if self.graph.get(name) is not None):
            mask = to_numpy(self.graph[name])
            if mask.ndim == 2:
                notes.append(f"{name} has {mask.shape[1]} columns; the first is used.")
                mask = mask[:, 0]
            if len(mask) != self.graph.num_nodes or not np.isin(mask, (0, 1)).all():
                raise InputError(f"The {name} of graph must hold a boolean for each node.")
            columns[name] = mask.astype(bool)
        return pd.DataFrame(columns).rename_axis("node") if columns else None


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _is_smiles(graph: Any) -> bool:
    if isinstance(graph, pd.DataFrame):
        return lists_molecules([*map(str, graph)])
    if _is_path(graph):
        return is_smiles_file(Path(graph))
    listed = isinstance(graph, list | tuple) or getattr(graph, "ndim", None) == 1
    return listed and any(isinstance(item, str) for item in graph)


def _are_names(value: Any) -> bool:
    listed = isinstance(value, list) and bool(value) and all(type(name) is str for name in value)
    return listed or isinstance(value, str)


def store_ids(folder: Path, ids: Ids) -> None:
    """So that `load` gives the same ids. Those that the tables give back as they are need none."""
    kept = {}
    for kind, own in ids.items():
        texts, values = list(own.objects), list(own.objects.values())
        restored = [*map(int, texts)] if are_integers(texts) else texts
        if values != restored or (kind != "label" and restored != sorted(restored)):
            kept[kind] = [
                value if _fits_json(value) else text for text, value in own.objects.items()
            ]

    def write(staged: Path) -> None:
        if kept:
            write_atomically(staged / IDS_FILE, json.dumps(kept))

    if kept or (folder / IDS_FILE).exists():
        publish(folder, write, outdated=[IDS_FILE])


def _fits_json(value: object) -> bool:
    return (
        all(map(_fits_json, value))
        if type(value) is tuple
        else type(value) in (str, int, float, bool)
    )


def stored_ids(content: bytes) -> Ids:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {kind: PythonIds(frozen(values)) for kind, values in json.loads(content).items()}
