"""The classes of nodes, from a table keyed by node id."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.network import Labels
from runners.graphs.readers.categories import gap_mask, spellings
from runners.graphs.readers.layout import separator_named
from runners.graphs.readers.names import LABEL_NAMES
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import Table, among, factorize
from runners.wording import counted, examples, quoted

_YES, _NO = ["1", "1.0", "true", "yes"], ["0", "0.0", "false", "no", ""]
_BETWEEN_ITEMS = "\x1f"  # joins the items of a Parquet list, and is in no label
_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}", re.DOTALL)


@dataclass(frozen=True)
class LabelOptions:
    column: str | None = None
    separator: str | None = None
    missing: Sequence[str] | None = None


def label_columns(about: NodeTable, name: str | None) -> list[int]:
    """One column of class names, or several of 0 and 1 that are named after their classes."""
    table, others = about.table, about.others
    if name is not None:
        return [table.column(name, "dataset.label_column")]
    if (named := table.find(*LABEL_NAMES)) in others:
        return [named]
    if len(others) == 1 or (others and all(_is_indicator(table, column) for column in others)):
        return others
    raise InputError(
        f"{table.path}: it is not clear which column holds the labels. "
        f"Set dataset.label_column. {table.choices}"
    )


def _is_indicator(table: Table, column: int) -> bool:
    return bool(among(pc.utf8_lower(pc.unique(table.text(column))), _YES + _NO).all())


def read_labels(
    about: NodeTable, columns: list[int], nodes: Nodes, options: LabelOptions
) -> tuple[Labels, list[str]]:
    table = about.table
    if len(columns) > 1:
        marks = [among(pc.utf8_lower(table.text(column)), _YES) for column in columns]
        by_row, names = csr_array(np.column_stack(marks)), [table.names[i] for i in columns]
        notes = [f"labels from {len(columns)} columns of 0 and 1."]
    else:
        by_row, names, notes = _classes_by_row(table, columns[0], options)
        notes.insert(0, f"labels from column {table.title(columns[0])}.")
    owners = about.rows_to_nodes(nodes)
    matrix = csr_array(_choice(owners, len(nodes)).T @ by_row)
    used = np.flatnonzero(matrix.sum(axis=0))
    labels = Labels(csr_array(matrix[:, used], dtype=bool), [names[i] for i in used])
    labels.matrix.sort_indices()
    if repeats := len(owners) - len(np.unique(owners)):
        notes.append(f"merged {counted(repeats, 'row')} for nodes that an earlier row names.")
    _check_classes(table, columns[0], labels)
    return labels, [table.note(note) for note in notes]


def _choice(indices: Array, width: int) -> csr_array:
    """A matrix with a single True in each row."""
    starts = np.arange(len(indices) + 1)
    return csr_array((np.ones(len(indices), bool), indices, starts), shape=(len(indices), width))


def _classes_by_row(
    table: Table, column: int, options: LabelOptions
) -> tuple[csr_array, list[str], list[str]]:
    """Works on the distinct cells, which are few."""
    cells, codes, separator = _distinct_cells(table, column, options.separator)
    parts = [_parts(cell, separator) for cell in cells]
    written = sorted({part for row in parts for part in row})
    gaps = gap_mask(written, options.missing)
    spelled = spellings([part for part, gap in zip(written, gaps, strict=True) if not gap])
    names = sorted(set(spelled.values()), key=_natural)
    index = {name: i for i, name in enumerate(names)}
    pairs = [(i, index[spelled[p]]) for i, row in enumerate(parts) for p in row if p in spelled]
    rows, classes = np.array(pairs, np.int32).reshape(-1, 2).T
    by_cell = csr_array((np.ones(len(rows), bool), (rows, classes)), (len(cells), len(names)))
    notes = []
    if separator != _BETWEEN_ITEMS and any(len(row) > 1 for row in parts):
        notes.append(f"split labels at {separator!r}.")
    if words := [part for part in written if part and part not in spelled]:
        notes.append(f"read {examples(words)} as no label; dataset.missing lists such words.")
    if merged := len(spelled) - len(names):
        notes.append(f"merged {counted(merged, 'other spelling')} of the class names.")
    return by_cell[codes], names, notes


def _distinct_cells(
    table: Table, column: int, given: str | None
) -> tuple[list[str], Array, str | None]:
    cells = table.columns[column]
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
        joined = pc.binary_join(cells.cast(pa.list_(pa.string())), _BETWEEN_ITEMS)
        values, codes = factorize(joined.fill_null(""))
        return values.to_pylist(), codes, _BETWEEN_ITEMS
    values, codes = factorize(table.text(column))
    texts = values.to_pylist()
    if given is None:
        return texts, codes, _label_separator(table, texts, codes)
    if given.lower() == "none":
        return texts, codes, None
    return texts, codes, separator_named(given, "dataset.label_separator")


def _label_separator(table: Table, cells: list[str], codes: Array) -> str | None:
    """`;` and `|` separate labels. A comma does so only if its parts are labels of their own."""
    for mark in "|;":
        if any(mark in cell for cell in cells):
            return mark
    inner = [cell.strip("[]{}") for cell in cells]
    if any(" " in cell for cell in inner) and all(re.fullmatch(r"[\d ]*", cell) for cell in inner):
        return " "
    if all(_BRACKETS.fullmatch(cell) or not cell for cell in cells):
        return ","
    parts = Counter(part for cell in cells if "," in cell for part in set(_parts(cell, ",")))
    if parts.keys() & set(cells) - {""}:
        return ","
    if max(parts.values(), default=0) > 1:
        first = next(i for i, cell in enumerate(cells) if "," in cell)
        raise table.error(
            int((codes == first).argmax()),
            f"{quoted(cells[first])} could be one label or several. "
            "Set dataset.label_separator=none or dataset.label_separator=comma.",
        )
    return None


def _parts(cell: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell]
    if _BRACKETS.fullmatch(cell):  # a list as Python, JSON or PostgreSQL writes it
        items = re.findall(
            rf"""'([^']*)'|"([^"]*)"|([^\s'"{re.escape(separator)}][^{re.escape(separator)}]*)""",
            cell[1:-1],
        )
        return ["".join(item).strip() for item in items]
    return [part.strip() for part in cell.split(separator)]


def _natural(name: str) -> tuple[int, str]:
    return (len(name) if name.isdecimal() else 1 << 30, name)


def _check_classes(table: Table, column: int, labels: Labels) -> None:
    where = f"{table.path}: column {table.title(column)}"
    advice = "Choose another with dataset.label_column"
    if len(labels.names) < 2:
        found = f"one class only, {quoted(labels.names[0])}" if labels.names else "no labels"
        raise InputError(f"{where} holds {found}; classification needs two classes. {advice}.")
    nodes = len(labels.labelled)
    if not labels.multi_label and nodes >= 20 and len(labels.names) > 0.9 * nodes:
        raise InputError(
            f"{where} holds {len(labels.names):,} values for {nodes:,} nodes "
            f"({examples(labels.names, 3)}), so they are no classes. {advice}. {table.choices}"
        )
