"""The `Profile` of a single graph."""

from functools import cached_property

from runners.arrays import Array
from runners.graphs.graph import Graph
from runners.graphs.signature import heat_signature
from runners.graphs.statistics import graph_statistics


class GraphProfile:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.nodes = graph.nodes
        self.edges = graph.edges

    @cached_property
    def statistics(self) -> Array:
        return graph_statistics(self._graph)

    @cached_property
    def signature(self) -> Array:
        return heat_signature(self._graph)
