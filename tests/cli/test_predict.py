"""Graph classification through the command, and `eautogr predict` on what a run saved."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eautogr_cli.main import main
from runners.graphs.collections.tu import read_tu
from tests.cli.command import TUNERS, run, summary
from tests.collections import marked_trees, write_tables
from tests.networks import planted

FIXED = ["neighbours=4", "layers=2", "channels=16", "lr=0.01"]
BRIEF = [f"algo.space.{setting}" for setting in FIXED]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    data = write_tables(folder / "data", *marked_trees(90))
    settings = ["dataset.attribute_columns=[size]", "algo=egocnn", *BRIEF, "algo.space.epochs=25"]
    run(*data, *settings, "task.fold=3", "tuner=random", "trials=1", f"out={folder / 'run'}")
    return folder / "run"


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda path, explained: True)


def predict(*words):
    return main(["predict", *map(str, words)])


def test_new_graphs_get_their_classes_and_critical_parts(trained, tmp_path):
    assert summary(trained)["settings"]["task"]["fold"] == 3
    trees, classes = marked_trees(6, seed=500)
    data = write_tables(tmp_path / "new", trees, prefix="=$\\bad{$ 分")
    assert predict(trained, *data, f"out={tmp_path / 'out'}") == 0
    predictions = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert predictions.label.tolist() == classes and predictions.graph[0] == "'=$\\bad{$ 分0"
    top = pd.read_csv(tmp_path / "out" / "critical.csv").groupby("graph").first()
    assert top.node_label.iloc[[0, 3]].tolist() == ["N", "N"]
    assert (tmp_path / "out" / "critical.png").read_bytes().startswith(b"\x89PNG")


def test_a_runs_own_graphs_get_the_runs_answers_and_nothing_is_overwritten(
    trained, tmp_path, undrawn, capsys
):
    data = write_tables(tmp_path / "same", marked_trees(90)[0])
    assert predict(trained, *data) == predict(trained, *data, "critical=attention") == 0
    same, other = (trained / "predictions" / name for name in ("edges", "edges-2"))
    for name in ("critical.csv", "critical_edges.csv", "embeddings.csv"):
        assert (same / name).read_bytes() == (trained / name).read_bytes()
    assert (other / "critical.csv").read_bytes() != (same / "critical.csv").read_bytes()
    assert predict(trained, *data, f"out={trained}") == 1
    assert "already holds results" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset=demo"], "demo is one graph"),
        (["dataset=isomers"], "lack node attributes that the model needs: 'size'"),
        (["dataset=isomers", "algo=gat"], "Unknown key for predict 'algo'"),
        (["dataset=isomers", "critical=magic"], "attention, gradcam"),
        (["out=x"], "Name the new data"),
    ],
)
def test_what_does_not_fit_is_refused(trained, capsys, words, message):
    assert predict(trained, *words) == 1
    assert message in capsys.readouterr().err


def test_labels_in_another_coding_or_none_are_refused(trained, tmp_path, capsys):
    data = write_tables(tmp_path / "new", marked_trees(6)[0], atoms=ord)
    assert predict(trained, *data) == 1
    assert "100% of the nodes have labels that the model does not know" in capsys.readouterr().err
    assert predict(trained, *data, "dataset.node_label_column=none") == 1
    assert "trained with node labels" in capsys.readouterr().err


@pytest.mark.parametrize("tuner", TUNERS)
def test_every_tuner_tunes_a_graph_classifier(tuner, tmp_path, monkeypatch):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda *given: True)
    monkeypatch.setattr("runners.algos.baselines.graphs.TREES", 2)
    # eautogr_plus takes samples only where they save work, and at one epoch they would not.
    epochs = f"algo.space.epochs={20 if tuner == 'eautogr_plus' else 1}"
    settings = ["algo=egocnn", *BRIEF[:3], epochs, f"tuner={tuner}", "trials=2"]
    run(*write_tables(tmp_path / "data", *marked_trees(400)), *settings, f"out={tmp_path / 'run'}")
    table = pd.read_csv(tmp_path / "run" / "trials.csv")
    assert set(table.status) == {"ok"} and table.test.notna().sum() == 2
    assert (len(table) > 2) == (tuner in ("eautogr", "eautogr_plus", "autone"))


@pytest.mark.parametrize("task", ["classification", "link_prediction"])
def test_a_node_gcn_is_applied_to_a_new_graph(task, tmp_path):
    graph, blocks = planted()
    pairs, nodes = graph.edge_list()[0], np.arange(graph.nodes)
    noise = np.random.default_rng(0).normal(size=(2, graph.nodes))
    features = pd.DataFrame({"node": nodes, "hint": blocks + 0.3 * noise[0], "other": noise[1]})
    pd.DataFrame(pairs, columns=["source", "target"]).to_csv(tmp_path / "e.csv", index=False)
    pd.DataFrame({"node": nodes, "label": blocks}).to_csv(tmp_path / "l.csv", index=False)
    features.to_csv(tmp_path / "f.csv", index=False)
    files = [f"dataset.{role}={tmp_path / role[0]}.csv" for role in ("edges", "features", "labels")]
    fixed = ["algo.space.epochs=40", "algo.space.lr=0.05", "algo.space.hidden=16"]
    settings = ["algo=gcn", *fixed, "algo.space.dropout=0.1", "tuner=random", "trials=1"]
    run("dataset=file", *files, *settings, f"task={task}", f"out={tmp_path / 'run'}")

    # The same graph under other ids, with its feature columns in another order.
    pd.DataFrame(9000 - pairs, columns=["source", "target"]).to_csv(tmp_path / "e.csv", index=False)
    moved = features.assign(node=9000 - nodes)[["node", "other", "hint"]]
    moved.to_csv(tmp_path / "f.csv", index=False)
    assert predict(tmp_path / "run", "dataset=file", *files[:2], f"out={tmp_path / 'new'}") == 0
    before, after = (
        pd.read_csv(tmp_path / n / "embeddings.csv", index_col=0) for n in ("run", "new")
    )
    np.testing.assert_allclose(after.loc[9000 - before.index], before, atol=1e-4)
    found = pd.read_csv(tmp_path / "new" / "predictions.csv")
    guessed = found.label if task == "classification" else blocks[9000 - found.target]
    assert (
        found.node.nunique() == graph.nodes and np.mean(guessed == blocks[9000 - found.node]) > 0.6
    )


@pytest.fixture
def from_tu(tmp_path):
    """A model with two attributes that have no names, and its own graphs as tables."""
    stored = Path(__file__).parents[1] / "format1"
    found = read_tu(stored / "inputs/trees")
    graphs, owners = found.graphs, found.graph_ids[found.graphs.owners]
    edges = {"graph": owners[graphs.sources], "source": graphs.sources, "target": graphs.neighbours}
    pd.DataFrame(edges).to_csv(tmp_path / "edges.csv", index=False)
    nodes = pd.DataFrame({"graph": owners, "node": range(graphs.nodes)})
    nodes[["charge", "mass"]] = graphs.attributes
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    tables = (f"dataset.{role}={tmp_path / role}.csv" for role in ("edges", "nodes"))
    return [stored / "runs/graphs", "dataset=graphs", *tables, f"out={tmp_path / 'out'}"]


@pytest.mark.parametrize("columns", ["[charge,mass]", "[3,4]"])
def test_a_model_from_a_tu_set_takes_a_tables_columns_in_order(from_tu, tmp_path, undrawn, columns):
    assert predict(*from_tu, f"dataset.attribute_columns={columns}") == 0
    then, now = (
        pd.read_csv(folder / "predictions.csv") for folder in (from_tu[0], tmp_path / "out")
    )
    assert now.probability.tolist() == pytest.approx(then.probability.tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("[]", "trained on 2 node attributes without names"),
        ("[mass]", "these graphs have 1"),
        ("[1,2]", "column 'graph' is already read as the graph"),
    ],
)
def test_other_columns_never_pass_for_a_tu_models_attributes(from_tu, capsys, columns, message):
    assert predict(*from_tu, f"dataset.attribute_columns={columns}") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("kept", ["[]", "[1]"])
def test_an_attribute_that_codes_the_class_is_read_as_in_training(
    from_tu, tmp_path, undrawn, capsys, kept
):
    folder = shutil.copytree(from_tu[0].parents[1] / "inputs/trees", tmp_path / "leaky")
    trees = read_tu(folder)
    leaky = np.column_stack([trees.classes.codes[trees.graphs.owners], trees.graphs.attributes])
    np.savetxt(folder / "TREES_node_attributes.txt", leaky, "%g", ", ")
    data, out = ["dataset=tu", f"dataset.path={folder}"], tmp_path / "run"
    settings = ["algo=gcn", "algo.space.epochs=2", "tuner=random", "trials=1", f"out={out}"]
    run(*data, f"dataset.keep_columns={kept}", *settings)
    assert predict(out, *data) == 0
    then, now = (pd.read_csv(f / "predictions.csv") for f in (out, out / "predictions/TREES"))
    assert now.probability.tolist() == then.probability.tolist()
    assert predict(out, *from_tu[1:]) == 1 and "without names" in capsys.readouterr().err
