"""What makes two runs the same study: their settings and the contents of their inputs."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def study_hash(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]


def file_hash(path: Path) -> str:
    if path.is_dir():  # of Parquet files, whose paths may hold a column's values
        files = sorted(file for file in path.rglob("[!._]*") if file.is_file())
        return study_hash({file.relative_to(path).as_posix(): file_hash(file) for file in files})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """A phrase for each setting that differs. Another algorithm, say, counts as one difference."""
    old, new = flatten(stored), flatten(wanted)
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    swapped = [key.removesuffix("name") for key in keys if key.partition(".")[2] == "name"]
    phrases = []
    for key in keys:
        if key.startswith("inputs."):
            phrases.append(f"the contents of {key.removeprefix('inputs.')} differ")
        elif key.endswith(".name") or not key.startswith(tuple(swapped)):
            was, now = (json.dumps(side.get(key), ensure_ascii=False) for side in (old, new))
            phrases.append(f"{key.removesuffix('.name')} was {was}, now {now}")
    return phrases
