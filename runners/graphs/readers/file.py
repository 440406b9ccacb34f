"""`dataset=file`: a Network from the user's own edges, labels and features."""

from pathlib import Path

from runners.errors import InputError
from runners.graphs.graph import Graph
from runners.graphs.network import Network
from runners.graphs.readers import limits
from runners.graphs.readers.edge_file import read_edge_file
from runners.graphs.readers.edges import EdgeOptions
from runners.graphs.readers.features import Encoding, FeatureOptions
from runners.graphs.readers.labels import LabelOptions
from runners.graphs.readers.merge import merge_rows
from runners.graphs.readers.node_files import NodeFiles
from runners.graphs.readers.table import TableOptions, Words, listed_words


def load(
    edges: str | Path | None = None,
    labels: str | Path | None = None,
    features: str | Path | None = None,
    *,
    name: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    weight_column: str | None = None,
    time_column: str | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    bipartite: bool | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    hashtags: bool | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
    label_separator: str | None = None,
    missing: Words = None,
    categorical_columns: Words = None,
    ignore_columns: Words = None,
    feature_schema: list[Encoding] | None = None,
) -> Network:
    """Read the files as docs/your-data.md describes; the keywords are the keys of `dataset`.

    `feature_schema`, from an earlier Network, encodes the features exactly as that one's.
    """
    files = _files(edges=edges, labels=labels, features=features)
    if bipartite not in (None, True, False):
        raise InputError("dataset.bipartite must be true or false.")
    named = (source_column, target_column, weight_column, time_column, id_column, label_column)
    text = TableOptions(header, separator, hashtags, decimal, named, encoding, sheet)
    columns = EdgeOptions(
        source_column, target_column, weight_column, time_column, time_format, bipartite, format
    )
    gaps = None if missing is None else listed_words(missing)
    source = read_edge_file(files["edges"], columns, text, id_column)
    reader = NodeFiles(files, source, text, id_column)
    classes = reader.labels(LabelOptions(label_column, label_separator, gaps))
    wanted = FeatureOptions(listed_words(categorical_columns), gaps, time_format)
    matrix, schema = reader.features(classes, wanted, listed_words(ignore_columns), feature_schema)
    rows, nodes, index = source.rows, reader.nodes, reader.index
    merged = merge_rows(
        len(nodes), index[rows.sources], index[rows.targets], rows.weights, rows.times
    )
    if not merged.adjacency.nnz:
        raise InputError(f"{files['edges']} has no edge between two different nodes.")
    return Network(
        name or limits.file_stem(files["edges"]),
        Graph(merged.adjacency, matrix, nodes.sides),
        nodes.ids.to_numpy(zero_copy_only=False),
        classes,
        merged.first_seen,
        nodes.side_names,
        schema,
        files,
        [*rows.notes, *merged.notes, *reader.notes()],
    )


def _files(**paths: str | Path | None) -> dict[str, Path]:
    if not paths["edges"]:
        raise InputError("dataset=file needs a file of edges: add dataset.edges=PATH.")
    files = {role: Path(path).expanduser() for role, path in paths.items() if path}
    for path in files.values():
        limits.check_file(path)
    return files
