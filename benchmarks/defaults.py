"""The engine's classes, with the defaults of their YAML files filled in."""

from functools import partial

from eautogr.components import locate
from eautogr.config import job_config


def _with_defaults(group: str, name: str) -> partial:
    config = job_config({group: name})
    others = ("name", "_target_", "space", "device")
    keys = {key: value for key, value in config[group].items() if key not in others}
    return partial(locate(config, group), **keys)


Classification = _with_defaults("task", "classification")
LinkPrediction = _with_defaults("task", "link_prediction")
GraphClassification = _with_defaults("task", "graph_classification")
AutoNE = _with_defaults("tuner", "autone")
BayesOpt = _with_defaults("tuner", "bayesopt")
EAutoGR = _with_defaults("tuner", "eautogr")
EAutoGRPlus = _with_defaults("tuner", "eautogr_plus")
TPE = _with_defaults("tuner", "tpe")
EgoCNN = _with_defaults("algo", "egocnn")
GAT = _with_defaults("algo", "gat")
