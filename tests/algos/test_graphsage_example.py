from pathlib import Path

import pytest

from tests.cli.command import run, summary, trials

EXAMPLE = Path(__file__).parents[2] / "examples" / "graphsage"


@pytest.mark.parametrize("task", ["classification", "link_prediction"])
def test_the_example_is_tuned_from_the_command_line(tmp_path, task):
    settings = ["algo.space.epochs.high=20", "algo.space.lr.low=0.02", "tuner=random", "trials=2"]
    run("--config-dir", EXAMPLE, "algo=graphsage", f"task={task}", *settings, f"out={tmp_path}")

    rows = trials(tmp_path)
    assert [row["status"] for row in rows] == ["ok", "ok"]
    assert {row["param.aggregation"] for row in rows} <= {"mean", "max"}
    chance = 0.25 if task == "classification" else 10 / summary(tmp_path)["graph"]["nodes"]
    assert summary(tmp_path)["best"]["test"] > 2.4 * chance
    assert (tmp_path / "embeddings.csv").is_file()
