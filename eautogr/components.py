"""Turn the parts of a config into the engine's objects, refusing what cannot work."""

import inspect
import sys
from importlib import import_module
from typing import Any

from eautogr.config import Config, job_config
from runners.algos.base import Algorithm
from runners.algos.function import NodeFunction
from runners.errors import InputError, true_or_false, whole_number
from runners.graphs.dataset import Dataset
from runners.study.loop import Budget
from runners.tasks.base import Task
from runners.tuners.base import Tuner
from runners.tuners.space import Space
from runners.workers.pool import Limits


def load_dataset(config: Config, **extra: Any) -> Dataset:
    try:
        return _build(config, "dataset", skip=(), **extra)
    except MemoryError:
        raise InputError("The memory ran out while reading. Free some, or use less data.") from None


def build_algorithm(config: Config) -> Algorithm:
    target = locate(config, "algo")
    if inspect.isfunction(target) and [*inspect.signature(target).parameters][:1] == ["data"]:
        if extra := set(config["algo"]) - {"name", "_target_", "space"}:
            raise InputError(f"A function takes no algo.{min(extra)}; put it in algo.space.")
        return NodeFunction(target)
    algorithm = _build(config, "algo", skip=("name", "space"))
    if not isinstance(algorithm, Algorithm):
        raise InputError(f"{config['algo']['_target_']} must be a subclass of NodeAlgorithm.")
    return algorithm


def build_space(config: Config) -> Space:
    entries = config["algo"].get("space")
    if not isinstance(entries, dict):
        raise InputError(
            "algo.space gives each hyperparameter a range, as in k: {low: 1, high: 9}."
        )
    return Space.parse(entries)


def build_tuner(config: Config) -> Tuner:
    tuner = _build(config, "tuner")
    if not isinstance(tuner, Tuner):
        raise InputError(f"{config['tuner']['_target_']} must be a subclass of Tuner.")
    return tuner


def build_task(config: Config, **extra: Any) -> Task:
    task: Task = _build(config, "task", **extra)
    return task


def settle_task(config: Config, data: Dataset) -> Config:
    """The config with `task=auto` replaced by the task that suits the data."""
    if config["task"]["name"] != "auto":
        return config
    task = job_config({"task": data.default_task})["task"]
    untouched = job_config({"task": "auto"})["task"]
    for key, value in config["task"].items():
        if value == untouched[key]:
            continue
        if key not in task:
            raise InputError(
                f"task.{key} does not apply to {task['name']}, which task=auto chose for "
                f"{data.name}. Leave it out, or name the task that you mean with task=."
            )
        task[key] = value
    return config | {"task": task}


def build_budget(config: Config) -> Budget:
    whole_number("seed", config["seed"], least=0, most=2**31 - 1)
    whole_number("trials", config["trials"], most=10_000)
    whole_number("export.top_links", config["export"]["top_links"], most=1000)
    if config["threads"] is not None:
        whole_number("threads", config["threads"], most=1024)
    for key in ("repeatable", "isolate"):
        true_or_false(key, config[key])
    for key in ("trial_timeout", "trial_memory", "time_budget"):
        limit, unit = config[key], "gigabytes" if key == "trial_memory" else "seconds"
        if limit is not None and not (type(limit) in (int, float) and limit > 0):
            raise InputError(f"{key} is a number of {unit} above 0, not {limit!r}.")
    limits = Limits(config["trial_timeout"], config["trial_memory"])
    if limits != Limits() and not config["isolate"]:
        raise InputError("trial_timeout and trial_memory need isolate=true.")
    formats = config["export"]["formats"]
    formats = [str(name) for name in formats] if isinstance(formats, list) else [str(formats)]
    threads, written = config["threads"] or usable_cores(), tuple(dict.fromkeys(["csv", *formats]))
    top_links = config["export"]["top_links"]
    return Budget(config["trials"], threads, top_links, written, config["time_budget"], limits)


def usable_cores() -> int:
    from loky import cpu_count  # heeds CPU affinity and container quotas

    return int(cpu_count())


def locate(config: Config, group: str) -> Any:
    """The class or function that a group's `_target_` names."""
    if config["config_dir"] and config["config_dir"] not in sys.path:
        sys.path.insert(0, config["config_dir"])
    target = str(config[group].get("_target_"))
    module, _, name = target.rpartition(".")
    if not module:
        raise InputError(f"The {group}'s YAML needs a _target_ of the form module.Class.")
    if module == "__main__" or "<" in target or {"_state_", "_constants_"} & set(config[group]):
        raise InputError(
            f"This {group} was a Python object, so only eautogr.tune can run it again."
        )
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"Cannot import {target}, the {group}'s _target_: {error}") from error


def _build(config: Config, group: str, skip: tuple[str, ...] = ("name",), **extra: Any) -> Any:
    target = locate(config, group)
    settings = {k: v for k, v in config[group].items() if k not in ("_target_", *skip)} | extra
    for key, value in settings.items():
        if isinstance(value, str) and value == "???":
            raise InputError(f"This {group} needs {group}.{key}=FILE.")
    try:
        inspect.signature(target).bind(**settings)
    except TypeError as error:
        raise InputError(f"The {group}'s keys do not fit {target.__name__}: {error}.") from error
    if inspect.isabstract(target):
        raise InputError(f"{target.__name__} lacks {', '.join(target.__abstractmethods__)}().")
    return target(**settings)
