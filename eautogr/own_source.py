"""The files that a user's own class is made of."""

import ast
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def source_files(target: Any, config_dir: str | None) -> dict[str, Path]:
    """Its module, and all that this imports from its own package or from the config folder.

    The imports are read from the source, so those inside functions count too.
    """
    source = Path(inspect.getfile(target))
    parts = target.__module__.split(".")
    root = source.parents[len(parts) - (source.name != "__init__.py")]
    everything_is_own = config_dir is not None and root == Path(config_dir)
    found: set[Path] = set()
    pending = [source]
    while pending:
        path = pending.pop()
        name = path.relative_to(root).parts[0].removesuffix(".py")
        if path not in found and (everything_is_own or name == parts[0]):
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
