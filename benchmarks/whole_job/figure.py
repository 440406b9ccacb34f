"""Each race's best validation score so far, against CPU seconds."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.whole_job.race import Race
from eautogr.report.charts import GREY, RED
from eautogr.report.figures import DPI, STYLE, log_x_axis
from eautogr.report.names import display

SIDES = {"ours": ("eautogr", RED), "script": ("Optuna", GREY)}
SCRIPTS = {"gensim": "DeepWalk", "gcn": "a GCN"}
DASHES = ("-", "--", ":", "-.")


def draw(races: Sequence[Race], path: Path) -> None:
    datasets = {race.dataset: race.peer for race in races}
    with matplotlib.rc_context(STYLE):
        figure = Figure((2.3 * len(datasets), 2.4), layout="constrained")
        panels = dict(
            zip(datasets, figure.subplots(1, len(datasets), squeeze=False)[0], strict=True)
        )
        lines = {}
        for race in races:
            for side, (label, colour) in SIDES.items():
                rows = getattr(race, side)
                seconds = [row["cpu_seconds"] for row in rows]
                scores = np.maximum.accumulate([row["val"] for row in rows])
                style = {"color": colour, "ls": DASHES[race.seed % len(DASHES)], "lw": 1.2}
                (line,) = panels[race.dataset].step(seconds, scores, where="post", **style)
                panels[race.dataset].plot(seconds[-1], scores[-1], "o", color=colour, ms=3)
                lines.setdefault(label, line)
        for dataset, axes in panels.items():
            title = f"{display(dataset)}\nOptuna tunes {SCRIPTS[datasets[dataset]]}"
            axes.set_title(title, loc="left")
            top = axes.dataLim.y1  # the first members score far lower, and would flatten the rest
            axes.set(xlabel="CPU seconds", ylim=(top - 0.12, top + 0.01))
            log_x_axis(axes)
            axes.grid(axis="y")
        figure.axes[0].set_ylabel("Best validation micro-F1")
        figure.legend(lines.values(), list(lines), loc="outside lower center", ncols=2)
        figure.savefig(path, dpi=DPI)
