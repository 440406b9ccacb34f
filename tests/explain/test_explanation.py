import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from runners.errors import InputError
from runners.explain.findings import read_explanation, write_explanation
from runners.trial import Trial
from runners.tuners.space import Space
from tests.explain.studies import CUBE, UNIT, explained, shares, trials_of


def slopes(params):
    """Variances stand as 4 to 1 to 0."""
    return 0.5 + 0.2 * params["a"] + 0.1 * params["b"]


@pytest.fixture(scope="module")
def trials():
    return trials_of(CUBE, slopes, full=20, cheap=25)


@pytest.fixture(scope="module")
def explanation(trials):
    return explained(CUBE, trials)


def test_shares_are_the_known_parts_of_the_variance(explanation):
    assert explanation.verdict == "ranked"
    assert explanation.sentence == "Over the whole search space, a matters most."
    assert shares(explanation) == pytest.approx({"a": 0.8, "b": 0.2, "c": 0}, abs=0.03)
    assert sum(shares(explanation).values()) == pytest.approx(1, abs=1e-9)
    assert sum(row.hyperdeco for row in explanation.importance) == pytest.approx(1, abs=1e-9)
    top = explanation.importance[0]
    assert top.low - 0.01 < 0.8 < top.high + 0.01 < top.low + 0.2


def test_effect_is_the_full_graphs_score_averaged_over_the_others(explanation):
    effect = explanation.effects[0]
    truth = 0.55 + 0.2 * np.array(effect.values)
    assert effect.mean == pytest.approx(truth, abs=0.01)
    assert np.mean((effect.low <= truth) & (truth <= effect.high)) > 0.7
    assert explanation.effects[2].sentence == "No clear effect on its own."


def test_transfer_is_the_rank_correlation_of_forecasts_made_without_the_full_graph(
    trials, explanation
):
    full, transfer = trials[25:], explanation.transfer
    expected = spearmanr(transfer.forecast, [trial.val for trial in full]).statistic
    assert transfer.correlation == pytest.approx(expected, abs=1e-3)
    assert " well " in transfer.sentence
    upside_down = explained(CUBE, trials[:25] + [replace(t, val=1 - t.val) for t in full]).transfer
    assert upside_down.forecast == transfer.forecast
    assert " poorly " in upside_down.sentence


def test_test_scores_and_clocks_change_nothing(trials, explanation):
    assert explained(CUBE, [replace(t, test=0.1, seconds=9.0) for t in trials]) == explanation


def test_files_give_back_what_was_written(explanation, tmp_path):
    write_explanation(tmp_path, explanation)
    assert read_explanation(tmp_path) == explanation
    rows = list(csv.DictReader((tmp_path / "importance.csv").read_text().splitlines()))
    assert list(rows[0]) == ["param", "hyperdeco", "share", "low", "high"]
    assert {row["param"]: float(row["share"]) for row in rows} == shares(explanation)
    (tmp_path / "explanation.json").write_text("[]")
    with pytest.raises(InputError, match=r"explanation\.json is missing or damaged"):
        read_explanation(tmp_path)


def test_misleading_subgraphs_do_not_decide_the_ranking():
    trials = trials_of(CUBE, slopes, 10, 25, on_subgraphs=lambda params: 0.3 * params["c"])
    assert shares(explained(CUBE, trials)) == pytest.approx({"a": 0.8, "b": 0.2, "c": 0}, abs=0.1)


def test_a_pure_interaction_is_split_equally_in_hundreds_of_trials():
    trials = trials_of(CUBE, lambda p: 0.5 + (p["a"] - 0.5) * (p["c"] - 0.5), full=450)
    assert shares(explained(CUBE, trials)) == pytest.approx({"a": 0.5, "b": 0, "c": 0.5}, abs=0.02)


def test_choices_and_log_ranges_are_explained_on_their_own_scales():
    space = Space.parse({"kind": ["x", "y", "z"], "lr": {"low": 1e-4, "high": 1.0, "log": True}})

    def score(params):
        return 0.6 + 0.2 * (params["kind"] == "y") - 0.01 * (math.log10(params["lr"]) + 2) ** 2

    kind, lr = explained(space, trials_of(space, score, full=20)).effects
    assert (kind.param, kind.values, kind.scale) == ("kind", ["x", "y", "z"], "choices")
    assert kind.sentence.startswith("Best at y.")
    assert kind.sentence.endswith("the score is 0.2 lower.")
    assert lr.scale == "log"
    assert 0.003 < lr.values[np.argmax(lr.mean)] < 0.03


@pytest.mark.parametrize("constant", [False, True])
def test_noise_is_called_noise_and_nothing_is_ranked(constant, tmp_path):
    trials = trials_of(CUBE, lambda params: 0.5, 10, 25, error=0.02)
    explanation = explained(CUBE, [replace(t, val=0.5) for t in trials] if constant else trials)
    assert explanation.verdict == "noise"
    assert "no measurable difference" in explanation.sentence
    assert not explanation.effects
    write_explanation(tmp_path, explanation)
    assert all(row.endswith(",,,") for row in (tmp_path / "importance.csv").read_text().split()[1:])


def test_perfect_scores_without_sampling_error_are_noise_too():
    trials = trials_of(CUBE, lambda params: 1.0, error=0.0)
    assert explained(CUBE, trials).verdict == "noise"


