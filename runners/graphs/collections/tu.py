"""The TU format of Morris et al., 2020: a text file for each of edges, graphs and labels."""

from collections.abc import Sized
from pathlib import Path

import numpy as np

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.collection import GraphCollection
from runners.graphs.collections.assemble import Assembled, Listing, assemble
from runners.graphs.collections.tu_files import TuFiles
from runners.graphs.graph_set import Categories
from runners.graphs.network import numbered
from runners.wording import counted

PARTS = ["A", "graph_indicator", "graph_labels", "node_labels", "edge_labels", "node_attributes"]
UNUSED_PARTS = ["edge_attributes", "graph_attributes"]


def load_tu(name: str, path: str | Path | None) -> GraphCollection:
    """`dataset=tu`. The collection takes the name that its files have."""
    if not path:
        raise InputError(f"dataset={name} needs dataset.path=ZIP_OR_FOLDER.")
    return read_tu(Path(path).expanduser())


def read_tu(path: Path) -> GraphCollection:
    files = TuFiles.find(path)
    (indicator,) = files.whole_numbers("graph_indicator", 1)
    _check_indicator(files, indicator)
    graph_numbers, owners = np.unique(indicator, return_inverse=True)
    sources, targets = _edges(files, indicator)
    attributes = _attributes(files, len(owners))
    listing = Listing(
        owners,
        sources,
        targets,
        _labels(files, "node_labels", len(owners), "graph_indicator", "node"),
        _labels(files, "edge_labels", len(sources), "A", "edge"),
        attributes,
        () if attributes is None else tuple(numbered(attributes.shape[1], 1)),
    )
    classes = _labels(files, "graph_labels", int(graph_numbers[-1]), "graph_indicator", "graph")
    assembled = assemble(listing)
    notes = [f"Did not use {files.title(part)}." for part in UNUSED_PARTS if part in files.members]
    if empty := int(graph_numbers[-1]) - len(graph_numbers):
        notes.append(f"Set aside {counted(empty, 'graph')} without a node.")
    return GraphCollection(
        files.name,
        assembled.graphs,
        graph_numbers.astype(str).astype(object),
        numbered(len(owners), 1)[assembled.order],
        classes and Categories.of(classes.texts[graph_numbers - 1]),
        true_arcs=_true_arcs(files, listing, assembled),
        files=files.paths(PARTS),
        notes=assembled.notes + notes,
    )


def _check_indicator(files: TuFiles, indicator: Array) -> None:
    title = files.title("graph_indicator")
    if not len(indicator):
        raise InputError(f"{title} is empty. It gives the graph of each node, a line for each.")
    if indicator.min() < 1:
        raise InputError(
            f"{title}, row {indicator.argmin() + 1:,}: graph {indicator.min()}. "
            "The TU format numbers graphs from 1."
        )


def _edges(files: TuFiles, indicator: Array) -> tuple[Array, Array]:
    sources, targets = (ends - 1 for ends in files.whole_numbers("A", 2))
    title, nodes = files.title("A"), len(indicator)
    for ends in (sources, targets):
        if (outside := (ends < 0) | (ends >= nodes)).any():
            row = int(outside.argmax())
            raise InputError(
                f"{title}, row {row + 1:,}: there is no node {ends[row] + 1}. "
                f"{files.title('graph_indicator')} lists the nodes 1 to {nodes:,}."
            )
    if (crossing := indicator[sources] != indicator[targets]).any():
        row = int(crossing.argmax())
        first, second = sources[row], targets[row]
        raise InputError(
            f"{title}, row {row + 1:,}: the edge joins two graphs. By "
            f"{files.title('graph_indicator')}, node {first + 1} is in graph {indicator[first]} "
            f"and node {second + 1} in graph {indicator[second]}."
        )
    return sources, targets


def _labels(files: TuFiles, part: str, count: int, source: str, noun: str) -> Categories | None:
    if part not in files.members:
        return None
    labels = files.labels(part)
    _require_length(files, part, labels.codes, count, source, noun)
    return labels


def _attributes(files: TuFiles, nodes: int) -> Array | None:
    if "node_attributes" not in files.members:
        return None
    values = files.numbers("node_attributes")
    _require_length(files, "node_attributes", values, nodes, "graph_indicator", "node")
    if (infinite := np.isinf(values).any(axis=1)).any():
        title = files.title("node_attributes")
        raise InputError(f"{title}, row {infinite.argmax() + 1:,}: a value is infinite.")
    return values


def _true_arcs(files: TuFiles, listing: Listing, assembled: Assembled) -> Array | None:
    """The ground truth that Luo et al. (NeurIPS 2020) added to Mutagenicity."""
    if "edge_gt" not in files.members:
        return None
    (marks,) = files.whole_numbers("edge_gt", 1)
    _require_length(files, "edge_gt", marks, len(listing.sources), "A", "edge")
    rows = (marks > 0) & (listing.sources != listing.targets)
    truth = np.zeros(len(assembled.graphs.neighbours), bool)
    truth[assembled.arcs(listing.sources[rows], listing.targets[rows])] = True
    return truth


def _require_length(
    files: TuFiles, part: str, rows: Sized, count: int, source: str, noun: str
) -> None:
    if len(rows) != count:
        raise InputError(
            f"{files.title(part)} has {counted(len(rows), 'row')}, but {files.title(source)} "
            f"has {counted(count, noun)}. It needs a row for each."
        )
