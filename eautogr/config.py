"""Compose a job's config: Hydra picks the YAMLs, and each value is checked as it is set."""

import copy
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from eautogr.overrides import GROUPS, INPUT_PATHS, PATHS, parse_arguments
from runners.errors import InputError, unknown
from runners.files import publish_text
from runners.study.identity import METHODS, flatten, upgraded_task
from runners.wording import listed

Config = dict[str, Any]

CONF_MODULE = "eautogr.conf"  # conf/ is installed under this name
CONF = Path(str(files(CONF_MODULE)))
FROM_PYTHON = "???"  # stands for a Python object; the command asks for a file in its place
READERS = ("file", "graphs", "tu", "smiles")  # the values of dataset= that read the user's files
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)
# Keys that a component's YAML copies from elsewhere. A stored config holds them resolved.
LINKS = {
    "dataset.data_dir": "data_dir",
    "dataset.time_column": "task.time_column",
    "algo.device": "device",
}


def compose_job(words: Sequence[str]) -> Config:
    """The resolved config of a command that runs one job."""
    arguments = parse_arguments(words)
    if arguments.sweep:
        raise InputError("Only eautogr run takes -m.")
    return job_config(arguments.combinations()[0], arguments.base)


def job_config(
    values: Mapping[str, Any], base: Path | None = None, own: Config | None = None
) -> Config:
    """`base` is a stored config to start from. `own` has whole sections, for Python objects."""
    choices = tuple((group, str(values[group])) for group in GROUPS if group in values)
    if base is not None and choices:
        raise InputError(
            f"{base.name} has already chosen the {choices[0][0]}; only keys can be set."
        )
    try:
        chosen = _stored(base) if base else _composed(choices, values.get("config_dir"))
        config: Config = copy.deepcopy(chosen | _literal(own or {}))
        for key, value in values.items():
            if key not in GROUPS:
                _set(config, key, _literal(value) if isinstance(value, str) else value)
        resolved: Any = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    except CONFIG_ERRORS as error:
        raise InputError(f"Cannot compose the config: {' '.join(str(error).split())}") from error
    for key in (*PATHS, "dataset.data_dir"):
        parent, name = _locate(resolved, key)
        if parent.get(name) not in (None, FROM_PYTHON):
            parent[name] = str(Path(str(parent[name])).expanduser().absolute())
    return dict(resolved)


def applicable(values: Mapping[str, Any], config: Config) -> dict[str, Any]:
    """Those of the dotted keys that the config has."""
    keys = flatten(config)
    return {key: value for key, value in values.items() if key in keys}


def options(group: str, config_dir: str | None = None) -> list[str]:
    """The names that `group=` takes."""
    shipped = {path.stem for path in (CONF / group).glob("*.yaml")}
    own = {path.stem for path in Path(config_dir, group).glob("*.yaml")} if config_dir else set()
    if both := sorted(shipped & own):
        raise InputError(
            f"{Path(str(config_dir), group, both[0])}.yaml has the name of a packaged {group}, "
            "and Hydra would ignore it. Rename it."
        )
    return sorted(shipped | own)


def hydra_config(overrides: Sequence[str], with_hydra: bool = False) -> DictConfig:
    # The caller may be a Hydra application itself, and Hydra allows one at a time.
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    version = VersionBase.instance().getbase()
    try:
        with initialize_config_module(CONF_MODULE, version_base="1.3"):
            return compose("config", list(overrides), return_hydra_config=with_hydra)
    finally:
        GlobalHydra.instance().hydra, VersionBase.instance().version_base = theirs, version


def quoted(path: str) -> str:
    """A path as a value in Hydra's override grammar."""
    return QuotedString(_literal(path), Quote.single).with_quotes()


@cache
def _composed(choices: tuple[tuple[str, str], ...], config_dir: str | None) -> Any:
    if config_dir is not None and not Path(config_dir).is_dir():
        raise InputError(f"--config-dir {config_dir} is not a folder.")
    valid = {group: options(group, config_dir) for group in GROUPS}
    for group, name in choices:
        if name not in valid[group]:
            raise unknown(group, name, valid[group])
    overrides = [f"{group}={name}" for group, name in choices]
    if config_dir is not None:
        overrides.append(f"hydra.searchpath=[{quoted(f'file://{config_dir}')}]")
    config: Any = OmegaConf.to_container(hydra_config(overrides))
    for group, name in choices:
        if group != "experiment":
            config[group].setdefault("name", name)
    return config | {"config_dir": None}


def _stored(path: Path) -> Config:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    config: Any = OmegaConf.to_container(OmegaConf.load(path))
    defaults = _composed((), None)
    # A config from an earlier release lacks the keys that came later.
    config = config | {key: defaults[key] for key in ("ablation_budget", "cluster")} | config
    if missing := [key for key in defaults if key not in config]:
        raise InputError(
            f"{path} is not a run's config.yaml or best.yaml: it lacks {', '.join(missing)}."
        )
    known = _general_keys(defaults)
    for key in _general_keys(config):
        if key not in known:
            raise unknown(f"key in {path.name}", key, known)
    config["task"] = upgraded_task(config["task"])
    for group, names in (("dataset", READERS), ("tuner", options("tuner"))):
        if name := _made_from(config, group, names):
            config[group] = packaged(group, name) | config[group]
    for key, source in LINKS.items():
        parent, name = _locate(config, key)
        if name in parent:
            parent[name] = f"${{oc.select:{source},null}}"
    return dict(config)


