"""Hand a file of edges to the reader of its format."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers import limits, markup, matrices
from runners.graphs.readers.arrays import ARRAY_KINDS
from runners.graphs.readers.cells import RaggedError
from runners.graphs.readers.delimited import read_delimited
from runners.graphs.readers.edges import EdgeRows, edges_of_table, with_values
from runners.graphs.readers.lists import headed, json_lists, read_json, read_lists, unrolled
from runners.graphs.readers.numbering import ask_for_sides, number_ends, without_missing_ends
from runners.graphs.readers.options import Options
from runners.graphs.readers.parquet import read_parquet
from runners.graphs.readers.table import Table, matches
from runners.graphs.readers.text import Text, read_text

_SUFFIXES = {"mm": "mtx", "paj": "pajek", "adj": "adjlist", "adjacency": "adjlist"}


def read_edge_file(path: Path, options: Options) -> EdgeRows:
    found = limits.file_kind(path)
    kind = options.format or _SUFFIXES.get(found, found)
    if kind == "mat":
        return matrices.read_matlab(path, options)
    if kind in ARRAY_KINDS:
        return matrices.read_arrays(path, kind, options)
    if kind in markup.KINDS:
        return markup.read_markup(path, kind, options)
    if found == "parquet":
        return _from_table(read_parquet(path, options), options.bipartite)
    if found == "json" and kind == "adjlist":
        return _from_lists(json_lists(path, read_json(path, options), options))
    text = read_text(path, options)
    if re.search(r"(?im)^\*vertices\s", text.content[: 1 << 16].decode(errors="ignore")):
        return markup.read_markup(path, "pajek", options)
    if kind in ("adjlist", "sif"):
        return _from_lists(read_lists(text, options), skip=int(kind == "sif"))
    return _from_text(text, options)


def _from_text(text: Text, options: Options) -> EdgeRows:
    sample, bipartite = [row.line for row in text.sample()], options.bipartite
    text, names = _as_table(text, sample)
    try:
        table = read_delimited(text, options, names=names)
    except RaggedError as error:
        raise _advised(error, sample) from None
    # KONECT's first line says whether the graph has two sides, and its ends always come first.
    if konect := re.match(rb"\s*% *(bip|sym|asym)\b", text.content):
        bipartite = konect[1] == b"bip" if bipartite is None else bipartite
        ends = {
            "source_column": options.source_column or "1",
            "target_column": options.target_column or "2",
        }
        table = replace(table, options=replace(options, **ends))
    if text.ratings and bipartite is None:
        raise ask_for_sides(table, (0, 1))
    return _from_table(table, bipartite)


def _as_table(text: Text, sample: list[str]) -> tuple[Text, list[str] | None]:
    """Rewrite the formats that are not quite tables. Gives the column names that they fix."""
    content, names = text.content, ["source", "target"]
    if all(re.search(r"[ \t,;]\{('.*)?\}\s*$", line) for line in sample):  # from networkx
        if b"'weight': " in content:  # as in networkx, an edge without a weight weighs 1
            weight = rb"(?m)\{(?:'.*, )?'weight': (?:np\.\w+\()?([^,})\n]+).*\} *$"
            content = re.sub(rb"(?m)\{('.*)?\} *$", b"1", re.sub(weight, rb"\1", content))
            names.append("weight")
        content = re.sub(rb"(?m)[ \t,;]\{('.*)?\} *$", b"", content)
        return replace(text, content=content), names
    if all(re.match(r"[cpnae]\b", line) for line in sample) and re.search(
        rb"(?m)^p \w+ \d+ \d+", content
    ):
        content = re.sub(rb"(?m)^[cpn]\b", b"# ", content)  # DIMACS
        content = content.replace(b"\na ", b"\n").replace(b"\ne ", b"\n")
        return replace(text, content=content), [*names, "length"][: len(sample[-1].split()) - 1]
    return text, None


def _advised(error: RaggedError, sample: list[str]) -> InputError:
    """Uneven lines may be no fault, but another format."""
    rows = [re.findall(r"[^\s,;:]+", line) for line in sample]
    widths = [len(row) for row in rows]
    if widths[:2] == [1, 2] and len(rows) > 2 and rows[2][1:2] == [str(widths[2] - 2)]:
        return InputError(
            f"{error.problem} The file seems to hold many graphs in the text format of GIN and "
            "DGCNN, which is not read. Use the same data set in the TU format with dataset=tu, or "
            "write a table graph,source,target for dataset=graphs."
        )
    usual = max(map(widths.count, widths))
    if len(set(widths)) > 2 or 5 * usual < 4 * len(rows) > 20:
        return InputError(
            f"{error.problem} Its lines differ in length. If each is a node and its neighbours, "
            "set dataset.format=adjlist, or dataset.format=sif if a type stands between them. "
            "Otherwise give each row the same cells, or set dataset.separator."
        )
    return error


def _from_table(table: Table, bipartite: bool | None) -> EdgeRows:
    options = table.options
    if len(table.names) == 1:
        raise table.question("it seems to have one column, and needs two. Set dataset.separator.")
    if options.format != "edges" and not options.source_column:
        if matrix := matrices.table_as_matrix(table):
            return matrix
        graphs = table.find("graph", "graph_id")
        if graphs is not None and len(pc.unique(table.text(graphs))) > 1:
            raise table.question(
                f"it has a column {table.title(graphs)}, so it seems to hold many graphs: read it "
                "with dataset=graphs. To read it as one graph, set dataset.format=edges."
            )
        top = table.keep(table.places <= table.places[min(len(table) - 1, 200)])
        if len(table.names) == 2 and _lists_neighbours(top):
            raise table.question(
                "its second column seems to list several neighbours. Set dataset.format=adjlist, "
                "or dataset.format=edges if each of its cells is one id."
            )
    return edges_of_table(table, bipartite)


def _lists_neighbours(table: Table) -> bool:
    lists = r"^\[?\d+([,; ]+\d+)+\]?$"
    return matches(table.text(1), lists).any() and matches(table.text(0), r"^\d+:?$").all()


def _from_lists(table: Table, skip: int = 0) -> EdgeRows:
    """Each line is a node, then `skip` other cells, then the node's neighbours."""
    table = headed(table, ["source", "target"], skip)
    pairs = unrolled(table)
    if not len(pairs):
        raise InputError(f"{table.path} has no line with a node and a neighbour.")
    pairs = without_missing_ends(pairs, (0, 1))
    nodes, sources, targets = number_ends(pairs, (0, 1), bool(table.options.bipartite))
    nodes, _ = nodes.grown(table.columns[0], False)  # a node may stand alone on its line
    notes = [table.note("each line is a node and its neighbours."), *table.notes]
    return with_values(EdgeRows(nodes, sources, targets, notes=notes), pairs, (0, 1))
