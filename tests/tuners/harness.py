"""A study in miniature: made-up graphs, a score function and the trial loop."""

from dataclasses import dataclass

import numpy as np

from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Search

NODES = 20_000


@dataclass(frozen=True)
class MadeUpGraph:
    nodes: int

    @property
    def edges(self):
        return 5 * self.nodes

    @property
    def statistics(self):
        return np.array([self.nodes, self.edges, self.nodes / 2, 0.1, self.nodes**0.5, 1])

    @property
    def signature(self):
        return np.append(np.linspace(1, 1 / self.nodes**0.5, 10), self.nodes)


def search_for(tuner, space, seed=0, subgraphs=True, work=lambda params: 1.0, **more):
    graphs = {FULL: MadeUpGraph(NODES)}
    for position, request in enumerate(tuner.subgraph_requests(seed) if subgraphs else [], 1):
        graphs[f"{request.kind}{position}"] = MadeUpGraph(int(request.fraction * NODES))
    return Search(
        space, seed, graphs, lambda params, graph: work(params) * graphs[graph].nodes, **more
    )


def run(tuner, search, score, trials):
    """Returns the proposals and the history. `score(params, graph)` is None for a failure."""
    proposals, history = [], []

    def record(proposal):
        val = score(proposal.params, proposal.graph)
        proposals.append(proposal)
        error = None if val is None else 0.005
        history.append(Observation(proposal.graph, proposal.params, val, error))

    while batch := tuner.cheap_trials(search, history):
        for proposal in batch:
            record(proposal)
    for _ in range(int(min(trials, search.space.count))):
        record(tuner.full_trial(search, history))
    return proposals, history


def on_full(trials):
    return [trial for trial in trials if trial.graph == FULL]
