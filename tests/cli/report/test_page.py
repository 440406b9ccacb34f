import re
import subprocess
import sys
from base64 import b64encode
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

from eautogr.report.page import write_run_page, write_sweep_page
from eautogr.report.svg import BOTTOM, LEFT, RIGHT, TOP, Series, chart
from runners.explain.findings import Explanation, Importance
from tests.cli.report.stored import SPACE, store_run


def page_of(folder):
    write_run_page(folder)
    return (folder / "report.html").read_text()


def test_a_runs_page_tells_the_whole_story_and_needs_no_other_file(tmp_path):
    folder = store_run(tmp_path, 0.7123, scores=[None, (0.6, 0.7123)])
    (folder / "critical.png").write_bytes(b"a picture")
    page = page_of(folder)
    for told in (
        *("0.7123", "w1 matters most.", "70 %", "35 to 80 %", "HyperDeco 33 %", "Rises."),
        *("0.6100 ± 0.0200", "It looked good.", "failed", "Foretold well.", "majority class"),
        *("subgraph trials", "19,717 nodes", b64encode(b"a picture").decode()),
    ):
        assert told in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"]
    assert not re.search(r"url\(|@import|nan\b", page)


def test_a_page_of_noise_ranks_nothing(tmp_path):
    noise = Explanation("noise", "No difference.", [Importance(name, 1 / 3) for name in SPACE])
    page = page_of(store_run(tmp_path, explanation=noise))
    assert "No difference." in page
    assert "HyperDeco" not in page


def test_users_text_is_escaped(tmp_path):
    name = '"><img onerror=x>'
    page = page_of(store_run(tmp_path, dataset={"name": name}, algo={"space": {name: SPACE["w1"]}}))
    assert "<img" not in page
    assert name in unescape(page)


def test_a_sweeps_page_links_to_its_runs(tmp_path):
    folders = [store_run(tmp_path / "a #1", seed=seed) for seed in range(2)]
    for folder in folders:
        write_run_page(folder)
    write_sweep_page(folders, tmp_path / "out")
    links = re.findall(r'href="([^"#]+)"', (tmp_path / "out" / "report.html").read_text())
    targets = [(tmp_path / "out" / unquote(link)).resolve() for link in links]
    assert targets == [folder.resolve() / "report.html" for folder in folders]


def test_a_runs_page_loads_no_heavy_library(tmp_path):
    code = (
        "import sys, pathlib; from eautogr.report.page import write_run_page;"
        "write_run_page(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, store_run(tmp_path)]
    root = Path(__file__).parents[3]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True, cwd=root).stdout
    assert not {"matplotlib", "pandas", "scipy", "torch"} & set(loaded.split())


@pytest.mark.parametrize("scale", ["linear", "whole", "log"])
def test_dots_and_ticks_lie_within_the_frame_at_any_magnitude(scale):
    rng = np.random.default_rng(0)
    for _ in range(100):
        spread = rng.choice([0, 1e-6, 0.01, 1, 1e4])
        x = np.ceil(1 + spread * rng.random(4)) if scale == "whole" else 1 + spread * rng.random(4)
        x = x * (1 if scale == "whole" else 10.0 ** rng.integers(-6, 6))
        drawn = chart([Series("dots", "red", x, spread * rng.random(4))], "x", "y", scale)
        assert all(LEFT < x < RIGHT and TOP < y < BOTTOM for x, y in drawn.marks[0].dots)
        for axis in (drawn.x, drawn.y):
            values, labels = zip(*axis.ticks, strict=True)
            assert all(
                min(axis.start, axis.stop) <= at <= max(axis.start, axis.stop)
                for at in axis(values)
            )
            assert [float(label) for label in labels] == pytest.approx(values)
