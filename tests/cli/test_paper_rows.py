import pytest

from eautogr_cli.config import compose_jobs
from eautogr_cli.overrides import parse_arguments
from eautogr_cli.report.published import PAPER_TABLE
from tests.cli.command import run, summary


def test_the_preset_has_each_row_of_table_1_with_the_papers_link_score():
    jobs = compose_jobs(parse_arguments(["experiment=paper", "seed=0", "tuner=eautogr"]))
    rows = [tuple(job[group]["name"] for group in ("dataset", "algo", "task")) for job in jobs]
    assert sorted(rows) == sorted(PAPER_TABLE)
    assert {job["task"].get("decoder", "dot") for job in jobs} == {"dot"}


def test_arope_on_pubmed_scores_as_in_the_paper(real_data, tmp_path):
    settings = ["dataset=pubmed", "algo=arope", "task=link_prediction", "task.decoder=dot"]
    run(*settings, "tuner=eautogr", f"data_dir={real_data}", f"out={tmp_path}")
    result = summary(tmp_path)
    assert result["graph"] == {"nodes": 19_717, "edges": 44_324}
    assert result["best"]["test"] == pytest.approx(0.791, abs=0.02)