def _made_from(config: Config, group: str, names: Sequence[str]) -> str | None:
    """Which of these packaged YAMLs has the section's `_target_`."""
    target = config[group].get("_target_")
    return next((name for name in names if packaged(group, name)["_target_"] == target), None)


def packaged(group: str, name: str) -> Config:
    """The keys in one of our YAMLs. Composing a config with it would take far longer."""
    return dict(yaml.safe_load((CONF / group / f"{name}.yaml").read_bytes()))


def typed_keys(config: Config) -> dict[str, Any] | None:
    """The keys that give this study from the defaults. None if it holds Python objects."""
    chosen = {group: config[group].get("name") for group in ("dataset", *METHODS)}
    chosen["dataset"] = _made_from(config, "dataset", READERS) or chosen["dataset"]
    own, folder = flatten(config), config["config_dir"]
    if FROM_PYTHON in own.values() or any(n not in options(g, folder) for g, n in chosen.items()):
        return None
    defaults = flatten(job_config(chosen | {"config_dir": folder}) | {"config_dir": None})
    untyped = (*LINKS, "ablation_budget", "threads", "cluster", "isolate", "out", "export.")
    changed = {k: v for k, v in own.items() if v != defaults.get(k) and not k.startswith(untyped)}
    if any(key.endswith("_") for key in changed):  # a _target_, or the state of a Python object
        return None
    usual = packaged(".", "config")["defaults"]
    keys = {group: name for group, name in chosen.items() if {group: name} not in usual}
    return keys | changed


def write_config(path: Path, config: Config) -> None:
    """Without `out` and `cluster`, so that a copied folder reaches for nothing of its original."""
    publish_text(path, OmegaConf.to_yaml(_literal(config | {"out": None, "cluster": None})))


def _general_keys(config: Config) -> list[str]:
    return [key for key in flatten(config) if key.split(".")[0] not in GROUPS]


def _set(config: Config, key: str, value: Any) -> None:
    if key.startswith("algo.space.") and config["algo"]["name"] == "auto":
        _set_for_member(config, key, value)
        return
    if key.startswith("algo.space."):
        _set_range(config["algo"].get("space", {}), key.split(".", 3)[2:], value)
        return
    known = [name for name in flatten(config) if not name.startswith("algo.space.")]
    known = [name for name in known if not name.endswith("_target_") and name not in LINKS]
    if key not in known:
        section = key.split(".")[0] + "."
        nearby = [name for name in known if name.startswith(section)]
        if key in INPUT_PATHS and section == "dataset.":
            readers = [n for n in READERS if key.removeprefix(section) in packaged("dataset", n)]
            choices = listed([f"dataset={name}" for name in readers], "or")
            raise InputError(f"{key} is for your own data, and goes with {choices}.")
        raise unknown("key", key, nearby or [*GROUPS, *_general_keys(config)])
    parent, name = _locate(config, key)
    parent[name] = value


def _set_for_member(config: Config, key: str, value: Any) -> None:
    """`algo.space.gnn.layers=4`. The member's own space checks it, when that is built."""
    member, *path = key.split(".", 4)[2:]
    if not path:
        raise needs_algorithm(member)
    changes = config["algo"]["space"].setdefault(member, {})
    changes.setdefault(path[0], None)
    _set_range(changes, path, value)


def needs_algorithm(name: str) -> InputError:
    return InputError(
        f"algo.space.{name} belongs to one algorithm, and the default is algo=auto. Add one, such "
        f"as algo=deepwalk, or name the member of algo=auto: algo.space.deepwalk.{name}."
    )


def member_config(config: Config, name: str, changes: Mapping[str, Any]) -> Config:
    """The config with `algo=name`, and these changes to its space. Quicker than composing it."""
    shipped = CONF / "algo" / f"{name}.yaml"
    path = shipped if shipped.is_file() else Path(config["config_dir"], "algo", shipped.name)
    try:
        keys = OmegaConf.create({"device": config["device"], "algo": OmegaConf.load(path)})
        algo: Any = OmegaConf.to_container(keys.algo, resolve=True)
    except CONFIG_ERRORS as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    return config | {"algo": changed_space({"name": name} | algo, changes)}


def changed_space(algo: Config, changes: Mapping[str, Any]) -> Config:
    for key, value in flatten(changes).items():
        _set_range(algo.get("space", {}), key.split(".", 1), value)
    return algo


def _set_range(space: Config, path: list[str], value: Any) -> None:
    name = path[0]
    if name not in space:
        raise unknown("hyperparameter", name, space)
    if len(path) == 1:
        space[name] = value
        return
    entry = space[name] if isinstance(space[name], dict) else {}
    # A list and a range do not mix: the one given on the command line takes the other's place.
    keep = path[1] != "choices" and "choices" not in entry
    space[name] = (entry if keep else {}) | {path[1]: value}


def _locate(config: Config, key: str) -> tuple[Config, str]:
    *sections, name = key.split(".")
    for section in sections:
        config = config[section]
    return config, name


def _literal(value: Any) -> Any:
    """Escape `${`, which OmegaConf would read as an interpolation."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
