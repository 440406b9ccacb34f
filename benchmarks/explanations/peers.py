"""Other measures of importance. Each is given all the trials, with the scores centred per graph."""

import warnings
from collections.abc import Callable

import numpy as np
import optuna
from optuna.importance import FanovaImportanceEvaluator, PedAnovaImportanceEvaluator

from benchmarks.explanations.functions import grid_shares
from runners.arrays import Array
from runners.explain.scored_trials import ScoredTrials
from runners.tuners.gaussian_process import GaussianProcess

GRID_POINTS = 8000


def gaussian_process(scored: ScoredTrials) -> Array:
    """Shares of the tuners' Gaussian process's mean. It is told which trials were full ones."""
    size = scored.points.shape[1]
    model = GaussianProcess(np.column_stack([scored.points, scored.on_full]), scored.centred)
    steps = round(GRID_POINTS ** (1 / size))
    grid = (np.indices([steps] * size).reshape(size, -1).T + 0.5) / steps
    values = model.mean(np.column_stack([grid, np.ones(len(grid))]))
    return grid_shares(values.reshape([steps] * size))


def fanova(scored: ScoredTrials) -> Array:
    return _optuna(scored, lambda: FanovaImportanceEvaluator(seed=0))


def ped_anova(scored: ScoredTrials) -> Array:
    return _optuna(scored, PedAnovaImportanceEvaluator)


def _optuna(scored: ScoredTrials, evaluator: Callable[[], object]) -> Array:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{axis}" for axis in range(scored.points.shape[1])]
    ranges = dict.fromkeys(names, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study(direction="maximize")
    for point, score in zip(scored.points.clip(0, 1), scored.centred, strict=True):
        params = dict(zip(names, point.tolist(), strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=ranges, value=score))
    with warnings.catch_warnings(action="ignore"):  # of experimental and deprecated features
        found = optuna.importance.get_param_importances(study, evaluator=evaluator())
    return np.array([found[name] for name in names])


PEERS = {"Gaussian process": gaussian_process, "fANOVA": fanova, "PED-ANOVA": ped_anova}
