"""`dataset=file`: a Network from the user's own edges, labels and features."""

from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from runners.errors import InputError
from runners.graphs.graph import Graph
from runners.graphs.network import Labels, Network
from runners.graphs.readers import limits
from runners.graphs.readers.edge_file import read_edge_file
from runners.graphs.readers.edges import EdgeRows
from runners.graphs.readers.features import Encoding, encode, fit_schema, one_row_per_node
from runners.graphs.readers.labels import class_attribute, label_columns, read_labels
from runners.graphs.readers.leaks import leaking_columns
from runners.graphs.readers.merge import merge_rows
from runners.graphs.readers.node_files import read_node_file
from runners.graphs.readers.node_table import NodeTable, check_overlap
from runners.graphs.readers.options import Options
from runners.graphs.readers.table import fold
from runners.graphs.readers.vectors import long_as_vectors
from runners.wording import counted, examples


@limits.within_memory()
def load(
    edges: str | Path | None = None,
    labels: str | Path | None = None,
    features: str | Path | None = None,
    *,
    feature_schema: list[Encoding] | None = None,
    **keys: Any,
) -> Network:
    """Read the files as docs/your-data.md describes; the keywords are the keys of `dataset`.

    `feature_schema`, from an earlier Network, encodes the features exactly as that one's.
    """
    if not edges:
        raise InputError("dataset=file needs a file of edges: add dataset.edges=PATH.")
    options, paths = Options.of(keys), {"edges": edges, "labels": labels, "features": features}
    files = {role: Path(path).expanduser() for role, path in paths.items() if path}
    for path in files.values():
        limits.file_kind(path)  # a missing file is reported before a large one is read
    rows = read_edge_file(files["edges"], options)
    joined = _Join(files, rows, options)
    classes = joined.labels()
    matrix, schema = joined.features(classes, feature_schema)
    nodes, index = joined.nodes, joined.index
    merged = merge_rows(
        len(nodes), index[rows.sources], index[rows.targets], rows.weights, rows.times
    )
    if not merged.adjacency.nnz:
        raise InputError(f"{files['edges']} has no edge between two different nodes.")
    return Network(
        options.name or limits.file_stem(files["edges"]),
        Graph(merged.adjacency, matrix, nodes.sides),
        nodes.ids.to_numpy(zero_copy_only=False),
        classes,
        merged.first_seen,
        nodes.side_names,
        schema,
        files,
        [*rows.notes, *merged.notes, *joined.notes()],
    )


class _Join:
    """The tables of labels and features, joined to the nodes of the edge file.

    nodes: those of the edge file and those that only a table lists, in their final order.
    index: the final place of each node of the edge file.
    """

    def __init__(self, files: dict[str, Path], rows: EdgeRows, options: Options) -> None:
        self._attributes, self._options = rows.attributes, options
        self._tables = _read_tables(files, rows, options)
        self._unused: dict[NodeTable, set[int]] = {}
        self._label_names: list[str] = []
        self._notes: list[str] = []
        nodes = rows.nodes
        for role, about in self._tables.items():
            check_overlap(about, rows.nodes, role)
        for about in dict.fromkeys(filter(None, [*self._tables.values(), rows.attributes])):
            nodes, added = nodes.grown(about.ids, about.sides)
            self._notes += about.table.notes
            self._unused[about] = set(about.others)
            if len(added):
                some = f"{counted(len(added), 'node')} that no edge names"
                self._notes.append(
                    about.table.note(f"kept {some} ({examples(added[:4].to_pylist(), 3)}).")
                )
        limits.check_limit(files["edges"], len(nodes), limits.MAX_NODES, "nodes")
        self.nodes, self.index = nodes.sorted()

    def labels(self) -> Labels | None:
        named = self._options.label_column is not None
        about = self._tables.get("labels", self._attributes)
        if about is None and named and (about := self._tables.get("features")) is None:
            raise InputError("dataset.label_column needs a table: add dataset.labels=PATH.")
        column = (
            class_attribute(about) if about and about is self._attributes and not named else None
        )
        if about is None or (column is None and not named and "labels" not in self._tables):
            return None
        columns = label_columns(about) if column is None else [column]
        self._label_names = [about.table.names[i] for i in columns if about.table.has_header]
        self._unused[about] -= set(columns)
        labels, notes = read_labels(about, columns, self.nodes)
        self._notes += notes
        return labels

    def features(
        self, labels: Labels | None, schema: list[Encoding] | None
    ) -> tuple[csr_array | None, list[Encoding] | None]:
        about, options = self._tables.get("features"), self._options
        if about is None:
            if schema or options.ignore_columns or options.categorical_columns:
                raise InputError("A table of features is needed: add dataset.features=PATH.")
            return None, None
        skipped = {
            about.table.column(name, "dataset.ignore_columns") for name in options.ignore_columns
        }
        columns = sorted(self._unused[about] - skipped)
        if about is not self._tables.get("labels") and (
            long := long_as_vectors(about, columns, self.nodes)
        ):
            self._unused[about] -= set(columns)
            (table, owners), columns, notes = long, [0], []
        else:
            table, owners, notes = one_row_per_node(about, columns, self.nodes)
            wanted = {fold(encoding["column"]) for encoding in schema or ()}
            self._unused[about] -= {
                i for i in columns if not schema or fold(table.names[i]) in wanted
            }
        if schema is None:
            leaks = leaking_columns(table, owners, columns, labels, self._label_names)
            schema, fitted = fit_schema(table, sorted(set(columns) - set(leaks)))
            notes += fitted + table.set_aside_note(leaks, "no feature may tell the label or split")
            if not schema:
                raise table.question(
                    "it has no column that can be a feature: each is the id, the label, the same "
                    "in all rows, or words that hardly recur."
                )
        matrix, filled = encode(table, owners, len(self.nodes), schema)
        self._notes += notes + filled
        return matrix, schema

    def notes(self) -> list[str]:
        unused = (
            a.table.set_aside_note(sorted(left), "unused") for a, left in self._unused.items()
        )
        return self._notes + [note for notes in unused for note in notes]


def _read_tables(files: dict[str, Path], rows: EdgeRows, options: Options) -> dict[str, NodeTable]:
    """The table of each role. A file that has two roles is read once."""
    found: dict[str, NodeTable] = {}
    same_sheet = options.labels_sheet == options.features_sheet
    for role in (role for role in ("labels", "features") if role in files):
        if rows.attributes is not None and files[role].samefile(files["edges"]):
            found[role] = rows.attributes
        elif "labels" in found and files[role].samefile(files["labels"]) and same_sheet:
            found[role] = found["labels"]
        else:
            found[role] = read_node_file(files[role], role, rows.nodes, options)
    if rows.attributes is not None and rows.attributes.table.vectors:
        found.setdefault("features", rows.attributes)
    # Tables may call their ids differently, so it is enough that one of them has the column.
    tables, name = [a.table for a in (*found.values(), rows.attributes) if a], options.id_column
    if name is not None and tables and all(table.locate(name) is None for table in tables):
        tables[0].column(name, "dataset.id_column")
    return found
