import sys

import pytest

from benchmarks.defaults import TPE
from runners.arrays import random_stream
from runners.errors import InputError
from runners.tuners.space import Space
from tests.tuners.harness import run, search_for


def test_it_proposes_what_optuna_would():
    optuna = pytest.importorskip("optuna")
    space = Space.parse({"n": {"low": 1, "high": 99}, "lr": {"low": 1e-4, "high": 1, "log": True}})
    tuner = TPE()
    proposals, history = run(tuner, search_for(tuner, space), lambda p, graph: p["n"] / 100, 6)

    def objective(trial):
        n = trial.suggest_int("n", 1, 99)
        trial.suggest_float("lr", 1e-4, 1, log=True)
        return n / 100

    seed = int(random_stream(0, "optuna", 5).integers(2**32))
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in history[:5]:
        study.enqueue_trial(trial.params)
    study.optimize(objective, n_trials=6)
    assert proposals[5].params == pytest.approx(study.trials[5].params, rel=1e-3)


def test_without_optuna_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match="pip install optuna"):
        TPE()
