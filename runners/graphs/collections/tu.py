"""The TU format of Morris et al., 2020: a text file for each of edges, graphs and labels."""

import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.collections.assemble import Listing, assemble, set_aside_class_codes
from runners.graphs.dataset import GraphCollection, numbered
from runners.graphs.graph_set import Categories
from runners.graphs.readers.limits import check_unpacked, reading
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import factorize
from runners.wording import counted, examples, quoted

PARTS = ["A", "graph_indicator", "graph_labels", "node_labels", "edge_labels", "node_attributes"]
UNUSED_PARTS = ["edge_attributes", "graph_attributes"]


def load_tu(name: str, path: str | Path | None, keep_columns: Any = ()) -> GraphCollection:
    """`dataset=tu`. The collection takes the name that its files have."""
    if not path:
        raise InputError(f"dataset={name} needs dataset.path=ZIP_OR_FOLDER.")
    return read_tu(Path(path).expanduser(), Options.of({"keep_columns": keep_columns}).keep_columns)


def read_tu(path: Path, kept: Collection[str] = ()) -> GraphCollection:
    """`path` is a zip, a folder, or the NAME_A.txt in a folder that holds several sets."""
    files = _Files(path)
    (indicator,) = files.read("graph_indicator", pa.int32())
    if not len(indicator):
        raise InputError(f"{files.title('graph_indicator')} is empty. It gives each node's graph.")
    for row in np.flatnonzero(indicator < 1)[:1]:
        problem = f"graph {indicator[row]}. The TU format numbers graphs from 1."
        raise files.error("graph_indicator", row, problem)
    graph_numbers, owners = np.unique(indicator, return_inverse=True)
    sources, targets = _edges(files, indicator)
    files.counts = {"graph": int(graph_numbers[-1]), "node": len(owners), "edge": len(sources)}
    attributes = truth = None
    if "node_attributes" in files.parts:
        attributes = np.column_stack(files.read("node_attributes", pa.float64(), width=None))
        for row in np.flatnonzero(np.isinf(attributes).any(axis=1))[:1]:
            raise files.error("node_attributes", row, "a value is infinite.")
    classes = files.labels("graph_labels")
    notes = [f"Did not use {files.title(part)}." for part in UNUSED_PARTS if part in files.parts]
    if empty := files.counts["graph"] - len(graph_numbers):
        notes.append(f"Set aside {counted(empty, 'graph')} without a node.")
    labels = files.labels("node_labels"), files.labels("edge_labels")
    names = () if attributes is None else tuple(numbered(attributes.shape[1], 1))
    listing = Listing(owners, sources, targets, *labels, attributes, names)
    classes = classes and Categories.of(classes.texts[graph_numbers - 1])
    notes += set_aside_class_codes(listing, classes, kept)
    assembled = assemble(listing)
    if "edge_gt" in files.parts:  # the ground truth that Luo et al. added to Mutagenicity
        rows = (files.read("edge_gt", pa.int32())[0] > 0) & (sources != targets)
        truth = np.zeros(len(assembled.graphs.neighbours), bool)
        truth[assembled.arcs(sources[rows], targets[rows])] = True
    return GraphCollection(
        files.name,
        assembled.graphs,
        graph_numbers.astype(str).astype(object),
        numbered(len(owners), 1)[assembled.order],
        classes,
        true_arcs=truth,
        notes=assembled.notes + notes,
    )


def _edges(files: "_Files", indicator: Array) -> tuple[Array, Array]:
    sources, targets = (ends - 1 for ends in files.read("A", pa.int32(), width=2))
    title = files.title("graph_indicator")
    for ends in (sources, targets):
        for row in np.flatnonzero((ends < 0) | (ends >= len(indicator)))[:1]:
            listed = f"{title} lists the nodes 1 to {len(indicator):,}"
            raise files.error("A", row, f"there is no node {ends[row] + 1}. {listed}.")
    for row in np.flatnonzero(indicator[sources] != indicator[targets])[:1]:
        homes = (f"node {i + 1} is in graph {indicator[i]}" for i in (sources[row], targets[row]))
        raise files.error(
            "A", row, f"the edge joins two graphs. By {title}, {' and '.join(homes)}."
        )
    return sources, targets


