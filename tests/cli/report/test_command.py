import csv
import json
import shutil

import pytest
from matplotlib.image import imread

from eautogr.report import outputs
from eautogr.report.collect import collect
from eautogr_cli.report import main
from runners.errors import InputError
from tests.cli.report.stored import SPACE, store_run

HOSTILE = "=x[red]$\\frac$<script>\x1b[2J"


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(3):
        for tuner, test in (("eautogr", 0.71234567), ("random", 0.6)):
            store_run(tmp_path / "results", test + seed / 70, seed, tuner={"name": tuner})
    return tmp_path / "results"


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(outputs, "write_figures", lambda cases, out: [])


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_report_writes_every_form_and_keeps_users_text_as_text(results, capsys):
    space = {HOSTILE: SPACE["w1"]}
    store_run(results, dataset={"name": HOSTILE}, algo={"name": "mine", "space": space})
    assert main([]) == 0
    out, printed = results / "report", capsys.readouterr().out
    assert "0.727 ± 0.014" in printed
    assert "=x[red]$\\frac$<script>\\x1b[2J" in printed
    assert "**0.727 ± 0.014**" in (out / "table1.md").read_text()
    assert r"\textbf{0.727 $\pm$ 0.014}" in (out / "table1.tex").read_text()
    rows = read_csv(out / "table1.csv")
    assert float(rows[0]["mean"]) == pytest.approx(0.71234567 + 1 / 70)
    assert (rows[0]["against_random"], rows[-1]["dataset"]) == ("win", "'" + HOSTILE)
    assert (out / "report.html").read_text().count("<script") == 1  # its own
    for stem in ("figure1_trials", "figure2_trials", "figure3_importance", "figure4_seconds"):
        assert imread(out / f"{stem}.png")[..., :3].std() > 0.02
        assert (out / f"{stem}.pdf").read_bytes().startswith(b"%PDF")


def test_a_record_gives_the_same_tables_as_its_folders(results, tmp_path, no_figures):
    store_run(results, seed=3, scores=[None, (0.5, 0.8)])
    main(["--record", "record", "--out", "first"])
    trials = {run.key: [t.params for t in run.trials] for run in collect([results]).runs}
    shutil.rmtree(results)
    recorded = collect([tmp_path / "record"]).runs
    assert {run.key: [t.params for t in run.trials] for run in recorded} == trials
    main(["record", "--out", "second"])
    for name in ("table1.csv", "table1.tex", "baselines.md", "figure3_importance.csv"):
        assert (tmp_path / "first" / name).read_text() == (tmp_path / "second" / name).read_text()
    assert "private.csv" not in (tmp_path / "record" / "runs.csv").read_text()


def test_a_record_is_not_replaced_by_one_that_loses_runs(results, tmp_path, no_figures):
    main(["--record", "record"])
    mine = store_run(tmp_path / "mine", seed=9)
    with pytest.raises(InputError, match="6 other run"):
        main([str(mine), "--record", "record"])
    main([str(mine), "--record", "record", "record"])
    assert len(read_csv(tmp_path / "record" / "runs.csv")) == 7


@pytest.mark.parametrize("name", ["run_trials.csv", "run_importance.csv"])
def test_a_record_that_was_cut_short_is_skipped_and_named(results, tmp_path, no_figures, name):
    main(["--record", "record"])
    path = tmp_path / "record" / name
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-3]))
    found = collect([path.parent])
    assert not found.runs
    assert str(path.parent) in found.notes[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("option", "name"),
    [("--out", "table1.tex"), ("--out", "table1.csv"), ("--record", "run_trials.csv")],
)
def test_a_file_from_elsewhere_is_not_replaced(results, tmp_path, no_figures, option, name):
    (paper := tmp_path / "paper").mkdir()
    (paper / name).write_text("mine")
    with pytest.raises(InputError, match=f"would replace {name}"):
        main([option, "paper"])
    assert contents(paper) == {name: b"mine"} and not (results / "report").exists()


def test_a_report_replaces_its_own_files_but_none_that_was_changed(
    results, tmp_path, no_figures, capsys
):
    (paper := tmp_path / "paper").mkdir()
    (paper / "main.tex").write_text("mine")
    main(["--out", "paper"])
    store_run(results, 0.1, seed=3)
    main(["--out", "paper"])
    assert "| 4 |" in (paper / "table1.md").read_text()

    (paper / "table1.tex").write_text("polished")
    before = contents(paper)
    main(["--out", "paper"])
    assert "nothing new: table1.tex" in capsys.readouterr().out
    store_run(results, 0.2, seed=4)
    with pytest.raises(InputError, match=r"would replace table1\.tex in"):
        main(["--out", "paper"])
    assert contents(paper) == before and before["main.tex"] == b"mine"


def test_a_study_found_twice_counts_once(results, no_figures):
    main(["--record", "results/published"])
    shutil.copytree(next(results.glob("*-2")), results / "copy")
    (results / "loop").symlink_to(results)
    found = collect([results, results])
    assert len(found.runs) == 6
    assert all(run.folder for run in found.runs)
    assert found.notes == ["Found twice and counted once: 7 runs."]


def test_a_run_without_its_explanation_keeps_its_scores(results, no_figures, capsys):
    (next(results.iterdir()) / "explanation.json").unlink()
    main([])
    printed = capsys.readouterr()
    assert "no readable explanation" in printed.err
    assert "From 6 runs" in printed.out


def edit_trials(folder, old, new):
    path = folder / "trials.csv"
    path.write_text(path.read_text().replace(old, new))


def edit_summary(folder, **changes):
    path = folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda folder: (folder / "summary.json").rename(folder / "study.json"), "has not ended"),
        (lambda folder: (folder / "summary.json").write_text("{"), "damaged"),
        (lambda folder: edit_summary(folder, format=3), "format 3"),
        (lambda folder: edit_summary(folder, format=2), "damaged"),
        (lambda folder: edit_summary(folder, settings=None), "damaged"),
        (lambda folder: edit_summary(folder, baselines={"x": "high"}), "damaged"),
        (lambda folder: edit_summary(folder, trials=5), "do not match"),
        (lambda folder: (folder / "trials.csv").unlink(), "cannot be read"),
        (lambda folder: (folder / "trials.csv").write_bytes(b"\xff\n"), "damaged"),
        (lambda folder: edit_trials(folder, ",0.7,", ",nan,"), "do not match"),
        (lambda folder: edit_trials(folder, "param.w1", "param.w"), "do not match"),
    ],
)
def test_a_bad_folder_is_skipped_and_named(tmp_path, no_figures, capsys, damage, told):
    store_run(tmp_path)
    bad = store_run(tmp_path, seed=1)
    damage(bad)
    assert main([str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    assert told in printed.err
    assert bad.name in printed.err
    assert "From 1 run," in printed.out


def test_refusals_write_nothing(results, tmp_path):
    (tmp_path / "empty").mkdir()
    run = next(results.iterdir())
    for arguments, told in [
        (["nowhere"], "does not exist"),
        (["empty"], "no finished run"),
        (["--out", str(run)], "a run's own folder"),
        (["--record", str(run / "trials.csv")], "is a file"),
    ]:
        with pytest.raises(InputError, match=told):
            main(arguments)
    assert not (results / "report").exists()
