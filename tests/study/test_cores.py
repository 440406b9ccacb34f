"""A study leaves the same files on any number of cores."""

import json

import pandas as pd
import pytest

from runners.study.ablation_fits import AblationFits
from runners.workers import pool
from tests.cli.command import TOY, run

GRAPH_MEMBERS = "algo.members=[wl_linear,graph_kernel,egocnn]"  # a stored forest holds addresses
CLOCKS = {"seconds", "choose_seconds", "phases"}
UNTIMED = ("predictions.csv", "embeddings.csv", "out_of_fold.csv", "ablations.csv", "model.npz")


def without_clocks(value):
    if isinstance(value, dict):
        return {key: without_clocks(own) for key, own in value.items() if key not in CLOCKS}
    return [*map(without_clocks, value)] if isinstance(value, list) else value


def contents(folder):
    found = {name: (folder / name).read_bytes() for name in UNTIMED if (folder / name).exists()}
    for name in ("trials.csv", "leaderboard.csv"):
        table = pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        found[name] = table.to_dict("records")
    for name in ("summary.json", "study.json", "explanation.json"):
        found[name] = json.loads((folder / name).read_text())
    return without_clocks(found)


@pytest.mark.parametrize(
    "words",
    [
        ["algo.space.gnn.epochs=8", "trials=2"],
        ["task=link_prediction", "algo.members=[low_rank,jaccard,popularity]", "trials=1"],
        ["dataset=isomers", GRAPH_MEMBERS, "algo.space.egocnn.epochs=2", "trials=1"],
        [*TOY, "tuner=random", "trials=6", "ablation_budget=2"],
    ],
    ids=["classes", "links", "graphs", "own"],
)
def test_threads_and_workers_change_no_file(tmp_path, monkeypatch, words):
    run(*words, "threads=1", f"out={tmp_path / 'one'}")
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    monkeypatch.setattr(AblationFits, "_worth_workers", lambda *_: True)
    run(*words, "threads=3", f"isolate={'algo=toy' in words}", f"out={tmp_path / 'three'}")
    assert contents(tmp_path / "three") == contents(tmp_path / "one")
