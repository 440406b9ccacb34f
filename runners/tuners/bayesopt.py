"""Bayesian optimisation on the full graph alone (Snoek et al., 2012)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runners.arrays import Array, random_stream
from runners.errors import non_negative, whole_number
from runners.tuners.base import Observation, Proposal, Search, Tuner
from runners.tuners.candidates import first_untried, ranked_points
from runners.tuners.gaussian_process import GaussianProcess
from runners.tuners.history import Samples, capped_history, full_trials
from runners.tuners.random_search import startup_trial


@dataclass
class BayesOpt(Tuner):
    """Random trials, then the highest mean + `kappa` · deviation of a Gaussian process."""

    startup_trials: int
    kappa: float

    def __post_init__(self) -> None:
        whole_number("tuner.startup_trials", self.startup_trials)
        non_negative("tuner.kappa", self.kappa)

    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        space = search.space
        samples = Samples.of(space, capped_history(full_trials(history)))
        if len(samples.scores) < self.startup_trials or not samples.varied:
            return startup_trial(search, history)
        inputs = space.model_inputs(samples.points)
        process = GaussianProcess(inputs, samples.scores, space.input_owners)

        def predict(points: Array) -> tuple[Array, Array]:
            return process.predict(space.model_inputs(points))

        return highest_bound(search, history, samples, predict, self.kappa)


def highest_bound(
    search: Search,
    history: Sequence[Observation],
    samples: Samples,
    predict: Callable[[Array], tuple[Array, Array]],
    kappa: float,
) -> Proposal:
    """The untried configuration with the highest upper confidence bound."""

    def bound(points: Array) -> Array:
        mean, deviation = predict(points)
        return mean + kappa * deviation

    random = random_stream(search.seed, "upper bound", len(history))
    ranked = ranked_points(search.space, bound, samples.points, random)
    params = first_untried(search, history, ranked)
    mean, deviation = predict(search.space.encode(params)[None])
    return Proposal(
        params,
        f"Highest upper confidence bound of a model of {len(samples.scores)} trials.",
        predicted=float(np.clip(mean[0], 0, 1)),
        uncertainty=float(deviation[0]),
    )
