"""A study's identity, from its config, and the folder that follows from it."""

import re
from pathlib import Path
from typing import Any

from eautogr.components import locate
from eautogr.config import Config
from eautogr.overrides import INPUT_PATHS
from eautogr.own_source import source_files
from runners.errors import InputError
from runners.files import file_hash
from runners.graphs import readers
from runners.study.identity import COMPONENTS, study_hash

RESULTS = Path("results")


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
    settings["dataset"]["method_version"] = readers.METHOD_VERSION
    for group in COMPONENTS[1:]:
        settings[group]["method_version"] = getattr(locate(config, group), "method_version", 1)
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


def default_folder(parent: Path, data_name: str, settings: dict[str, Any]) -> Path:
    identity = study_hash(settings)
    if earlier := sorted(parent.glob(f"*-{identity}")):  # its input file may have been renamed
        return earlier[0]
    return parent / f"{folder_stem(data_name, settings)}-{identity}"


def folder_stem(data_name: str, settings: dict[str, Any]) -> str:
    words = [data_name[:60], *(str(settings[group]["name"]) for group in COMPONENTS[1:])]
    if "fold" in settings["task"]:
        words.append(f"fold{settings['task']['fold']}")
    words = [re.sub(r"\W+", "_", word).strip("_") or "graph" for word in words]
    return "-".join([*words, f"seed{settings['seed']}"])
