import re
from pathlib import Path

from tests.cli.command import run, summary, trials

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_the_algorithm_and_the_tuner_on_the_page_work_together(tmp_path):
    for name, text in re.findall(
        r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", PAGE.read_text("utf-8"), re.S
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    out = tmp_path / "run"

    run(
        "--config-dir", tmp_path / "mine", "algo=smoothing", "tuner=climb", "trials=3", f"out={out}"
    )

    rows, result = trials(out), summary(out)
    assert [row["reason"] for row in rows[1:]] == ["A step from the best trial."] * 2
    assert result["best"]["test"] > 2 * result["baselines"]["majority_class"]
