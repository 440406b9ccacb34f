"""AutoNE (Tu et al., KDD 2019): one Gaussian process over hyperparameters and graph signatures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runners.arrays import Array
from runners.errors import non_negative
from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Proposal, Search
from runners.tuners.bayesopt import highest_bound
from runners.tuners.gaussian_process import GaussianProcess
from runners.tuners.history import Samples, capped_history
from runners.tuners.random_search import startup_trial
from runners.tuners.walk_transfer import WalkTransfer, enough_to_learn, min_max


@dataclass
class AutoNE(WalkTransfer):
    """The kernel is Matérn-5/2(hyperparameters) × Matérn-5/2(NetLSD signature)."""

    kappa: float

    def __post_init__(self) -> None:
        super().__post_init__()
        non_negative("tuner.kappa", self.kappa)

    def subgraph_weights(self, search: Search) -> Array:
        return np.ones(len(search.subgraphs))

    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        space = search.space
        samples = Samples.of(space, capped_history(history))
        if not enough_to_learn(samples):
            return startup_trial(search, history)
        signatures = scaled_signatures(search)

        def inputs(points: Array, graphs: Sequence[str]) -> Array:
            return np.hstack([space.model_inputs(points), [signatures[name] for name in graphs]])

        # The heat trace shares one length scale, and the number of nodes has its own.
        tuned, times = len(space.dimensions), len(signatures[FULL]) - 1
        process = GaussianProcess(
            inputs(samples.points, list(samples.graphs)),
            samples.scores,
            owners=np.append(space.input_owners, [tuned] * times + [tuned + 1]),
            factors=np.array([0] * tuned + [1, 1]),
        )

        def predict(points: Array) -> tuple[Array, Array]:
            return process.predict(inputs(points, [FULL] * len(points)))

        return highest_bound(search, history, samples, predict, self.kappa)


def scaled_signatures(search: Search) -> dict[str, Array]:
    """The heat trace, already between 0 and 1, then log(1 + nodes) scaled to that range too."""
    if not search.subgraphs:
        return {FULL: np.zeros(1)}
    signatures = {name: graph.signature for name, graph in search.graphs.items()}
    sizes = min_max({name: np.log1p(vector[-1:]) for name, vector in signatures.items()})
    return {name: np.append(vector[:-1], sizes[name]) for name, vector in signatures.items()}
