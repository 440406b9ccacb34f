"""Run a tuner against a table. Each proposal is moved to the nearest stored configuration.

The tuner is told which configuration was run, and gets that real trial's score: nothing is
interpolated. A proposal for the full graph takes an unused configuration, unless it nearly repeats
an earlier trial. Then it gets that trial's score again, and so is wasted, as in a real study.
"""

import time
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.tuners.table import StoredGraph, Table
from runners.arrays import Array, Params
from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Search, Tuner
from runners.tuners.space import Space

NEAR = 0.06  # a trial within this share of every range of an earlier one is a near-repeat


@dataclass(frozen=True)
class StoredSpace(Space):
    """Decodes to the configurations that the subgraphs were run with."""

    stored: StoredGraph

    def decode(self, point: Array) -> Params:
        return self.stored.configurations[self.stored.nearest(point, [])]


@dataclass
class Replay:
    """For each full trial: its row in the table, all seconds until it ended, and its choice's."""

    search: Search
    history: list[Observation] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    elapsed: list[float] = field(default_factory=list)
    choosing: list[float] = field(default_factory=list)


def replay(
    tuner: Tuner,
    table: Table,
    seed: int,
    trials: int,
    seconds: float = 0,
    start: Params | None = None,
) -> Replay:
    """Goes on until both `trials` full trials and `seconds` in all are spent."""
    graphs = {FULL: table.full} | subgraphs_for(tuner, table, seed)

    def work(params: Params, name: str) -> float:
        return table.algorithm.work(params, graphs[name].nodes, graphs[name].edges)

    run = Replay(Search(table.space, seed, graphs, work, table.algorithm.in_effect, start))
    spent = _cheap_phase(tuner, run, graphs)
    while (len(run.rows) < trials or spent < seconds) and len(run.rows) < len(table.full.val):
        clock = time.process_time()
        proposal = tuner.full_trial(run.search, run.history)
        run.choosing.append(time.process_time() - clock)
        point = table.space.encode(proposal.params)
        gaps = np.abs(table.full.points[run.rows] - point).max(axis=1)
        repeats = gaps.min(initial=1) < NEAR
        row = run.rows[gaps.argmin()] if repeats else table.full.nearest(point, run.rows)
        spent += run.choosing[-1] + table.full.seconds[row]
        run.history.append(table.full.observation(FULL, row))
        run.rows.append(row)
        run.elapsed.append(float(spent))
    return run


def subgraphs_for(tuner: Tuner, table: Table, seed: int) -> dict[str, StoredGraph]:
    """A different stored subgraph for each request: of its kind, and as near its size as can be."""
    requests = tuner.subgraph_requests(seed)
    names = [name for name in table.graphs if name != FULL]
    misfit = np.zeros((len(requests), len(names)))
    for row, column in np.ndindex(misfit.shape):
        request, stored = requests[row], table.graphs[names[column]]
        misfit[row, column] = (stored.kind != request.kind) + (
            stored.fraction - request.fraction
        ) ** 2
    return {
        f"{requests[row].kind}{row + 1}": table.graphs[names[column]]
        for row, column in zip(*linear_sum_assignment(misfit), strict=True)
        if misfit[row, column] < 1
    }


def _cheap_phase(tuner: Tuner, run: Replay, graphs: dict[str, StoredGraph]) -> float:
    """Returns its seconds: cutting the subgraphs, choosing their trials and running them."""
    if not run.search.subgraphs:
        return 0.0
    space = run.search.space
    stored = StoredSpace(space.dimensions, space.fixed, graphs[run.search.subgraphs[0]])
    search = replace(run.search, space=stored)
    spent = sum(graph.cut_seconds for graph in graphs.values())
    while True:
        start = time.process_time()
        proposals = tuner.cheap_trials(search, run.history)
        spent += time.process_time() - start
        if not proposals:
            return spent
        for proposal in proposals:
            graph = graphs[proposal.graph]
            row = graph.configurations.index(proposal.params)
            run.history.append(graph.observation(proposal.graph, row))
            spent += graph.seconds[row]
