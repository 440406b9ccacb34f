"""Which columns of a table hold the ends of its edges: by their names, or else on evidence."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runners.errors import InputError
from runners.graphs.readers.names import is_date, is_gap, is_number, named_ends
from runners.graphs.readers.table import Table, positions

SAMPLE_ROWS, MAX_CANDIDATES = 5000, 12
MAX_TYPES = 5  # a column with so few values holds a type or a rating
SOME_OVERLAP = 0.25

Pair = tuple[int, int]


def end_columns(
    table: Table, source: str | None, target: str | None, taken: Collection[int | None] = ()
) -> Pair:
    given = [
        None if name is None else table.column(name, f"dataset.{end}_column")
        for end, name in (("source", source), ("target", target))
    ]
    if given[0] is not None and given[0] == given[1]:
        raise InputError("dataset.source_column and dataset.target_column name the same column.")
    named = (named_ends(table.names) if table.has_header else None) or ()
    dated = len(table.names) > 2 and any(is_date(table.cell(0, i)) for i in named)
    named = () if dated or set(named) & set(taken) else named
    spare = [i for i, name in enumerate(table.names) if name and i not in (*given, *taken)]
    choices = iter([i for i in named if i in spare] + [i for i in spare if i not in named])
    first, second = (next(choices, None) if column is None else column for column in given)
    if first is None or second is None:
        raise table.question(
            "it needs a column for each end of an edge. If it has them, set dataset.separator."
        )
    if {first, second} == set(named) or len(spare) == given.count(None) or None not in given:
        return first, second
    evidence = _Evidence(table, list(dict.fromkeys([first, second, *spare])))
    if evidence.favours((first, second)):
        return first, second
    if given == [None, None] and (only := evidence.only_pair()):
        return only
    raise table.question(f"it is not clear which columns hold an edge's ends. {evidence.advice()}")


class _Evidence:
    """How the columns behave, judged by a sample of rows from all over the table.

    usable: the columns that could hold ids, unlike fractions, dates and lists.
    plain: those of them that are no row number, time, type or constant either.
    """

    def __init__(self, table: Table, columns: list[int]) -> None:
        self.table = table
        sampled = np.zeros(len(table), bool)
        sampled[:: len(table) // SAMPLE_ROWS + 1] = True
        sample = table.keep(sampled)
        flat = [i for i in columns if not pa.types.is_nested(table.columns[i].type)]
        self.top = {i: sample.text(i)[:200].to_pylist() for i in flat}
        self.usable = [i for i in flat if not _are_measures(self.top[i])][:MAX_CANDIDATES]
        cells = {i: sample.text(i) for i in flat[:2] + self.usable}
        chunks = [chunk for column in cells.values() for chunk in column.chunks]
        values = pc.unique(pa.chunked_array(chunks, pa.string()))
        self.codes = {i: positions(column, values) for i, column in cells.items()}
        # How often each sampled value stands in the whole of each column.
        found = ((i, positions(table.text(i), values)) for i in cells)
        self.counts = {i: np.bincount(at[at >= 0], minlength=len(values)) for i, at in found}
        self.plain = list(filter(self._recurs_like_ids, self.usable))

    def distinct(self, column: int, also_in: int) -> float:
        """Estimate how many of a column's distinct values stand in the other column too."""
        codes = self.codes[column]
        weights = (self.counts[also_in][codes] > 0) / self.counts[column][codes]
        return float(weights.mean()) * len(self.table)

    def overlap(self, a: int, b: int) -> float:
        """The Jaccard index of the values, which is high for the ends of a one-sided graph."""
        shared = min(self.distinct(a, b), self.distinct(b, a))
        return shared / (self.distinct(a, a) + self.distinct(b, b) - shared)

    def loops(self, a: int, b: int) -> int:
        return int((self.codes[a] == self.codes[b]).sum())

    def repeats(self, a: int, b: int) -> int:
        return len(self.codes[a]) - len(set(zip(self.codes[a], self.codes[b], strict=True)))

    def recurs(self, column: int) -> bool:
        return 1.5 < self.distinct(column, column) <= 0.8 * len(self.table)

    def _recurs_like_ids(self, column: int) -> bool:
        rows, distinct = len(self.table), round(self.distinct(column, column))
        if distinct == 1 < rows or distinct <= min(rows / 3, MAX_TYPES) or distinct == rows > 5:
            return False
        seconds = all(re.fullmatch(r"\d{9,19}", cell) for cell in self.top[column])
        shared = any(self.overlap(column, i) > 0.1 for i in self.usable if i != column)
        return shared or (not seconds and (self.recurs(column) or rows <= 5))

    def favours(self, pair: Pair) -> bool:
        """Whether the pair behaves like the ends of edges, and no other pair does as well."""
        if not set(pair) <= set(self.usable):  # ids that look like fractions, as arXiv's do
            known = set(pair) <= set(self.codes) and len(self.usable) < 2
            return known and self.overlap(*pair) >= SOME_OVERLAP
        plain = set(pair) <= set(self.plain)
        rivals = [r for r in combinations(self.plain if plain else self.usable, 2) if r != pair]
        if not rivals and (plain or len(self.table) <= 5):
            return True
        return self._one_sided(pair, rivals) or self._two_sided(pair, rivals)

    def _one_sided(self, pair: Pair, rivals: list[Pair]) -> bool:
        """Ends share their ids. Unrelated columns that happen to do so give loops and repeats."""
        overlap, loops = self.overlap(*pair), self.loops(*pair)
        for rival in rivals:
            bar = 1.5 * overlap if self.loops(*rival) > loops == 0 else 0.6 * overlap
            clean = all(map(self.recurs, rival)) and not self.loops(*rival) + self.repeats(*rival)
            cleaner = clean and overlap < 0.9 and loops + self.repeats(*pair)
            if cleaner or self.overlap(*rival) >= bar:
                return False
        if set(pair) <= set(self.plain):
            return overlap >= SOME_OVERLAP
        # The rows of a path or a tree number one of its ends, and a tiny graph has few ids.
        others = len(set(self.plain) - set(pair))
        return not loops and others < 2 and overlap >= (0.8 if others else SOME_OVERLAP)

    def _two_sided(self, pair: Pair, rivals: list[Pair]) -> bool:
        """The ends are the only two columns of names, or the only two whose pairs never repeat."""
        if any(self.overlap(*r) >= SOME_OVERLAP and not self.loops(*r) for r in rivals):
            return False
        words = {i for i in self.plain if not all(map(is_number, self.top[i]))}
        repeats = [self.repeats(*rival) for rival in rivals if all(map(self.recurs, rival))]
        keyed = all(map(self.recurs, pair)) and not self.repeats(*pair)
        return words == set(pair) or (keyed and min(repeats, default=3) >= 3)

    def only_pair(self) -> Pair | None:
        """The two columns that are left when all others are ruled out, if they are clearly ends."""
        if len(self.plain) != 2 or len(self.table) < 10:
            return None
        a, b = self.plain
        clear = self.overlap(a, b) >= 0.5 and not self.loops(a, b) + self.repeats(a, b)
        return (a, b) if clear else None

    def advice(self) -> str:
        table, columns = self.table, self.plain if len(self.plain) > 1 else self.usable
        if any("smiles" in name.lower() for name in table.names):
            return (
                "It seems to list molecules as SMILES, which are not read. Write a row for each "
                "bond (with RDKit, for instance), and read that table with dataset=graphs."
            )
        pairs = sorted(
            combinations(columns, 2), key=lambda p: (self.loops(*p) > 0, -self.overlap(*p))
        )
        a, b = pairs[0] if pairs else (0, 1)
        keys = f"dataset.source_column={a + 1} dataset.target_column={b + 1}"
        advice = f"Name them: for {table.title(a)} and {table.title(b)}, add {keys}."
        first, *others = self.usable or [0]
        if len(others) > 1 and all(self.overlap(first, i) >= SOME_OVERLAP for i in others):
            advice += " If a row is a node and its neighbours, set dataset.format=adjlist."
        if len(table.names) > 4 and all(map(is_number, table.row(0)[1:])):
            advice += " It also looks like a matrix; if it is one, set dataset.format=matrix."
        return advice


def _are_measures(cells: list[str]) -> bool:
    """Whether the cells are dates, or mostly empty, or numbers with a fraction among them."""
    filled = [cell for cell in cells if not is_gap(cell)]
    if 2 * len(filled) < len(cells) or all(map(is_date, filled)):
        return True
    numbers = all(re.fullmatch(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?", cell) for cell in filled)
    return numbers and any(float(cell.replace(",", ".")) % 1 for cell in filled)
