"""Python's arguments as the keys of a config, and messages about keys in Python's words."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from os import PathLike, fspath
from typing import Any

import numpy as np
import yaml

from eautogr.config import CONF, LINKS, READERS, Config, applicable, job_config, options
from eautogr.inputs import Inputs
from eautogr.overrides import GROUPS, PATHS
from runners.algos.base import Algorithm
from runners.algos.function import NodeFunction
from runners.errors import InputError, reporting_errors, unknown
from runners.study.identity import flatten
from runners.study.own_code import changed_constants, fingerprint
from runners.study.result import COMBINATION
from runners.tuners.base import Tuner
from runners.tuners.space import RANGE_KEYS

ARGUMENTS = {"edges": "graph", "path": "graph", "split_file": "split"}


def compose(
    inputs: Inputs,
    given: Mapping[str, Any],
    space: Mapping[str, Any] | None = None,
    reading: Mapping[str, Any] | None = None,
) -> tuple[Config, dict[str, Any]]:
    """The config of a call, and the user's own algorithm and tuner in it, if there are any.

    `reading` holds defaults for dotted keys, where the config has them.
    """
    values, own, sections = inputs.keys(given), {}, {}
    if not isinstance(space := {} if space is None else space, Mapping):
        raise InputError("space is a dict, such as {'steps': (1, 10), 'size': [32, 64]}.")
    ranges = _ranges(space)
    short = {}
    for key, value in given.items():
        if key in (*GROUPS, "export") and isinstance(value, Mapping):
            named = flatten(_plain(value), f"{key}.")
            values |= {name.removesuffix(".name"): item for name, item in named.items()}
        elif key == "algo" and isinstance(value, list | tuple):
            own["members"] = _own_members(value, given.get("isolate", True))
            names = [each for each in value if isinstance(each, str) and each != "auto"]
            listed = "algo.include" if "auto" in value else "algo.members"
            values |= {"algo": "auto", listed: [*names, *own["members"]]}
        elif key in ("algo", "tuner") and not isinstance(value, str):
            own[key], sections[key] = _own(key, value, given.get("isolate", True))
        elif key in GROUPS or "." in key or key == "config_dir":
            values[key] = _plain(value)
        else:
            short[key] = _plain(value)
    if "algo" in own:
        sections["algo"]["space"], ranges = ranges, {}
    for name, (_, section) in own.get("members", {}).items():
        section["space"] = ranges.pop(name, {})
    for name, entry in ranges.items():  # as in the command, a range keeps what is not given
        values |= flatten({name: entry}, "algo.space.")
    known = job_config(values, inputs.stored_config, sections)
    if "sweep" in known:
        raise InputError(f"experiment={given['experiment']} is a sweep. Run it with the command.")
    values |= {_full_key(key, known): value for key, value in short.items()}
    for key in set(values) & set(PATHS):
        if not isinstance(values[key], str | None):
            raise InputError(f"{key} is not taken here, other than as a path.")
    defaults = applicable(reading or {}, known)
    return job_config(defaults | values, inputs.stored_config, sections), own


def _own_members(listed: Sequence[Any], isolate: bool) -> dict[str, tuple[Any, Config]]:
    members = [_own("algo", each, isolate) for each in listed if not isinstance(each, str)]
    names = [*options("algo"), COMBINATION]
    for _, section in members:
        if section["name"] in names:
            raise InputError(f"algo has two members called {section['name']}. Rename yours.")
        names.append(section["name"])
    return {member[1]["name"]: member for member in members}


def _own(group: str, value: Any, isolate: bool) -> tuple[Any, Config]:
    """The instance, and its section of the config."""
    instance, section = _instance(group, value)
    if changed := changed_constants(value):
        if isolate:
            raise InputError(
                f"{group} depends on {', '.join(changed)}, which differs from its file, and "
                "worker processes import that anew. Pass the value through space, reload "
                "the module, or set isolate=false."
            )
        section["_constants_"] = fingerprint(changed)[:10]
    return instance, section


def _instance(group: str, value: Any) -> tuple[Any, Config]:
    base = Algorithm if group == "algo" else Tuner
    named = value if hasattr(value, "__qualname__") else type(value)
    keys = {"name": named.__name__.lower(), "_target_": f"{named.__module__}.{named.__qualname__}"}
    if isinstance(value, base):
        return value, keys | ({"_state_": fingerprint(vars(value))[:10]} if vars(value) else {})
    if inspect.isclass(value) and issubclass(value, base):
        with reporting_errors(value, "__init__"):
            return value(), keys
    if group == "algo" and callable(value) and not inspect.isclass(value):
        return NodeFunction(value), keys
    kinds = "a function, a NodeAlgorithm or a GraphAlgorithm" if group == "algo" else "a Tuner"
    raise InputError(f"{group} is a name, or {kinds}, not {value!r}.")


def _ranges(space: Mapping[str, Any]) -> dict[str, Any]:
    """A dict that is no range holds the ranges of one member of `algo=auto`."""
    return {
        name: _ranges(entry)
        if isinstance(entry, Mapping) and not set(entry) & set(RANGE_KEYS)
        else _space_entry(name, entry)
        for name, entry in space.items()
    }


def _space_entry(name: str, entry: Any) -> Any:
    if not isinstance(entry, tuple):
        return _plain(entry)
    if len(entry) < 2 or entry[2:] not in ((), ("log",)):
        raise InputError(
            f"algo.space.{name} is a tuple, which means (low, high) or (low, high, 'log'). "
            "Give choices as a list."
        )
    return {"low": _plain(entry[0]), "high": _plain(entry[1])} | (
        {"log": True} if entry[2:] else {}
    )


def _plain(value: Any) -> Any:
    """As it would stand in a YAML file."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, PathLike):
        return fspath(value)
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise InputError(
            f"{value!r} cannot be a setting or stand in space, since those are stored as text. "
            "Give numbers, words or booleans, and look the object up by them."
        )
    return value


