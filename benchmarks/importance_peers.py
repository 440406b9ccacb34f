"""Other measures of importance. Each is given all the trials, with the scores centred per graph."""

import warnings
from collections.abc import Callable

import numpy as np
import optuna
from optuna.importance import FanovaImportanceEvaluator, PedAnovaImportanceEvaluator

from benchmarks.importance_functions import grid_shares
from runners.arrays import Array
from runners.explain.evidence import Evidence
from runners.tuners.gaussian_process import GaussianProcess

GRID_POINTS = 8000


def gaussian_process(evidence: Evidence) -> Array:
    """Shares of the tuners' Gaussian process's mean. It is told which trials were full ones."""
    size = evidence.points.shape[1]
    model = GaussianProcess(np.column_stack([evidence.points, evidence.on_full]), evidence.centred)
    steps = round(GRID_POINTS ** (1 / size))
    grid = (np.indices([steps] * size).reshape(size, -1).T + 0.5) / steps
    values = model.mean(np.column_stack([grid, np.ones(len(grid))]))
    return grid_shares(values.reshape([steps] * size))


def fanova(evidence: Evidence) -> Array:
    return _optuna(evidence, lambda: FanovaImportanceEvaluator(seed=0))


def ped_anova(evidence: Evidence) -> Array:
    return _optuna(evidence, PedAnovaImportanceEvaluator)


def _optuna(evidence: Evidence, evaluator: Callable[[], object]) -> Array:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{axis}" for axis in range(evidence.points.shape[1])]
    ranges = dict.fromkeys(names, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study(direction="maximize")
    for point, score in zip(evidence.points.clip(0, 1), evidence.centred, strict=True):
        params = dict(zip(names, point.tolist(), strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=ranges, value=score))
    with warnings.catch_warnings(action="ignore"):  # of experimental and deprecated features
        found = optuna.importance.get_param_importances(study, evaluator=evaluator())
    return np.array([found[name] for name in names])


PEERS = {"Gaussian process": gaussian_process, "fANOVA": fanova, "PED-ANOVA": ped_anova}
