"""Made-up studies for the explanation tests."""

import numpy as np

from runners.explain.explanation import explain
from runners.graphs.profile import FULL
from runners.trial import Trial
from runners.tuners.space import Space
from tests.tuners.harness import MadeUpGraph

UNIT = {"low": 0.0, "high": 1.0}
CUBE = Space.parse({"a": UNIT, "b": UNIT, "c": UNIT})


def trials_of(space, score, full=10, cheap=0, on_subgraphs=None, error=0.002, seed=0):
    """Uniform draws with noise of size `error`. A score of None is a failure."""
    rng = np.random.default_rng(seed)
    trials = []
    for number, graph in enumerate([f"walk{i % 3}" for i in range(cheap)] + [FULL] * full, 1):
        params = space.decode(rng.random(len(space.dimensions)))
        val = (score if graph == FULL else on_subgraphs or score)(params)
        if val is None:
            trials.append(Trial(number, graph, "failed", params))
            continue
        shift = 0 if graph == FULL else -0.05 * (1 + int(graph[-1]))
        val += shift + rng.normal(0, error)
        trials.append(Trial(number, graph, "ok", params, val, test=rng.random(), val_se=error))
    return trials


def explained(space, trials, seed=0, ablations=()):
    names = dict.fromkeys([FULL, *(trial.graph for trial in trials)])
    graphs = {name: MadeUpGraph(20_000 // place) for place, name in enumerate(names, 1)}
    return explain(space, graphs, trials, seed, ablations)


def shares(explanation):
    return {row.param: row.share for row in explanation.importance}
