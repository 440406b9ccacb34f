import numpy as np
import pytest
from rich.console import Console
from scipy.stats import rankdata, ttest_rel

from eautogr.config import compose_job
from eautogr.overrides import parse_arguments
from eautogr.presets import compose_jobs
from eautogr.report.cases import Tuner, group, pool_importance
from eautogr.report.charts import by_seconds, by_trials
from eautogr.report.collect import collect
from eautogr.report.comparison import against_random, mean_ranks
from eautogr.report.paper_tables import graph_table, table_one
from eautogr.report.published import PAPER_TABLE, paper_scores
from eautogr.report.table import Table, cells, to_latex, to_markdown, to_terminal
from runners.explain.findings import Explanation, Importance
from tests.cli.report.stored import SPACE, store_run

LINKS = {"name": "link_prediction", "decoder": "dot", "negatives": "uniform"}


def cases_in(folder):
    return group(collect([folder]).runs)


def texts(rows):
    return [[cell.text for cell in row] for row in rows]


def store_cell(folder, tuner, tests, **changes):
    for seed, test in enumerate(tests):
        store_run(folder, test, seed, tuner={"name": tuner}, **changes)


def test_a_cell_is_the_mean_and_spread_of_the_best_validation_trials_test_scores(tmp_path):
    store_cell(tmp_path, "eautogr", [0.70, 0.72, 0.74])
    store_cell(tmp_path, "random", [0.60, 0.70])
    table = table_one(cases_in(tmp_path))
    assert table.header[3:] == ["n", "e-AutoGR", "Random", "Best baseline"]
    assert texts(table.rows)[0][3:] == [
        "3",
        "0.720 ± 0.020",
        "0.650 ± 0.071 (n=2)",
        "0.410 ± 0.010",
    ]
    assert [cell.text for cell in table.rows[0] if cell.bold] == ["0.720 ± 0.020"]


def test_a_baseline_above_every_tuner_is_marked(tmp_path):
    store_run(tmp_path, 0.3)
    assert table_one(cases_in(tmp_path)).rows[0][-1].text == "† 0.400"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"algo": {"space": SPACE | {"w1": 0.01}}}, "algo.space.w1=0.01"),
        ({"task": {"test_share": 0.3}}, "task.test_share=0.3"),
        ({"task": {"decoder": "context"}}, "task.decoder=context"),
        ({"inputs": {"edges": "b" * 64}}, "inputs.edges=bbbbbbbb"),
        ({"trials": 3}, "trials=3"),
    ],
)
def test_other_settings_get_another_row_that_names_the_difference(tmp_path, change, named):
    store_run(tmp_path, 0.7)
    store_run(tmp_path, 0.9, seed=1, **change)
    table = table_one(cases_in(tmp_path))
    assert sorted(row[4] for row in texts(table.rows)) == ["0.700", "0.900"]
    assert any(note.endswith(f"] {named}") for note in table.notes)


def test_settings_that_read_alike_are_still_kept_apart(tmp_path):
    store_run(tmp_path, task={"column": 1})
    store_run(tmp_path, task={"column": "1"})
    assert len(cases_in(tmp_path)) == 2


def test_other_tuner_options_get_another_column(tmp_path):
    for allocation in ("similarity", "distance"):
        store_run(tmp_path, tuner={"allocation": allocation})
    header = table_one(cases_in(tmp_path)).header
    assert header[4:6] == ["e-AutoGR (allocation=distance)", "e-AutoGR (allocation=similarity)"]


@pytest.mark.parametrize(
    ("change", "published"),
    [
        ({}, "0.727"),
        ({"task": LINKS}, "0.791"),
        ({"task": LINKS | {"decoder": "auto"}}, None),
        ({"task": LINKS | {"negatives": "degree_matched"}}, None),
        ({"trials": 9}, None),
        ({"algo": {"space": SPACE | {"w1": 0.01}}}, None),
        ({"algo": {"space": SPACE | {"dimension": 16}}}, None),
        ({"inputs": {"split_file": "c" * 64}}, None),
        ({"dataset": {"name": "cora"}}, None),
    ],
)
def test_published_figures_stand_only_beside_the_papers_protocol(tmp_path, change, published):
    store_run(tmp_path, **{"trials": 10} | change)
    beneath = texts(table_one(cases_in(tmp_path)).rows)[1:]
    assert [row[4] for row in beneath] == ([published] if published else [])


@pytest.mark.parametrize("row", list(PAPER_TABLE)[4::2])
def test_the_preset_is_the_papers_protocol_and_the_defaults_are_not(row):
    names = dict(zip(("dataset", "algo", "task"), row, strict=True))
    words = [f"{group}={name}" for group, name in names.items()]
    (preset,) = compose_jobs(
        parse_arguments(["experiment=paper", "seed=0", "tuner=random", *words])
    )
    summary = names | {"trials": preset["trials"], "metric": preset["task"]["metric"]}
    assert paper_scores(summary | {"settings": preset | {"inputs": {}}})
    assert not paper_scores(summary | {"settings": compose_job(words) | {"inputs": {}}})


