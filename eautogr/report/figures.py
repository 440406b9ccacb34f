"""Figures for a paper, as PNG and PDF: the tuners' curves, and importance."""

import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from eautogr.report.cases import Case, Tuner, explaining_tuner, pool_importance, tuners_of
from eautogr.report.charts import BLUE, ORANGE, TRIALS_LABEL, by_seconds, by_trials, colours
from eautogr.report.names import display
from eautogr.report.svg import log_ticks
from eautogr.terminal import printable
from runners.files import replacing

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a user's $ is a dollar sign
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 8,
    "axes.titlesize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.06,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
}
PANEL = (2.9, 2.25)  # inches
DPI = 150
MARKERS = "osD^vP"
TITLE_WIDTH = 44


def write_figures(cases: Sequence[Case], out: Path) -> None:
    """As in the paper, Figure 1 has AROPE and Figure 2 the other algorithms."""
    colour = colours(tuners_of(cases))
    searched = [case for case in cases if case.summary["trials"] > 1]
    arope = [case for case in searched if case.algo == "arope"]
    others = [case for case in searched if case.algo != "arope"]
    plans: dict[str, tuple[list[Case], Callable[[Axes, Case], None]]] = {
        "figure1_trials": (arope, lambda axes, case: _trials(axes, case, colour)),
        "figure2_trials": (others, lambda axes, case: _trials(axes, case, colour)),
        "figure3_importance": (searched, _importance),
        "figure4_seconds": (searched, lambda axes, case: _seconds(axes, case, colour)),
    }
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for stem, (shown, draw) in plans.items():
            if shown:
                _save(_panels(shown, draw), out / stem)


def _panels(cases: Sequence[Case], draw: Callable[[Axes, Case], None]) -> Figure:
    columns = 2 if len(cases) == 4 else min(len(cases), 3 if len(cases) < 10 else 4)
    rows = math.ceil(len(cases) / columns)
    figure = Figure((PANEL[0] * max(columns, 1.4), PANEL[1] * rows + 0.4), layout="constrained")
    legend: dict[str, Any] = {}
    for place, case in enumerate(cases, 1):
        axes = figure.add_subplot(rows, columns, place)
        draw(axes, case)
        variant = _wrapped(case.variant, 3)
        letter = f"({ascii_lowercase[place - 1]}) " if 1 < len(cases) <= 26 else ""
        title = _wrapped(letter + case.title, 2)
        axes.set_title("\n".join(title + variant), loc="left")
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    if legend:
        longest = max(map(len, legend))
        across = min(len(legend), max(1, int(14 * figure.get_figwidth() / (longest + 7))))
        figure.legend(legend.values(), list(legend), loc="outside lower center", ncols=across)
    return figure


def _wrapped(text: str, most: int) -> list[str]:
    return textwrap.wrap(printable(text), TITLE_WIDTH, max_lines=most, placeholder=" …")


def _save(figure: Figure, stem: Path) -> None:
    """No date goes into the files, so that the same results give the same bytes."""
    with replacing(stem.with_suffix(".png")) as stream:
        figure.savefig(stream, format="png", dpi=DPI)
    figure.set_layout_engine("none")  # the layout is the slow part, and is now known
    with replacing(stem.with_suffix(".pdf")) as stream:
        figure.savefig(stream, format="pdf", metadata={"CreationDate": None})


def _line_style(tuner: Tuner, colour: dict[Tuner, str]) -> dict[str, Any]:
    """Markers keep the tuners apart in black and white."""
    marker = MARKERS[list(colour).index(tuner) % len(MARKERS)]
    label = printable(tuner.label)
    return {"color": colour[tuner], "marker": marker, "ms": 2.8, "lw": 1.1, "label": label}


def _trials(axes: Axes, case: Case, colour: dict[Tuner, str]) -> None:
    for tuner, runs in case.cells.items():
        curve = by_trials(runs)
        axes.plot(
            curve.x, curve.mean, markevery=1 + len(curve.x) // 20, **_line_style(tuner, colour)
        )
        axes.fill_between(curve.x, curve.low, curve.high, color=colour[tuner], alpha=0.14, lw=0)
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    _label_scores(axes, case, TRIALS_LABEL)


def _seconds(axes: Axes, case: Case, colour: dict[Tuner, str]) -> None:
    for tuner, runs in case.cells.items():
        curve = by_seconds(runs)
        axes.step(curve.x, curve.mean, where="post", markevery=[-1], **_line_style(tuner, colour))
        band = curve.x, curve.low, curve.high
        axes.fill_between(*band, step="post", color=colour[tuner], alpha=0.14, lw=0)
    log_x_axis(axes)
    _label_scores(axes, case, "Seconds, with subgraphs and choosing")


def log_x_axis(axes: Axes) -> None:
    """With plain labels. It takes the limits from what is drawn, so call it afterwards."""
    axes.set_xscale("log")
    axes.set_xticks(*zip(*log_ticks(*axes.get_xlim()), strict=True))
    axes.xaxis.set_minor_locator(NullLocator())


def _label_scores(axes: Axes, case: Case, x_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=f"Test {display(case.summary['metric'])}")
    if np.ptp(axes.dataLim.intervaly) < 1e-9:  # a flat curve
        axes.set_ylim(axes.dataLim.y0 - 0.011, axes.dataLim.y0 + 0.004)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def _importance(axes: Axes, case: Case) -> None:
    tuner = explaining_tuner(case)
    pooled = pool_importance(case.cells[tuner])
    source = "\n".join(_wrapped(tuner.label, 2) + pooled.sentence.split("; "))
    if not pooled.has_shares:
        axes.text(0.5, 0.5, source, ha="center", va="center", color="#555555")
        axes.set(xticks=[], yticks=[], facecolor="#f4f4f4")
        axes.spines[:].set_visible(False)
        return
    rows, places = pooled.importance, np.arange(len(pooled.importance))
    share, low, high, paper = np.array([(r.share, r.low, r.high, r.hyperdeco) for r in rows]).T
    whiskers: dict[str, Any] = {
        "xerr": [share - low, high - share],
        "error_kw": {"lw": 0.8, "capsize": 2},
    }
    axes.barh(
        places - 0.13, share, 0.42, color=BLUE, label="Share of variance, 90 % interval", **whiskers
    )
    axes.barh(places + 0.23, paper, 0.24, color=ORANGE, label="HyperDeco")
    axes.set_yticks(places, [printable(row.param) for row in rows])
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel(source, color="#555555", fontsize=7)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
