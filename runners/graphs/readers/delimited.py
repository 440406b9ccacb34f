"""Read delimited text as people save it, accounting for every line that is not a row."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from runners.arrays import Array
from runners.graphs.readers.header import heads_edges, heads_nodes
from runners.graphs.readers.names import reads_as_header
from runners.graphs.readers.table import Strings, Table, TableOptions, flags, fold
from runners.graphs.readers.text import Text, no_rows
from runners.wording import quoted


def read_delimited(
    path: Path, options: TableOptions, known: Strings | None, label_lists: bool
) -> Table:
    """`options.header` binds an edge file; for a table of `known` nodes it only settles a doubt."""
    binding = options.header if known is None else None
    text = Text(path, options.separator, known, label_lists)
    table = text.split(binding)
    in_comment, line = ([], 0) if binding is False else text.header_in_comment(table)
    table = text.without_comments(table.keep(table.places > line), options.hashtags)
    names, repeats = text.names, 0
    if not names and len(table):
        if in_comment and not _verdict(table, known):
            names = in_comment
        elif _has_header(table, options, known) if binding is None else binding:
            names, rows = table.row(0), ~_repeats_first_row(table)  # as in files joined end to end
            table, repeats = table.keep(rows), int((~rows).sum()) - 1
    if not len(table):
        raise no_rows(path)
    if not names:
        text.check_titles(table)
    named = replace(table, names=names or table.names, has_header=bool(names))
    notes = text.notes(table, repeats)
    return replace(_without_empty_columns(named), decimal=options.decimal, notes=notes)


def _verdict(table: Table, known: Strings | None) -> bool | None:
    first = table.row(0)
    is_first = np.arange(len(table)) == 0
    body = table.keep(~(_repeats_first_row(table) if reads_as_header(first) else is_first))
    return heads_edges(first, body) if known is None else heads_nodes(first, body, known)


def _has_header(table: Table, options: TableOptions, known: Strings | None) -> bool:
    names = {fold(str(name)) for name in options.columns if name and not str(name).isdecimal()}
    if (names - {"none"}) & set(map(fold, table.row(0))):
        return True
    verdict, given = _verdict(table, known), options.header
    if verdict is None and given is None:
        raise table.error(
            0,
            f"{quoted(str(table.separator).join(table.row(0)))} could be a header or the first "
            "row. Set dataset.header=true or dataset.header=false.",
        )
    return bool(given if verdict is None else verdict)


def _repeats_first_row(table: Table) -> Array:
    same = flags(pc.equal(table.columns[0], table.columns[0][0]))
    for cells in table.columns[1:]:
        if not same[1:].any():
            break
        same &= flags(pc.equal(cells, cells[0]))
    return same


def _without_empty_columns(table: Table) -> Table:
    """Spreadsheets leave columns without name or content, to the left as well."""
    kept = [
        i
        for i, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
        if name or pc.any(pc.not_equal(cells, "")).as_py()
    ]
    return replace(
        table, names=[table.names[i] for i in kept], columns=[table.columns[i] for i in kept]
    )