@pytest.mark.parametrize(
    ("tests", "mark"),
    [
        ([0.30, 0.32, 0.31], "† "),
        ([0.35, 0.45, 0.40], "≈ "),
        ([0.50, 0.52, 0.51], ""),
        ([0.3], "† "),
    ],
)
def test_a_baseline_within_the_error_is_marked_as_a_tie(tmp_path, tests, mark):
    store_cell(tmp_path, "random", tests)
    assert table_one(cases_in(tmp_path)).rows[0][-1].text.startswith(f"{mark}0.4")


def test_rows_name_their_metric_where_it_differs(tmp_path):
    store_run(tmp_path, dataset={"name": "a"})
    path = store_run(tmp_path, dataset={"name": "b"}) / "summary.json"
    path.write_text(path.read_text().replace("micro_f1", "macro_f1"))
    tasks = [row[2].text for row in table_one(cases_in(tmp_path)).rows]
    assert tasks == ["classification (micro-F1)", "classification (macro-F1)"]


def test_ranks_and_paired_tests_agree_with_scipy(tmp_path):
    rng = np.random.default_rng(0)
    tuners, gains = ["eautogr", "autone", "random"], [[0.02, 0, 0], [-0.02, 0.02, 0]]
    scores = 0.6 + rng.normal(0, 0.1, (2, 1, 4)) + rng.normal(0, 0.003, (2, 3, 4))
    scores += np.array(gains)[:, :, None]
    for dataset, rows in zip("ab", scores, strict=True):
        for tuner, tests in zip(tuners, rows, strict=True):
            store_cell(tmp_path, tuner, tests.tolist(), dataset={"name": dataset})
    store_run(tmp_path, dataset={"name": "c"}, tuner={"name": "tpe"})
    cases = cases_in(tmp_path)

    duel = against_random(cases[0], Tuner("autone"))
    assert duel.p_value == pytest.approx(ttest_rel(scores[0, 1], scores[0, 2]).pvalue)
    expected = rankdata(-scores.mean(axis=2), axis=1).mean(axis=0)
    assert list(mean_ranks(cases).ranks.values()) == pytest.approx(expected)
    assert texts(table_one(cases).footer)[1][4:8] == ["1 / 0 / 1", "1 / 1 / 0", "–", "–"]


def test_folds_are_pooled_and_tuning_is_marked(tmp_path):
    for fold, test in enumerate([0.8, 0.9, 1.0]):
        on_mutag = {
            "dataset": {"name": "mutag"},
            "task": {"name": "graph_classification", "fold": fold},
        }
        store_run(tmp_path, test, algo={"name": "egocnn"}, **on_mutag)
        store_run(tmp_path, 0.3, trials=1, algo={"name": "gat", "space": {"k": 4}}, **on_mutag)
    table = graph_table(cases_in(tmp_path))
    assert texts(table.rows) == [
        ["MUTAG", "Ego-CNN", "tuned: e-AutoGR, 2 trials", "3", "90.0 ± 10.0", "93.1", "40.0 ± 0.0"],
        ["MUTAG", "GAT", "fixed", "3", "30.0 ± 0.0", "81.0", "† 40.0 ± 0.0"],
    ]
    assert [row[4].bold for row in table.rows] == [True, False]


def test_curves_follow_the_best_validation_trial_and_count_all_seconds(tmp_path):
    store_run(tmp_path, scores=[(0.5, 0.6), (0.4, 0.9), (0.7, 0.5), (0.7, 0.8)])
    store_run(tmp_path, seed=1, scores=[None, (0.5, 0.8), None, (0.6, 0.7)])
    runs = collect([tmp_path]).runs
    curve = by_trials(runs)
    assert curve.x.tolist() == [2, 3, 4]
    assert curve.mean == pytest.approx([0.7, 0.65, 0.6])
    assert curve.high - curve.mean == pytest.approx([0.1, 0.15, 0.1])
    assert by_seconds(runs).x.tolist() == [3.5 + 11 * trials for trials in (2, 3, 4)]
    assert by_seconds(runs).mean == pytest.approx(curve.mean)


def test_a_cell_is_ranked_only_if_most_of_its_runs_are(tmp_path):
    noise = Explanation("noise", "Noise.", [Importance(name, 1 / 3) for name in SPACE])
    store_run(tmp_path)
    store_run(tmp_path, seed=1, explanation=noise)
    assert not pool_importance(collect([tmp_path]).runs).has_shares
    store_run(tmp_path, seed=2)
    pooled = pool_importance(collect([tmp_path]).runs)
    assert pooled.importance[0].share == pytest.approx(0.7)
    assert pooled.sentence == "ranked in 2 runs; no measurable difference in 1 run"


def test_text_stays_text_in_latex_and_markdown():
    table = Table("T", ["H"], "l", [cells("[a]|b_c & 5% \\input{x} <b>$\n")])
    assert (
        r"{[}a{]}\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} \textless{}b\textgreater{}\$"
        r"\textbackslash{}n \\"
    ) in to_latex(table)
    assert r"| \[a\]\|b\_c \& 5% \\input{x} \<b\>\$\\n |" in to_markdown(table)


def test_a_narrow_terminal_breaks_no_figure(tmp_path):
    for tuner in ("eautogr", "autone", "bayesopt", "random"):
        store_cell(tmp_path, tuner, [0.70, 0.72, 0.74])
    console = Console(width=80, record=True)
    console.print(to_terminal(table_one(cases_in(tmp_path)), 80))
    assert console.export_text().count("0.720 ± 0.020") == 4
