"""Hand a file of edges to the reader of its format."""

from pathlib import Path

import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits
from runners.graphs.readers.edges import EdgeFile, EdgeOptions, edges_of_table
from runners.graphs.readers.markup import MARKUP_KINDS, read_markup
from runners.graphs.readers.matrices import read_market, read_matlab, read_npz
from runners.graphs.readers.table import TableOptions
from runners.graphs.readers.tabular import read_table


def read_edge_file(
    path: Path, columns: EdgeOptions, text: TableOptions, id_column: str | None
) -> EdgeFile:
    kind = limits.file_kind(path)
    matrices = {"mat": read_matlab, "mtx": read_market, "mm": read_market, "npz": read_npz}
    if kind in matrices:
        named = [columns.source_column, columns.target_column, columns.time_column]
        if any(named) or (columns.weight_column and not columns.unweighted):
            raise InputError(f"{path} is a matrix: it has no columns to name, and no times.")
        return matrices[kind](path, columns)
    if kind in MARKUP_KINDS:
        return EdgeFile(*read_markup(path, columns, id_column))
    table = read_table(path, text)
    graphs = table.find("graph", "graph_id")
    if graphs is not None and not columns.source_column and len(pc.unique(table.text(graphs))) > 1:
        raise InputError(
            f"{path} has a column {table.title(graphs)}, so it seems to hold many graphs: read it "
            "with dataset=graphs. To read it as one graph, set dataset.source_column."
        )
    return EdgeFile(edges_of_table(table, columns))
