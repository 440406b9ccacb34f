"""A table of text, and its forms for the terminal, Markdown and LaTeX. The pages have their own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from rich import box
from rich.cells import cell_len
from rich.console import Group
from rich.table import Table as RichTable
from rich.text import Text

from eautogr.terminal import printable

LATEX_SIGNS = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # LaTeX would take [ or * after \\ for its argument.
    **{sign: "{" + sign + "}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$\dagger$",
    "≈": r"$\approx$",
    "–": "--",
}


@dataclass(frozen=True)
class Cell:
    """`faint` marks what was not measured here. Only a page shows the `link`."""

    text: str = ""
    bold: bool = False
    faint: bool = False
    link: str = ""


@dataclass(frozen=True)
class Lead:
    """Who has the highest mean of a row, whether that is more than chance, and it all in words."""

    name: str
    real: bool
    mark: str
    sentence: str


@dataclass(frozen=True)
class Table:
    """`aligns` has an l or an r for each column. The `footer` sums up the rows.

    Only a page shows the `leads`, one or None for each row, and lets a reader sort.
    """

    title: str
    header: Sequence[str]
    aligns: str
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()
    leads: Sequence[Lead | None] = ()
    sortable: bool = False

    @property
    def labels(self) -> int:
        """How many of the first columns name a row."""
        return 1 if self.sortable else max(self.aligns.find("r"), 1)

    def without_empty_columns(self) -> "Table":
        kept = [
            any(cell.text not in ("", "–") for cell in column)
            for column in zip(*self.rows, strict=True)
        ]
        rows, footer = (
            [[*compress(row, kept)] for row in part] for part in (self.rows, self.footer)
        )
        header, aligns = [*compress(self.header, kept)], "".join(compress(self.aligns, kept))
        return replace(self, header=header, aligns=aligns, rows=rows, footer=footer)


def cells(*texts: object) -> list[Cell]:
    return [Cell(str(text)) for text in texts]


def to_terminal(table: Table, width: int) -> Group:
    """Columns that do not fit go on in another block, beside the same labels."""
    rows = [cells(*table.header), *table.rows, *table.footer]
    widths = [
        2 + max(cell_len(_line(cell.text)) for cell in column) for column in zip(*rows, strict=True)
    ]
    labels = list(range(table.labels))
    blocks = [[*labels, len(labels)]]
    for column in range(len(labels) + 1, len(widths)):
        if sum(widths[each] for each in [*blocks[-1], column]) - 2 > width:
            blocks.append([*labels])
        blocks[-1].append(column)
    grids = [part for columns in blocks for part in ("", _grid(table, columns))][1:]
    notes = (Text(_line(note), "dim") for note in table.notes)
    return Group(Text(_line(table.title), "bold"), *grids, *notes)


def _grid(table: Table, columns: Sequence[int]) -> RichTable:
    def styled(cell: Cell) -> Text:
        return Text(_line(cell.text), "bold" if cell.bold else "dim" if cell.faint else "")

    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        heading, left = styled(Cell(table.header[column])), table.aligns[column] == "l"
        grid.add_column(heading, justify="left" if left else "right", overflow="fold")
    for row in [*table.rows, *table.footer]:
        grid.add_row(*(styled(row[column]) for column in columns))
    return grid


def to_markdown(table: Table) -> str:
    def line(texts: Sequence[str]) -> str:
        return "| " + " | ".join(texts) + " |"

    def styled(cell: Cell) -> str:
        mark = "" if not cell.text else "**" if cell.bold else "*" if cell.faint else ""
        return mark + _markdown(cell.text) + mark

    lines = [
        line([_markdown(heading) for heading in table.header]),
        line(["---" if align == "l" else "---:" for align in table.aligns]),
        *(line([styled(cell) for cell in row]) for row in [*table.rows, *table.footer]),
    ]
    notes = [_markdown(note) for note in table.notes]
    return "\n\n".join([f"**{_markdown(table.title)}**", "\n".join(lines), *notes]) + "\n"


def to_latex(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(styled(cell) for cell in row) + r" \\"

    def styled(cell: Cell) -> str:
        command = "" if not cell.text else "textbf" if cell.bold else "textit" if cell.faint else ""
        return f"\\{command}{{{_latex(cell.text)}}}" if command else _latex(cell.text)

    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_latex(' '.join([table.title + '.', *table.notes]))}}}",
        r"\begin{adjustbox}{max width=\textwidth}",
        rf"\begin{{tabular}}{{{table.aligns}}}",
        r"\toprule",
        line(cells(*table.header)),
        r"\midrule",
        *map(line, table.rows),
        *([r"\midrule", *map(line, table.footer)] if table.footer else []),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _line(text))


def _latex(text: str) -> str:
    return "".join(LATEX_SIGNS.get(sign, sign) for sign in _line(text))
