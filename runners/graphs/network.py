"""A data set of one graph: the graph, and what is known of its nodes and edges."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class Labels:
    """A boolean nodes × classes matrix; a node with an empty row is unlabelled."""

    matrix: csr_array
    names: list[str]

    @property
    def counts(self) -> Array:
        return np.diff(self.matrix.indptr)

    @property
    def labelled(self) -> Array:
        return np.flatnonzero(self.counts)

    @property
    def multi_label(self) -> bool:
        return bool((self.counts > 1).any())


@dataclass(frozen=True, eq=False)
class FirstSeen:
    """When each edge of `Graph.edge_list` first appeared, and its weight at that time."""

    times: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Network:
    """
    node_ids: the user's own id of each node, as an object array of str. In a two-sided graph
        an id may stand once on each side.
    side_names: what the user calls the two sides of a two-sided graph.
    feature_schema: JSON-able record of how table columns became `graph.features`.
    files: the input files by role; their contents are part of a study's identity.
    notes: short sentences on what was merged or set aside while reading.
    """

    name: str
    graph: Graph
    node_ids: Array
    labels: Labels | None = None
    first_seen: FirstSeen | None = None
    side_names: tuple[str, str] = ("source", "target")
    feature_schema: list[dict[str, Any]] | None = None
    files: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> dict[str, int]:
        return {"nodes": self.graph.nodes, "edges": self.graph.edges}

    @property
    def default_task(self) -> str:
        return "link_prediction" if self.labels is None else "classification"

    def describe(self) -> list[str]:
        """What was read, a line for each fact."""
        return self.notes