def test_a_smooth_effect_far_below_the_sampling_error_is_not_measurable():
    trials = trials_of(CUBE, lambda params: 0.5 + 0.005 * params["a"], error=0.0)
    assert explained(CUBE, [replace(t, val_se=0.02) for t in trials]).verdict == "noise"


@pytest.mark.parametrize(
    ("score", "full", "cheap"),
    [
        (slopes, 1, 0),
        (slopes, 1, 25),
        (slopes, 4, 0),
        (lambda p: 0.5, 3, 0),
        (lambda p: None, 4, 0),
    ],
)
def test_too_few_trials_are_not_mistaken_for_noise(score, full, cheap):
    explanation = explained(CUBE, trials_of(CUBE, score, full, cheap))
    assert explanation.verdict == "too_few"
    assert explanation.sentence.startswith("The trials alone do not settle")
    assert set(shares(explanation).values()) == {None}


def test_flat_trials_in_one_spot_say_nothing_of_the_rest_of_the_space():
    spot = Space.parse(dict.fromkeys("abc", UNIT | {"high": 0.01}))
    assert explained(CUBE, trials_of(spot, lambda params: 0.5)).verdict == "too_few"


def test_a_ranking_from_few_full_trials_is_stored_but_not_shown(trials):
    spot = Space.parse(dict.fromkeys("abc", UNIT | {"low": 0.5, "high": 0.51}))
    explanation = explained(CUBE, trials[:25] + trials_of(spot, slopes))
    assert explanation.importance[0].param == "a"
    assert not explanation.shows_shares and "matters most" not in explanation.sentence


def test_full_trials_on_the_plateau_that_the_subgraphs_found_are_not_noise():
    def ridge(params):
        return 0.8 - 0.3 * max(params["a"] - params["b"], 0)

    cheap = trials_of(CUBE, ridge, full=0, cheap=25, error=0.005)
    full = [t for t in trials_of(CUBE, ridge, 30, error=0.005, seed=1) if ridge(t.params) == 0.8]
    explanation = explained(CUBE, cheap + full[:10])
    assert explanation.verdict == "ranked"
    assert explanation.importance[-1].param == "c"


def test_a_hyperparameter_does_not_pass_for_inert_where_it_was_never_tried():
    middle = Space.parse({"a": UNIT, "b": {"low": 0.45, "high": 0.85}, "c": UNIT})
    explanation = explained(CUBE, trials_of(middle, lambda params: 0.2 * params["a"], full=20))
    highs = {row.param: row.high for row in explanation.importance}
    assert highs["b"] > 0.5
    assert highs["c"] < 0.1


def test_two_configurations_that_exhaust_the_space_are_enough():
    space = Space.parse({"tied": [False, True]})
    trials = [
        Trial(n + 1, "full", "ok", {"tied": bool(n)}, 0.5 + n / 5, val_se=0.005) for n in range(2)
    ]
    assert shares(explained(space, trials)) == {"tied": 1}


def test_nothing_tuned():
    space = Space.parse({"a": 1})
    explanation = explained(space, trials_of(space, lambda params: 0.5, full=1))
    assert (explanation.verdict, explanation.importance) == ("untuned", [])


def test_failed_trials_are_left_out_and_counted():
    trials = trials_of(CUBE, lambda params: None if params["c"] > 0.8 else slopes(params), full=25)
    explanation = explained(CUBE, trials)
    assert shares(explanation)["c"] < 0.02
    assert f"{sum(trial.val is None for trial in trials)} of 25 trials" in explanation.remarks[-1]


def test_bands_stay_within_the_range_of_a_score():
    trials = trials_of(CUBE, lambda params: float(params["a"] > 0.5), full=20, error=0.0)
    lines = np.array([(effect.low, effect.high) for effect in explained(CUBE, trials).effects])
    assert (lines.min(), lines.max()) == (0, 1)


@pytest.mark.parametrize("seed", range(8))
def test_any_space_and_history_give_an_explanation_that_can_be_stored(seed, tmp_path):
    rng = np.random.default_rng(seed)
    kinds = [
        *(UNIT, {"low": 1, "high": 2}, {"low": 1, "high": 10**6, "log": True}),
        *({"low": -5.0, "high": -4.999}, [None, "x", 3], [False, True], [1, 10, 100]),
    ]
    space = Space.parse({f"p{i}": kinds[rng.integers(len(kinds))] for i in range(1 + seed)})

    def score(params):
        return None if rng.random() < 0.2 else float(space.encode(params)[0] > 0.5)

    full, cheap, error = rng.choice([6, 15]), rng.choice([0, 2, 12]), rng.choice([0, 1e-9, 0.05])
    explanation = explained(space, trials_of(space, score, full, cheap, error=error, seed=seed))
    write_explanation(tmp_path, explanation)
    assert read_explanation(tmp_path) == explanation
    assert sorted(shares(explanation)) == space.names
    if explanation.verdict == "ranked":
        assert sum(shares(explanation).values()) == pytest.approx(1)
        assert all(row.low <= row.share <= row.high for row in explanation.importance)


def test_full_trials_in_one_corner_get_no_shares_of_the_whole_space():
    corner = Space.parse(dict.fromkeys("abc", UNIT | {"high": 0.3}))
    assert set(shares(explained(CUBE, trials_of(corner, slopes, full=20))).values()) == {None}
