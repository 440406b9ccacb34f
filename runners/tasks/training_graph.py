"""What a model remembers of its graph: enough to find its nodes again, and to see what changed."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from runners.algos.model import Model
from runners.arrays import Array, random_stream
from runners.errors import InputError
from runners.graphs.dataset import NodeDataset
from runners.graphs.graph import entries
from runners.graphs.match import Match
from runners.graphs.readers.nodes import Nodes
from runners.wording import counted, examples

SAMPLED_EDGES = 10_000  # by which the share that is gone is known to within about 0.01
MIN_SHARED = 0.1  # of the ids
MIN_KEPT = 0.2  # of the edges between them
MIN_TESTED = 20  # edges, to show that equal ids name other nodes
# A new run is due where more than these shares are new or gone.
DUE_NODES, DUE_EDGES = 0.25, 0.4


@dataclass(eq=False)
class TrainingGraph(Model):
    """
    text, bounds: the ids, as Arrow stores text.
    linked: a mask of the nodes that had an edge.
    sample: some of the `edges`, or all.
    """

    text: Array
    bounds: Array
    sides: Array | None
    side_names: list[str]
    directed: bool
    linked: Array
    edges: int
    sample: Array

    @classmethod
    def of(cls, data: NodeDataset) -> "TrainingGraph":
        graph, (_, bounds, text) = data.graph, pa.array(data.node_ids, pa.large_string()).buffers()
        size = min(graph.edges, SAMPLED_EDGES)
        sample = random_stream(0, "remembered edges").choice(graph.edge_list()[0], size, False)
        return cls(
            np.frombuffer(text, np.uint8),
            np.frombuffer(bounds, np.int64, graph.nodes + 1),
            graph.sides,
            [] if graph.sides is None else list(data.side_names),
            graph.directed,
            graph.degrees > 0,
            graph.edges,
            sample,
        )

    def aligned(self, data: NodeDataset) -> NodeDataset:
        """With the directions and the order of the sides that training had."""
        graph, names = data.graph, data.side_names
        if self.directed and not graph.directed:
            raise InputError(
                f"The model was trained on a directed graph, and {data.name} was read as an "
                "undirected one. It needs dataset.directed=true."
            )
        if graph.directed and not self.directed:
            graph = replace(graph, arcs=None)
        if graph.sides is not None and [*names[::-1]] == self.side_names != [*names]:
            graph, names = replace(graph, sides=~graph.sides), names[::-1]
        return replace(data, graph=graph, side_names=names)

    def match(self, data: NodeDataset) -> tuple[Match, list[str]]:
        """And notes on what has changed."""
        graph, count = data.graph, len(self.linked)
        ids = pa.LargeStringArray.from_buffers(count, *map(pa.py_buffer, (self.bounds, self.text)))
        asked = pa.array(data.node_ids, pa.large_string())
        numbers = Nodes(ids, self.sides).find(asked, graph.sides is not None and graph.sides)
        known = numbers >= 0
        now = np.full(count, -1)
        now[numbers[known]] = np.flatnonzero(known)
        tested = (ends := now[self.sample])[(ends >= 0).all(axis=1)]
        kept, shared = np.count_nonzero(entries(graph.adjacency, *tested.T)), int(known.sum())
        # A file of the new nodes' edges alone also lacks the old ones, but is no other graph.
        additions, refusal = graph.degrees[~known].sum() >= graph.edges / 2, ""
        if (graph.sides is None) != (self.sides is None):
            had = "one set of nodes" if self.sides is None else "two sides"
            refusal = f"it had {had}, as with dataset.bipartite={str(graph.sides is None).lower()}"
        elif shared < MIN_SHARED * min(count, graph.nodes):
            refusal = (
                f"they share {counted(shared, 'id')}. Its ids are like "
                f"{examples(ids[:3].to_pylist())}, and these like {examples(data.node_ids[:3])}"
            )
        elif len(tested) >= MIN_TESTED and kept < MIN_KEPT * len(tested) and not additions:
            refusal = (
                f"they share ids, but only {kept / len(tested):.0%} of its edges between them are "
                "left, so the ids may name other nodes"
            )
        refusal = refusal and (
            f"The model knows nodes by their ids, and {data.name} is no newer form of the graph "
            f"that it was trained on: {refusal}. Give that whole graph as it is now, or tune anew."
        )
        match = Match(numbers, known & self.linked[numbers], refusal)
        old_edges = min(round(kept / len(self.sample) * self.edges), graph.edges)
        return match, [] if refusal else self._changes(data, match, old_edges)

    def _changes(self, data: NodeDataset, match: Match, old_edges: int) -> list[str]:
        graph, shared = data.graph, int(np.count_nonzero(match.numbers >= 0))
        late = int(np.count_nonzero(~match.linked & (graph.degrees > 0) & (match.numbers >= 0)))
        new, gone = graph.nodes - shared, len(self.linked) - shared
        new_edges, lost_edges = 1 - old_edges / graph.edges, 1 - old_edges / self.edges
        if not (new or gone or new_edges or lost_edges):
            return []
        notes = [
            f"Since training, {counted(new, 'node is', 'nodes are')} new and {gone:,} gone; "
            f"{new_edges:.0%} of the edges are new, and {lost_edges:.0%} of the old ones gone."
        ]
        if late:
            notes.append(f"{counted(late, 'node has', 'nodes have')} edges for the first time.")
        if (new + late) / graph.nodes > DUE_NODES or max(new_edges, lost_edges) > DUE_EDGES:
            notes.append("The graph has changed so much that a new run is due.")
        if lost_edges > DUE_EDGES:
            notes.append("If this is only what was added, give the whole graph instead.")
        return notes
