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

SIDES = {"ours": ("eautogr", RED), "script": ("Optuna's TPE, gensim and scikit-learn", GREY)}
DASHES = ("-", "--", ":", "-.")


def draw(races: Sequence[Race], path: Path) -> None:
    datasets = list(dict.fromkeys(race.dataset for race in races))
    with matplotlib.rc_context(STYLE):
        figure = Figure((3.4 * len(datasets), 2.5), layout="constrained")
        panels = dict(
            zip(datasets, figure.subplots(1, len(datasets), squeeze=False)[0], strict=True)
        )
        lines = {}
        for race in races:
            for side, (label, colour) in SIDES.items():
                rows = getattr(race, side)[: len(race.script)]
                seconds = [row["cpu_seconds"] for row in rows]
                scores = np.maximum.accumulate([row["val"] for row in rows])
                style = {"color": colour, "ls": DASHES[race.seed % len(DASHES)], "lw": 1.2}
                (line,) = panels[race.dataset].step(seconds, scores, where="post", **style)
                panels[race.dataset].plot(seconds[-1], scores[-1], "o", color=colour, ms=3)
                lines.setdefault(label, line)
        for dataset, axes in panels.items():
            axes.set(xlabel="CPU seconds", ylabel="Best validation micro-F1")
            axes.set_title(
                f"DeepWalk on {display(dataset)}; a line style for each split", loc="left"
            )
            log_x_axis(axes)
            axes.grid(axis="y")
        figure.legend(lines.values(), list(lines), loc="outside lower center", ncols=2)
        figure.savefig(path, dpi=DPI)