class _Files:
    """The text files of one TU data set, in a zip or a folder.

    parts: the file of each part: A, graph_indicator, node_labels, …
    counts: how many rows a part needs, by the first word of its name.
    """

    def __init__(self, path: Path) -> None:
        one = path.is_file() and path.name.endswith("_A.txt")
        self.root = path.parent if one else path
        members = _members(self.root)
        names = [name for name in members if not PurePosixPath(name).name.startswith("._")]
        found = [path.name] if one else [name for name in names if name.endswith("_A.txt")]
        if len(found) != 1:
            sets = f"several TU data sets, {examples(found)}" if found else "no TU data set"
            raise InputError(f"{path} holds {sets}. Give the folder, zip or NAME_A.txt of one.")
        prefix = found[0].removesuffix("_A.txt")
        wanted = {part: f"{prefix}_{part}.txt" for part in [*PARTS, *UNUSED_PARTS, "edge_gt"]}
        self.name = prefix.rpartition("/")[2]
        self.parts = {part: members[name] for part, name in wanted.items() if name in members}
        self.counts: dict[str, int] = {}

    def title(self, part: str) -> str:
        return f"{self.name}_{part}.txt"

    def error(self, part: str, row: int, message: str) -> InputError:
        return InputError(f"{self.title(part)}, row {row + 1:,}: {message}")

    def labels(self, part: str) -> Categories | None:
        """A whole line is one label, also where it has several components."""
        if part not in self.parts:
            return None
        distinct, codes = factorize(self._table(part, pa.string(), 1, "\x1f")[0])
        names = [text.strip().replace(", ", ",") for text in distinct.to_pylist()]
        return Categories.of(np.array(names, object)).take(codes)

    def read(self, part: str, kind: pa.DataType, width: int | None = 1) -> list[Array]:
        """The columns. Without a `width`, there are as many as in the first line."""
        return [column.to_numpy() for column in self._table(part, kind, width, ",").columns]

    def _table(self, part: str, kind: pa.DataType, width: int | None, separator: str) -> pa.Table:
        title, noun = self.title(part), part.partition("_")[0]
        if (file := self.parts.get(part)) is None:
            raise InputError(f"{self.root} lacks {title}, which a TU data set needs.")
        if isinstance(file, zipfile.Path):
            check_unpacked(self.root, file.root.getinfo(file.at).file_size)
        with reading(self.root / title, "text"), file.open("rb") as stream:
            top = stream.read(1 << 20).strip().splitlines()
            types = dict.fromkeys(numbered(width or b"".join(top[:1]).count(b",") + 1), kind)
            options = (
                csv.ReadOptions(column_names=list(types), use_threads=False),
                csv.ParseOptions(delimiter=separator),
                csv.ConvertOptions(column_types=types, null_values=[]),
            )
            stream.seek(0)
            try:
                table = csv.read_csv(stream, *options) if top else pa.schema(types).empty_table()
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"{title} in {self.root} is not in the TU format (UTF-8, no header, "
                    f"commas between values): {quoted(error, 160)}."
                ) from None
        if len(table) != (count := self.counts.get(noun, len(table))):
            source = self.title("A" if noun == "edge" else "graph_indicator")
            rows, wanted = counted(len(table), "row"), counted(count, noun)
            raise InputError(f"{title} has {rows}, but {source} has {wanted}. Each needs a row.")
        return table


def _members(root: Path) -> dict[str, Path | zipfile.Path]:
    """A folder is searched two levels down, which finds PyTorch Geometric's NAME/raw."""
    if root.is_dir():
        levels = (sorted(root.glob("*/" * depth + "*.txt")) for depth in range(3))
        found = next((paths for paths in levels if any(p.match("*_A.txt") for p in paths)), [])
        return {path.relative_to(root).as_posix(): path for path in found}
    if not root.is_file() or not zipfile.is_zipfile(root):
        problem = "is neither a folder nor a readable zip" if root.exists() else "does not exist"
        raise InputError(f"{root} {problem}.")
    with reading(root, "a zip"):
        archive = zipfile.ZipFile(root)
    return {name: zipfile.Path(archive, name) for name in archive.namelist()}
