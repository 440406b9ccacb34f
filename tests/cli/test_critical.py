"""Critical parts of models that cannot tell them from within, through the command."""

import pandas as pd

import eautogr
from eautogr_cli.main import main
from tests.cli.command import run, summary

MEMBERS = "algo.members=[wl_linear,wl_forest,descriptors,graph_kernel,label_and_degree_counts]"


def test_autos_final_model_finds_the_alcohols_group_and_removal_confirms_it(tmp_path):
    run("dataset=alkane_alcohol", MEMBERS, "trials=0", "task.val_folds=1", f"out={tmp_path}")
    labels = pd.read_csv(tmp_path / "predictions.csv").set_index("graph").label
    nodes = pd.read_csv(tmp_path / "critical.csv")
    best = nodes.groupby("graph").node_label.first()
    assert set(best[labels[best.index] == "alcohol"]) == {"O"}
    checked = pd.read_csv(tmp_path / "critical_removal.csv")
    alcohols = checked[labels[checked.graph].to_numpy() == "alcohol"]
    assert alcohols.without_critical.mean() < 0.5 < alcohols.without_random.mean()
    assert any("Without its critical parts" in note for note in summary(tmp_path)["notes"])


def test_a_run_says_which_graphs_it_left_out_and_predict_can_do_all(tmp_path, monkeypatch):
    monkeypatch.setattr("runners.tasks.critical.parts.draw_critical", lambda *given: True)
    run("dataset=alkane_alcohol", "algo=wl_linear", "trials=1", f"out={tmp_path}")
    listed = pd.read_csv(tmp_path / "critical.csv").graph.nunique()
    assert any(f"from {listed} of the 98 graphs" in note for note in summary(tmp_path)["notes"])
    words = [str(tmp_path), "dataset=alkane_alcohol", "critical=all", f"out={tmp_path / 'all'}"]
    assert main(["predict", *words]) == 0
    assert pd.read_csv(tmp_path / "all/critical.csv").graph.nunique() == 98 > listed


def test_a_model_that_refuses_masked_graphs_still_gives_its_predictions():
    def picky(data):
        class BySize:
            def classify(self, graphs):
                if (graphs.degrees == 0).any():
                    raise ValueError("a lone atom")
                return [[size % 2, 1 - size % 2] for size in graphs.sizes]

        return BySize()

    result = eautogr.tune("alkane_alcohol", algo=picky, isolate=False, progress=False)
    assert len(result.predictions) == 98 and result.critical is None
    assert "No critical parts were found. ValueError: a lone atom" in result.summary["notes"][1]
