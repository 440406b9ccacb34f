"""A study's identity, from its config, and the folder that follows from it."""

import re
from pathlib import Path
from typing import Any

from eautogr_cli.components import locate
from eautogr_cli.config import Config
from eautogr_cli.overrides import INPUT_PATHS
from eautogr_cli.own_source import source_files
from runners.errors import InputError
from runners.identity import file_hash, study_hash

COMPONENTS = ("dataset", "algo", "task", "tuner")
RESULTS = Path("results")
# Release 0.1.0 lacked these keys. They count only when set, so its studies keep their identity.
LATER_KEYS = re.compile(r"((labels|features|nodes)_)?(format|sheet)|graph|encoding|missing_ids")


def study_settings(config: Config, data: Any) -> dict[str, Any]:
    """Files count by their contents, not their paths. So does the source of a user's own class."""
    left_out = {*INPUT_PATHS, "dataset.data_dir"}
    settings: dict[str, Any] = {
        group: {
            key: value
            for key, value in config[group].items()
            if key != "_target_" and f"{group}.{key}" not in left_out
        }
        for group in COMPONENTS
    }
    files = dict(data.files)
    if "edges" in files and config["dataset"]["_target_"].startswith("runners."):
        settings["dataset"] = _reading(settings["dataset"], data)
    if split_file := config["task"].get("split_file"):
        if not Path(split_file).is_file():
            raise InputError(f"task.split_file: there is no file {split_file}.")
        files["split_file"] = Path(split_file)
    for group in COMPONENTS:
        if not config[group]["_target_"].startswith("runners."):
            settings[group]["_target_"] = config[group]["_target_"]
            files |= source_files(locate(config, group), config["config_dir"])
    inputs = {role: file_hash(path) for role, path in sorted(files.items())}
    return settings | {"seed": config["seed"], "repeatable": config["repeatable"], "inputs": inputs}


def _reading(keys: dict[str, Any], data: Any) -> dict[str, Any]:
    """The keys for a user's own files, as far as they decide what is read."""
    from runners.graphs.readers.limits import file_kind

    keys = {k: v for k, v in keys.items() if v is not None or not LATER_KEYS.fullmatch(k)}
    if "bipartite" in keys:
        keys["bipartite"] = data.graph.sides is not None
    # Release 0.1.0 could lose weights in these formats, and took lists for categories. A summary
    # need not show either, so such studies get a new identity.
    kinds = {how["kind"] for how in getattr(data, "feature_schema", None) or ()}
    if file_kind(data.files["edges"]) in ("gml", "graphml") or kinds & {"list", "vector"}:
        keys["reader"] = 2
    return keys


def default_folder(parent: Path, data_name: str, settings: dict[str, Any]) -> Path:
    identity = study_hash(settings)
    if earlier := sorted(parent.glob(f"*-{identity}")):  # its input file may have been renamed
        return earlier[0]
    words = [data_name[:60], *(str(settings[group]["name"]) for group in COMPONENTS[1:])]
    if "fold" in settings["task"]:
        words.append(f"fold{settings['task']['fold']}")
    words = [re.sub(r"\W+", "_", word).strip("_") or "graph" for word in words]
    return parent / "-".join([*words, f"seed{settings['seed']}", identity])