def _full_key(short: str, config: Config) -> str:
    keys = [key for key in flatten(config) if not key.startswith("algo.space.")]
    keys += [f"algo.space.{name}" for name in config["algo"].get("space", ())]
    hidden = (*LINKS, "algo.name", "task.name", "tuner.name")
    keys = [key for key in keys if key not in hidden and not key.endswith("_target_")]
    found = [short] if short in keys else [key for key in keys if key.endswith(f".{short}")]
    if not found:
        raise unknown("argument", short, {key.rpartition(".")[2] for key in keys} - set(ARGUMENTS))
    if len(found) > 1:
        groups = " or ".join(f"{key.partition('.')[0]}={{{short!r}: …}}" for key in found)
        raise InputError(f"The argument {short} could mean several things. Give it as {groups}.")
    return found[0]


@contextmanager
def python_errors() -> Iterator[None]:
    """An `InputError` names Python's arguments, and its traceback leaves out the engine."""
    try:
        yield
    except InputError as error:
        reworded = InputError(in_python_words(str(error)))
        reworded.__notes__ = [*map(in_python_words, getattr(error, "__notes__", ()))]
        raise reworded from None


def in_python_words(message: str) -> str:
    """`Set dataset.bipartite=true` becomes `Set bipartite=True`."""

    def entry(match: re.Match[str]) -> str:
        names = (name for name in match[1].split(".")[1:] if name not in RANGE_KEYS)
        return "space" + "".join(f"[{name!r}]" for name in names)

    message = re.sub(r"\balgo\.space((?:\.\w+)*)", entry, message).replace("dataset=file ", "")
    return _keys_in_text().sub(_argument, message)


@cache
def _keys_in_text() -> re.Pattern[str]:
    """Only keys that exist are matched, so that a file called `dataset.csv` keeps its name."""
    paths = (path for group in GROUPS[:4] for path in (CONF / group).glob("*.yaml"))
    keys = {
        f"{path.parent.name}.{key}" for path in paths for key in yaml.safe_load(path.read_bytes())
    }
    dotted = "|".join(map(re.escape, [*keys, "export.formats", "export.top_links"]))
    value = r"\[[^\]]*\]|[^\s,;'`()]*[^\s,;'`().:]"
    return re.compile(
        rf"(?<![\w/.-])('?)((?:{dotted})\b|(?:{'|'.join(GROUPS)}|device|isolate)(?==))(?:=({value}))?\1"
    )


def _argument(found: re.Match[str]) -> str:
    _, key, value = found.groups()
    name = ARGUMENTS.get(name := key.rpartition(".")[2], name)
    if value is None:
        return name
    if key == "dataset" and value not in READERS:
        name = "graph"
    if value.startswith("["):
        value = re.sub(r"[^\W\d][^,\]]*", lambda word: repr(word[0]), value)
    elif value in ("true", "false"):
        value = value.title()
    elif value.isupper() or value == "…":
        value = "…"
    elif not value.isdecimal() and not (name == "split" and value in ("graph", "labels")):
        value = repr(value)
    return f"{name}={value}"
