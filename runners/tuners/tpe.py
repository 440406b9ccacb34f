"""Optuna's tree-structured Parzen estimator (Bergstra et al., 2011), on the full graph alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from runners.arrays import Params, random_stream
from runners.errors import InputError, whole_number
from runners.tuners.base import Observation, Proposal, Search, Tuner
from runners.tuners.candidates import first_untried
from runners.tuners.history import full_trials
from runners.tuners.space import Choice, Range, Space

MAX_ASKS = 5


@dataclass
class TPE(Tuner):
    """Each choice rebuilds an Optuna study from the history. Other settings are Optuna's own."""

    startup_trials: int

    def __post_init__(self) -> None:
        whole_number("tuner.startup_trials", self.startup_trials)
        if find_spec("optuna") is None:
            raise InputError("tuner=tpe needs Optuna. Install it with: pip install optuna")

    def sampler(self, seed: int) -> Any:
        from optuna.samplers import TPESampler

        return TPESampler(n_startup_trials=self.startup_trials, seed=seed)

    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        space, earlier = search.space, full_trials(history)
        scored = sum(trial.val is not None for trial in earlier)
        if scored < self.startup_trials:
            # Random search's own draws, so that a seed starts every full-graph tuner alike.
            return Proposal(first_untried(search, history), "Drawn at random, to start TPE off.")
        seed = int(random_stream(search.seed, "optuna", len(earlier)).integers(2**32))
        study = _rebuild_study(space, earlier, self.sampler(seed))
        asked = (_ask(space, study) for _ in range(MAX_ASKS))
        return Proposal(
            first_untried(search, history, map(space.encode, asked)),
            f"TPE: more like the best of {scored} trials than like the others.",
        )


def _rebuild_study(space: Space, history: Sequence[Observation], sampler: Any) -> Any:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for trial in history:
        if trial.val is not None:  # Optuna's samplers ignore failed trials
            params = {d.name: _to_optuna(d, trial.params[d.name]) for d in space.dimensions}
            study.add_trial(
                optuna.trial.create_trial(
                    params=params, distributions=_distributions(space), value=trial.val
                )
            )
    return study


def _ask(space: Space, study: Any) -> Params:
    values = study.ask(_distributions(space)).params
    return {
        d.name: d.choices[values[d.name]] if isinstance(d, Choice) else values[d.name]
        for d in space.dimensions
    }


def _to_optuna(dimension: Range | Choice, value: Any) -> Any:
    return dimension.choices.index(value) if isinstance(dimension, Choice) else value


def _distributions(space: Space) -> dict[str, Any]:
    """Choices go by their position, so that an ordered list keeps its order."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def distribution(dimension: Range | Choice) -> Any:
        if isinstance(dimension, Range):
            kind = IntDistribution if dimension.integer else FloatDistribution
            return kind(dimension.low, dimension.high, log=dimension.log)
        if dimension.ordered:
            return IntDistribution(0, len(dimension.choices) - 1)
        return CategoricalDistribution(range(len(dimension.choices)))

    return {dimension.name: distribution(dimension) for dimension in space.dimensions}
