"""Run every `bash` block of the README and the manual, on small settings and generated data."""

import re
import shlex
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eautogr_cli.launchers import Launcher
from eautogr_cli.main import main
from tests.cli.report.stored import store_run
from tests.collections import marked_trees, write_tables
from tests.docs.pages import PAGES, README, ROOT, blocks, name_of
from tests.networks import planted

STAND_INS = {
    r"\b(pubmed|blogcatalog|wikipedia|cora)\b": "demo",
    r"\b(mutag|ptc_mr)\b": "isomers",
    r"range\(\d+\)": "range(2)",
    r"=/shared/": "=shared/",
}
FEW_MEMBERS = "algo.members=[label_spreading,prone]"
BRIEF = {
    "algo=egocnn": "algo.space.epochs=2 tuner=random trials=1",
    "algo=fingerprints": "algo.space.trees=10 task.val_folds=1",
    "algo=gcn": "algo.space.epochs=5",
    "algo=graphsage": "algo.space.epochs=2",
    "experiment=paper": "dataset=demo seed=0 tuner=random trials=1",
    "experiment=quick": "dataset=demo seed=0 tuner=random trials=1",
    "experiment=egocnn_table": "dataset=isomers task.fold=0 trials=1 algo.space.epochs=1",
}


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("eautogr.report.outputs.write_figures", lambda cases, out: [])
    shutil.copytree(ROOT / "examples", "examples")


def write_node_files():
    graph, classes = planted(size=40)
    ages = np.random.default_rng(0).normal(40, 9, graph.nodes)
    nodes = pd.DataFrame({"node": range(graph.nodes), "label": classes, "age": ages})
    nodes.to_csv("nodes.csv", index=False)
    edges = pd.DataFrame(graph.edge_list()[0], columns=["source", "target"])
    edges.to_csv("edges.csv", index=False)
    Path("newer.csv").write_text(Path("edges.csv").read_text() + "0,new\n")


def write_molecules():
    folder, sizes = Path("molecules"), [3 + number for number in range(30)]
    write_tables(folder, marked_trees(4)[0])
    (folder / "edges.csv").rename("bonds.csv")
    (folder / "nodes.csv").rename("atoms.csv")
    owners = np.repeat(np.arange(1, 31), sizes)
    bonded = np.flatnonzero(np.diff(owners) == 0) + 1
    parts = {
        "A": np.c_[bonded, bonded + 1],
        "graph_indicator": owners,
        "graph_labels": np.mod(sizes, 2),
    }
    for part, rows in parts.items():
        np.savetxt(folder / f"M_{part}.txt", rows, "%d", ", ")
    shutil.make_archive("molecules", "zip", folder)


def write_runs():
    for seed, parent in enumerate(["results", "runs/a", "runs/b"]):
        store_run(Path(parent), seed=seed)


def write_own_classes():
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    for name, text in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.S):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


USERS_FILES = {
    "docs/your-data.md": write_node_files,
    "docs/directed.md": write_node_files,
    "docs/new-nodes.md": write_node_files,
    "docs/ego-cnn.md": write_molecules,
    "docs/reports.md": write_runs,
    "docs/reproduction.md": write_runs,
    "results/README.md": write_runs,
    "docs/extending.md": write_own_classes,
}


def run_eautogr(line, monkeypatch):
    for pattern, stand_in in STAND_INS.items():
        line = re.sub(pattern, stand_in, line)
    command, *words = shlex.split(line, comments=True)[1:]
    if command == "run":
        brief = (word for key, text in BRIEF.items() if key in line for word in text.split())
        words = ["trials=2", "isolate=false", *words, *brief]
        words += [] if re.search(r"algo=|experiment=|yaml", line) else [FEW_MEMBERS]
    with monkeypatch.context() as patch:
        # The launcher's keys are checked. Other tests start real launchers.
        patch.setattr(Launcher, "launch", lambda self, calls, _: [call() or "" for call in calls])
        assert main([command, *words]) == 0, line


def run_line(line, monkeypatch):
    program, *words = shlex.split(line, comments=True)
    if program == "make":
        recipe = subprocess.check_output(["make", "--dry-run", *words], cwd=ROOT, text=True)
        for command in re.findall(r"^\S+/(eautogr .*)", recipe, re.M):
            run_eautogr(command, monkeypatch)
    elif program == "python" and words[1].startswith("benchmarks."):  # see tests/benchmarks
        assert import_module(words[1]).__doc__
    elif program == "eautogr" and not {"hydra/launcher=ray", "cluster=auto"} & set(words):
        run_eautogr(line, monkeypatch)
    else:  # these need a cluster, or the package index
        assert re.search("ray|cluster|pecanpy", line), line


def run_page(page, monkeypatch):
    for line in "".join(blocks(page, "bash")).replace("\\\n", "").splitlines():
        run_line(line, monkeypatch)


@pytest.mark.parametrize("page", [p for p in PAGES[1:] if blocks(p, "bash")], ids=name_of)
def test_a_pages_commands_succeed(page, monkeypatch):
    USERS_FILES.get(name_of(page), lambda: None)()
    run_page(page, monkeypatch)


def test_the_readme_leads_from_two_files_to_embeddings_under_ones_own_ids(monkeypatch):
    run_page(README, monkeypatch)
    names = {}
    exec("".join(blocks(README, "python")), names)
    joined = names["joined"].set_index("node")
    assert len(joined) == len(names["labels"]) and not joined.isna().any(axis=None)
    assert joined.label[["007", "7", "NA"]].tolist() == ["engine", "gearbox", "brakes"]
    assert joined.dim0["007"] != joined.dim0["7"]


def test_the_python_page_runs():
    exec("".join(blocks(ROOT / "docs/python.md", "python")), names := {"__name__": "__main__"})
    assert names["same"].test > 0.9 and len(names["every_node"]) == 2000
    assert names["result"].test > 2 * names["result"].summary["baselines"]["majority_class"]
