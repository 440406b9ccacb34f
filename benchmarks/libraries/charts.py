"""The charts of a run's page, against the same series drawn as SVG by matplotlib.

Every run writes its page once, in a process that has not loaded matplotlib. So each side is timed
in a new process, after the run has been read. Ours includes the rest of the page.
"""

import io
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import EAUTOGR
from benchmarks.tabulate import print_table
from eautogr.report import charts
from eautogr.report.page import write_run_page
from eautogr.report.svg import Chart
from runners.study.result import read_result
from runners.study.store import PAGE


def with_matplotlib(chart: Chart) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, text = Figure((3.6, 2.4)), io.StringIO()
    axes = figure.add_axes((0.15, 0.18, 0.8, 0.78), xlabel=chart.x_label, ylabel=chart.y_label)
    for series in (mark.series for mark in chart.marks if mark.series.kind != "rug"):
        axes.plot(series.x, series.y, "o" if series.kind == "dots" else "-", color=series.colour)
        if series.band:
            axes.fill_between(series.x, *series.band, color=series.colour, alpha=0.16)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg")
    return text.getvalue()


def draw(side: str, folder: Path) -> None:
    run = read_result(folder)
    figures = [*charts.run_curves(run), *charts.effect_charts(run), *charts.transfer_chart(run)]
    start = time.perf_counter()
    if side == "ours":
        write_run_page(folder)
        size = (folder / PAGE).stat().st_size
    else:
        size = sum(len(with_matplotlib(figure.chart)) for figure in figures)
    print(time.perf_counter() - start, len(figures), size)


def row(side: str, folder: str) -> list[str]:
    command = [sys.executable, "-m", "benchmarks.libraries.charts", side, folder]
    outputs = (subprocess.check_output(command).split() for _ in range(5))
    seconds, count, size = min([float(word) for word in words] for words in outputs)
    return [side, f"{count:.0f}", f"{seconds:.2f} s", f"{size / 1000:.0f} kB"]


def main() -> None:
    with TemporaryDirectory() as folder:
        command = [EAUTOGR, "run", "algo=deepwalk", f"out={folder}"]
        subprocess.check_call(command, stdout=subprocess.DEVNULL)
        rows = [row(side, folder) for side in ("ours", "matplotlib")]
    print_table("The page of `eautogr run`", ["Drawn by", "Charts", "Time", "Size"], rows)


if __name__ == "__main__":
    draw(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
