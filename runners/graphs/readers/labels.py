"""The classes of nodes, from a table keyed by node id."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from runners.arrays import Array
from runners.errors import InputError
from runners.graphs.network import Labels
from runners.graphs.readers.categories import gap_mask, spellings
from runners.graphs.readers.names import LABEL_NAMES, is_gap
from runners.graphs.readers.node_table import NodeTable
from runners.graphs.readers.nodes import Nodes
from runners.graphs.readers.table import BETWEEN_ITEMS, Table, among, factorize, is_list, matches
from runners.wording import counted, examples, quoted

_YES, _NO = ["1", "1.0", "true", "yes"], ["0", "0.0", "false", "no", ""]
_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}", re.DOTALL)


def label_columns(about: NodeTable) -> list[int]:
    """One column of class names, or several of 0 and 1 that are named after their classes."""
    table, others = about.table, about.others
    if table.options.label_column is not None:
        return [table.column(table.options.label_column, "dataset.label_column")]
    named = table.find(*LABEL_NAMES)
    if named in others and not _holds_names(table, named):
        return [named]
    indicators = [column for column in others if _is_indicator(table, column)]
    if len(others) == 1 or (others and indicators == others):
        return others
    # Many columns of 0 and 1 beside another are a bag of words, as in Cora's own files.
    ruled_out = {table.find("split"), *(indicators if len(indicators) >= 5 else [])}
    possible = [i for i in others if i not in ruled_out and _could_be_classes(table, i)]
    if len(possible) == 1:
        return possible
    raise table.question(
        "it is not clear which column holds the labels. Set dataset.label_column to its name or "
        "position, or dataset.labels_format=communities if each line lists a class's nodes."
    )


def class_attribute(about: NodeTable) -> int | None:
    """The labels in a graph's own file: a matrix's, or an attribute named like a class."""
    if about.table.unit == "row":
        return about.table.find("label")
    found = map(about.table.find, (*LABEL_NAMES, "club", "gt", "value", "modularity_class"))
    return next((i for i in found if i in about.others and _could_be_classes(about.table, i)), None)


def _could_be_classes(table: Table, column: int) -> bool:
    cells = table.text(column).filter(pc.not_equal(table.text(column), ""))
    values = pc.unique(cells)
    return 2 <= len(values) <= 0.9 * len(cells) and not matches(values, r"^-?\d*\.\d*[1-9]").any()


def _holds_names(table: Table, column: int) -> bool:
    """Gephi's `Label` is a name to display."""
    values = pc.unique(table.text(column))
    lists = matches(values, rf"[|;\[{BETWEEN_ITEMS}]|^[\d\s.,-]+$").mean() > 0.5
    return len(values) > 0.9 * len(table) >= 9 and not lists


def _is_indicator(table: Table, column: int) -> bool:
    return bool(among(pc.utf8_lower(pc.unique(table.text(column))), _YES + _NO).all())


def read_labels(about: NodeTable, columns: list[int], nodes: Nodes) -> tuple[Labels, list[str]]:
    table = about.table
    if len(columns) > 1:
        marks = [among(pc.utf8_lower(table.text(column)), _YES) for column in columns]
        by_row, names = csr_array(np.column_stack(marks)), [table.names[i] for i in columns]
        notes = [f"labels from {len(columns)} columns of 0 and 1."]
    else:
        by_row, names, notes = classes_by_row(table, columns[0])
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


def classes_by_row(table: Table, column: int) -> tuple[csr_array, list[str], list[str]]:
    """A rows × classes matrix, the classes' names, and notes. It works on the distinct cells."""
    distinct, codes = factorize(table.text(column))
    cells, given = distinct.to_pylist(), table.options.label_separator
    separator = given if len(given or "") == 1 else None
    if is_list(table.columns[column]):
        separator = BETWEEN_ITEMS
    elif given is None:
        separator = _label_separator(table, cells, codes)
    parts = [_parts(cell, separator) for cell in cells]
    written = sorted({part for row in parts for part in row})
    gaps = gap_mask(written, table.options.missing)
    spelled = spellings([part for part, gap in zip(written, gaps, strict=True) if not gap])
    names = sorted(set(spelled.values()), key=_natural)
    index = {name: i for i, name in enumerate(names)}
    pairs = [(i, index[spelled[p]]) for i, row in enumerate(parts) for p in row if p in spelled]
    rows, classes = np.array(pairs, np.int32).reshape(-1, 2).T
    by_cell = csr_array((np.ones(len(rows), bool), (rows, classes)), (len(cells), len(names)))
    notes = []
    if separator != BETWEEN_ITEMS and any(len(row) > 1 for row in parts):
        notes.append(f"split labels at {separator!r}.")
    if words := [part for part in written if part and part not in spelled]:
        notes.append(f"read {examples(words)} as no label; dataset.missing lists such words.")
    if merged := len(spelled) - len(names):
        notes.append(f"merged {counted(merged, 'other spelling')} of the class names.")
    return by_cell[codes], names, notes


def _label_separator(table: Table, cells: list[str], codes: Array) -> str | None:
    """`;` and `|` separate labels. A comma does so only if its parts are labels of their own."""
    for mark in "|;":
        if any(mark in cell for cell in cells):
            return mark
    inner = [cell.strip("[]{}") for cell in cells]
    for mark in " \t":
        if any(mark in c for c in inner) and all(re.fullmatch(rf"[\d{mark}]*", c) for c in inner):
            return mark
    if all(_BRACKETS.fullmatch(cell) or not cell for cell in cells):
        return ","
    parts = Counter(part for cell in cells if "," in cell for part in set(_parts(cell, ",")))
    decimal = r"-?\d+(,\d+)?|" if table.separator == ";" else r"-?\d+(,(0|5|50|25|75))?|"
    decimals = bool(parts) and all(re.fullmatch(decimal, cell) or is_gap(cell) for cell in cells)
    if parts.keys() & set(cells) - {""} and not decimals:
        return ","
    if decimals or max(parts.values(), default=0) > 1:
        first = next(i for i, cell in enumerate(cells) if "," in cell)
        raise table.question(
            f"{quoted(cells[first])} could be one label or several. "
            "Set dataset.label_separator=none or dataset.label_separator=comma.",
            int((codes == first).argmax()),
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
