"""Run the commands of the README and the manual, and follow their links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from eautogr_cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def run_commands(page, folder):
    """Each `bash` block holds eautogr commands. They run in turn, with few trials."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for line in "".join(blocks(page, "bash")).replace("\\\n", "").splitlines():
        program, command, *words = shlex.split(line, comments=True)
        small = ["trials=2", "isolate=false"] if command == "run" else []
        assert program == "eautogr" and main([command, *small, *words]) == 0, line


@pytest.mark.parametrize("page", [p for p in PAGES[1:] if blocks(p, "bash")], ids=lambda p: p.name)
def test_a_pages_commands_succeed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_commands(page, tmp_path)


def test_the_readme_leads_from_two_files_to_embeddings_under_ones_own_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_commands(PAGES[0], tmp_path)
    names = {}
    exec("".join(blocks(PAGES[0], "python")), names)
    joined = names["joined"].set_index("node")
    assert len(joined) == len(names["labels"]) and not joined.isna().any(axis=None)
    assert joined.label[["007", "7", "NA"]].tolist() == ["engine", "gearbox", "brakes"]
    assert joined.dim0["007"] != joined.dim0["7"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
