"""The tuners compared. Optuna's samplers enter twice, with 3 and with 5 start-up trials."""

from typing import Any

from eautogr.components import build_tuner
from eautogr.config import compose_job
from runners.tuners.base import Tuner
from runners.tuners.tpe import TPE

OURS = "eautogr_plus"
BUILT_IN = (OURS, "eautogr", "eautogr_literal", "autone", "random", "bayesopt")
STARTUP_TRIALS = (3, 5)


class OptunaGP(TPE):
    def sampler(self, seed: int) -> Any:
        from optuna.samplers import GPSampler

        return GPSampler(n_startup_trials=self.startup_trials, seed=seed)


KEYS = {"eautogr_literal": ["tuner=eautogr", "tuner.min_distance=0", "tuner.standardise=false"]}
OPTUNA = {"tpe": TPE, "optuna_gp": OptunaGP}
VARIANTS = {name: [name] for name in BUILT_IN} | {
    name: [f"{name}-{count}" for count in STARTUP_TRIALS] for name in OPTUNA
}


def make_tuner(variant: str) -> Tuner:
    name, _, count = variant.partition("-")
    keys = KEYS.get(name, [f"tuner={name}"])
    return OPTUNA[name](int(count)) if count else build_tuner(compose_job(keys))
