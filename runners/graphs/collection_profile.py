"""The `Profile` of some graphs of a collection."""

from functools import cached_property

import numpy as np

from runners.arrays import Array, random_stream
from runners.graphs.graph_set import GraphSet
from runners.graphs.signature import heat_signature
from runners.graphs.statistics import graph_statistics

SIGNATURE_GRAPHS = 200


class CollectionProfile:
    def __init__(self, graphs: GraphSet) -> None:
        self._graphs = graphs
        self.nodes = graphs.nodes
        self.edges = graphs.edges

    @cached_property
    def statistics(self) -> Array:
        """The mean of each graph's six features, then the number of graphs."""
        singles = map(self._graphs.take, np.arange(len(self._graphs))[:, None])
        features = [graph_statistics(single.union()) for single in singles]
        return np.append(np.mean(features, axis=0), len(self._graphs))

    @cached_property
    def signature(self) -> Array:
        """The heat trace of a union is the sum of its parts', so a sample of them estimates it."""
        sample = random_stream(0, "signature").permutation(len(self._graphs))[:SIGNATURE_GRAPHS]
        return np.append(heat_signature(self._graphs.take(sample).union())[:-1], self.nodes)
