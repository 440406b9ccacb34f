"""Hashes of a user's own code, so that editing it starts a new study."""

import ast
import dis
import inspect
import pickle
import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np

from runners.arrays import digest, to_numpy
from runners.files import file_hash

ENGINE = ("runners", "eautogr")


def code_hashes(target: Any, role: str) -> dict[str, str]:
    """Of the source files of a class or function. One from a notebook has none, only its code."""
    module = sys.modules.get(getattr(target, "__module__", ""))
    named = getattr(module, getattr(target, "__qualname__", ""), None) is target
    if module and _is_importable(module) and named:
        return {name: file_hash(path) for name, path in sorted(_source_files(module).items())}
    return {f"{role}_code": fingerprint(target)}


def _is_importable(module: ModuleType) -> bool:
    """By its name, as a worker would import it. Any other module is sent to workers by value."""
    top = module.__name__.partition(".")[0]
    if top == "__main__":
        return False
    if any(finder.find_spec(top, None) for finder in sys.meta_path):
        return True
    cloudpickle.register_pickle_by_value(module)
    return False


def fingerprint(value: object) -> str:
    """A hash of an object, of the user's code in it, and of the global values that this reads."""
    try:
        _Hasher(stream := BytesIO()).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError):
        return uuid4().hex  # what cannot be compared never counts as the same
    return digest(np.frombuffer(stream.getbuffer(), np.uint8))


class _Hasher(pickle.Pickler):
    """Leaves out what differs between two runs of a notebook: cell names and addresses."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream)
        self._seen: set[object] = set()

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, property | staticmethod | classmethod):
            return getattr(value, "fget", None) or getattr(value, "__func__", None)
        if not isinstance(value, type | FunctionType):
            return array if (array := to_numpy(value)) is not value else None
        if value in self._seen or _is_library(value.__module__):
            return f"{value.__module__}.{value.__qualname__}"
        self._seen.add(value)
        if isinstance(value, type):
            members = vars(value).items()
            own = {k: v for k, v in members if callable(v) or not k.startswith(("__", "_abc"))}
            return value.__bases__, own
        read = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, cells, read


def _names(code: CodeType) -> Iterator[str]:
    """The globals that it reads, also in the functions that it defines."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _is_library(name: str | None) -> bool:
    top = str(name).partition(".")[0]
    place = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    installed = {"site-packages", "dist-packages"} & set(place.parts) and top != "__main__"
    return bool(installed) or top in (*ENGINE, *sys.stdlib_module_names)


def _source_files(module: ModuleType) -> dict[str, Path]:
    """Its file, and all that this imports from its own package or from the user's files beside it.

    The imports are read from the source, so those inside functions count too.
    """
    source, parts = Path(inspect.getfile(module)), module.__name__.split(".")
    root = source.parents[len(parts) - (source.name != "__init__.py")]
    found: set[Path] = set()
    pending = [source]
    while pending:
        path = pending.pop()
        name = path.relative_to(root).parts[0].removesuffix(".py")
        is_own = name == parts[0] or not (name in ENGINE or _is_library(parts[0]))
        if is_own and path not in found:
            found.add(path)
            pending += [file for file in _imported(path, root) if file.is_relative_to(root)]
    return {path.relative_to(root).as_posix(): path for path in found}


def _imported(path: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base, module = root, ""
            if isinstance(node, ast.ImportFrom):
                base = path.parents[node.level - 1] if node.level else root
                module = node.module or ""
            for alias in node.names:
                yield from _files_along(base, f"{module}.{alias.name}")


def _files_along(folder: Path, dotted: str) -> Iterator[Path]:
    for name in dotted.split("."):
        folder = folder / name
        yield from filter(Path.is_file, (folder / "__init__.py", Path(f"{folder}.py")))
