"""The text files of one TU data set, in a zip or a folder."""

import lzma
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.graph_set import Categories
from runners.graphs.readers.limits import check_unpacked
from runners.wording import examples, quoted

EDGES_SUFFIX = "_A.txt"
# What zipfile raises for an archive that is damaged, encrypted or packed in a way it lacks.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class TuFiles:
    """`members` has the path within `root` of each part: A, graph_indicator, node_labels, …"""

    root: Path
    name: str
    members: dict[str, str]

    @classmethod
    def find(cls, path: Path) -> "TuFiles":
        """`path` is a zip, a folder, or the NAME_A.txt in a folder that holds several sets."""
        chosen = path.name if path.is_file() and path.name.endswith(EDGES_SUFFIX) else None
        root = path.parent if chosen else path
        names = [name for name in _list(root) if not PurePosixPath(name).name.startswith("._")]
        found = [chosen] if chosen else [name for name in names if name.endswith(EDGES_SUFFIX)]
        if not found:
            raise InputError(f"{path} holds no NAME{EDGES_SUFFIX}, so it is not a TU data set.")
        if len(found) > 1:
            raise InputError(
                f"{path} holds several TU data sets: {examples(found)}. "
                f"Give the folder or the NAME{EDGES_SUFFIX} of one."
            )
        prefix = found[0].removesuffix("A.txt")
        members = {
            name.removeprefix(prefix).removesuffix(".txt"): name
            for name in names
            if name.startswith(prefix) and name.endswith(".txt")
        }
        return cls(root, PurePosixPath(found[0]).name.removesuffix(EDGES_SUFFIX), members)

    def title(self, part: str) -> str:
        return f"{self.name}_{part}.txt"

    def paths(self, parts: list[str]) -> dict[str, Path]:
        """The files on disk that hold these parts, by role."""
        if self.root.is_file():
            return {"path": self.root}
        return {part: self.root / self.members[part] for part in parts if part in self.members}

    def whole_numbers(self, part: str, columns: int) -> list[Array]:
        table = self._table(part, {str(column): pa.int32() for column in range(columns)}, ",")
        return [column.to_numpy() for column in table.columns]

    def labels(self, part: str) -> Categories:
        """A whole line is one label, also where it has several components."""
        coded = pyarrow.compute.dictionary_encode(self._lines(part))
        distinct = [text.replace(", ", ",") for text in coded.dictionary.to_pylist()]
        return Categories.of(np.array(distinct, object)).take(coded.indices.to_numpy())

    def numbers(self, part: str) -> Array:
        lines = self._lines(part)
        width = lines[0].as_py().count(",") + 1 if len(lines) else 1
        table = self._table(part, {str(column): pa.float64() for column in range(width)}, ",")
        return np.column_stack([column.to_numpy() for column in table.columns])

    def _lines(self, part: str) -> pa.Array:
        lines = self._table(part, {"line": pa.string()}, "\x1f")["line"].combine_chunks()
        return pyarrow.compute.utf8_trim_whitespace(lines)

    def _table(self, part: str, types: dict[str, pa.DataType], delimiter: str) -> pa.Table:
        if part not in self.members:
            raise InputError(f"{self.root} lacks {self.title(part)}, which a TU data set needs.")
        try:
            with self._open(part) as stream:
                return pyarrow.csv.read_csv(
                    stream,
                    pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False),
                    pyarrow.csv.ParseOptions(delimiter=delimiter),
                    pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
                )
        except pa.ArrowInvalid as error:
            if "Empty CSV file" in str(error):
                return pa.schema(types).empty_table()
            raise InputError(
                f"{self.title(part)} in {self.root} is not in the TU format (UTF-8, no header, "
                f"commas between values): {quoted(error, 160)}."
            ) from error
        except _UNREADABLE as error:
            raise InputError(f"Cannot read {self.title(part)} in {self.root}: {error}") from error

    def _open(self, part: str) -> IO[bytes]:
        if self.root.is_dir():
            return (self.root / self.members[part]).open("rb")
        with zipfile.ZipFile(self.root) as archive:  # the member keeps the file open
            check_unpacked(self.root, archive.getinfo(self.members[part]).file_size)
            return archive.open(self.members[part])


def _list(root: Path) -> list[str]:
    """A folder is searched two levels down, which finds PyTorch Geometric's NAME/raw."""
    if root.is_dir():
        levels = (sorted(root.glob("*/" * depth + "*.txt")) for depth in range(3))
        found = next((paths for paths in levels if any(p.match("*_A.txt") for p in paths)), [])
        return [path.relative_to(root).as_posix() for path in found]
    if not root.exists():
        raise InputError(f"dataset.path: there is no {root}.")
    try:
        with zipfile.ZipFile(root) as archive:
            return archive.namelist()
    except _UNREADABLE as error:
        raise InputError(f"{root} is neither a folder nor a readable zip: {error}") from error
