"""Join the tables of labels and features to a graph's nodes."""

from pathlib import Path

from scipy.sparse import csr_array

from runners.errors import InputError
from runners.graphs.network import Labels
from runners.graphs.readers import limits
from runners.graphs.readers.edges import EdgeFile
from runners.graphs.readers.features import (
    Encoding,
    FeatureOptions,
    encode,
    fit_schema,
    one_row_per_node,
)
from runners.graphs.readers.labels import LabelOptions, label_columns, read_labels
from runners.graphs.readers.leaks import leaking_columns
from runners.graphs.readers.markup import MARKUP_KINDS, class_attribute
from runners.graphs.readers.node_table import (
    NodeTable,
    check_overlap,
    key_by_node,
    with_listed_nodes,
)
from runners.graphs.readers.table import TableOptions, fold
from runners.graphs.readers.tabular import read_table


class NodeFiles:
    """
    nodes: those of the edge file and those that only a table lists, in their final order.
    index: the final place of each node of the edge file.
    """

    def __init__(
        self, files: dict[str, Path], source: EdgeFile, text: TableOptions, id_column: str | None
    ) -> None:
        self._source = source
        self._tables = _read_tables(files, source, text, id_column)
        self._unused: dict[NodeTable, set[int]] = {}
        self._label_columns: list[int] = []
        self._notes: list[str] = []
        nodes = source.rows.nodes
        for role, about in self._tables.items():
            check_overlap(about, source.rows.nodes, may_exceed=role == "features")
        for about in dict.fromkeys(filter(None, [*self._tables.values(), source.attributes])):
            nodes, added = with_listed_nodes(nodes, about)
            self._notes += [*about.table.notes, *added]
            self._unused[about] = set(about.others)
        limits.check_limit(files["edges"], len(nodes), limits.MAX_NODES, "nodes")
        self.nodes, self.index = nodes.sorted()

    def labels(self, options: LabelOptions) -> Labels | None:
        about = self._tables.get("labels", self._source.attributes)
        if about is None and options.column is not None:
            about = self._tables.get("features")
            if about is None:
                raise InputError("dataset.label_column needs a table: add dataset.labels=PATH.")
        if about is None:
            return self._source.labels
        if about is self._source.attributes and options.column is None:
            if (column := class_attribute(about)) is None and "labels" not in self._tables:
                return None
            columns = label_columns(about, None) if column is None else [column]
        else:
            columns = label_columns(about, options.column)
        self._tables["labels"], self._label_columns = about, columns
        self._unused[about] -= set(columns)
        labels, notes = read_labels(about, columns, self.nodes, options)
        self._notes += notes
        return labels

    def features(
        self,
        labels: Labels | None,
        options: FeatureOptions,
        ignored: list[str],
        schema: list[Encoding] | None,
    ) -> tuple[csr_array | None, list[Encoding] | None]:
        about = self._tables.get("features")
        if about is None:
            if schema or ignored or options.categorical:
                raise InputError("A table of features is needed: add dataset.features=PATH.")
            return None, None
        skipped = {about.table.column(name, "dataset.ignore_columns") for name in ignored}
        columns = sorted(self._unused[about] - skipped)
        table, owners, notes = one_row_per_node(about, columns, self.nodes)
        if schema is None:
            leaks = leaking_columns(table, owners, columns, labels, self._label_names())
            schema, fitted = fit_schema(table, sorted(set(columns) - set(leaks)), options)
            notes += fitted + table.set_aside_note(leaks, "no feature may tell the label or split")
            if not schema:
                raise InputError(
                    f"{table.path} has no column that can be a feature: each is the id, the label, "
                    f"the same in all rows, or words that hardly recur. {table.choices}"
                )
            self._unused[about] -= set(columns)
        else:
            wanted = {fold(encoding["column"]) for encoding in schema}
            self._unused[about] -= {i for i in columns if fold(table.names[i]) in wanted}
        matrix, filled = encode(table, owners, len(self.nodes), schema, options)
        self._notes += notes + filled
        return matrix, schema

    def _label_names(self) -> list[str]:
        about = self._tables.get("labels")
        if about is None or not about.table.has_header:
            return []
        return [about.table.names[column] for column in self._label_columns]

    def notes(self) -> list[str]:
        unused = [
            note
            for about, columns in self._unused.items()
            for note in about.table.set_aside_note(sorted(columns), "unused")
        ]
        return self._notes + unused


def _read_tables(
    files: dict[str, Path], source: EdgeFile, text: TableOptions, id_column: str | None
) -> dict[str, NodeTable]:
    """The table of each role. A file that has two roles is read once."""
    nodes = source.rows.nodes
    paths = {role: path for role, path in files.items() if role != "edges"}
    if source.labels is not None and "labels" in paths and paths["labels"].samefile(files["edges"]):
        del paths["labels"]
    both = len(paths) == 2 and paths["labels"].samefile(paths["features"])
    found: dict[str, NodeTable] = {}
    for role, path in paths.items():
        if role == "features" and both:
            found[role] = found["labels"]
        elif source.attributes is not None and path.samefile(files["edges"]):
            found[role] = source.attributes
        elif limits.file_kind(path) in MARKUP_KINDS:
            raise InputError(f"{path} can give {role} only if it is dataset.edges as well.")
        else:
            table = read_table(path, text, nodes.ids, label_lists=role == "labels" and not both)
            column = None if id_column is None else table.locate(id_column)
            found[role] = key_by_node(table, nodes, column)
    # Tables may call their ids differently, so it is enough that one of them has the column.
    tables = [about.table for about in (*found.values(), source.attributes) if about]
    if id_column is not None and tables and all(t.locate(id_column) is None for t in tables):
        tables[0].column(id_column, "dataset.id_column")
    return found
