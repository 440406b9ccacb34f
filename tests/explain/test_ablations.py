"""Ablations and their claims, on made-up scores whose every item is known."""

from dataclasses import replace

import numpy as np
import pytest

from runners.algos.base import Algorithm
from runners.errors import InputError
from runners.explain.ablations import ablate
from runners.explain.claims import with_ablations
from runners.explain.findings import Ablation, Explanation, read_explanation, write_explanation
from runners.explain.steps import ladder
from runners.graphs.profile import FULL
from runners.tasks.base import Scores
from runners.tasks.metrics import jackknife
from runners.trial import Trial, paired_error
from runners.tuners.base import Search
from runners.tuners.space import Space
from tests.explain.studies import CUBE, explained, trials_of

SPACE = Space.parse(
    {
        "epochs": {"low": 2, "high": 200},
        "size": {"low": 1, "high": 64},
        "rate": {"low": 1e-4, "high": 1.0, "log": True},
    }
)
WINNER = {"epochs": 200, "size": 32, "rate": 0.01}
SEARCH = Search(SPACE, 0, {FULL: None}, lambda params, graph: params["epochs"] * params["size"])
DIFFICULTY = np.random.default_rng(0).random(4000)


def estimate(hits):
    return jackknife(lambda hits, _: hits.mean(), hits, hits)


def accuracy(params):
    """It rises with the epochs, needs a size of 8, and does not depend on the rate."""
    return 0.8 + 0.05 * np.log2(params["epochs"] / 200) - 0.2 * (params["size"] < 8)


def trial(params, number=0, score=accuracy):
    found = estimate(score(params) > DIFFICULTY)
    return Trial(number, FULL, "ok", params, found.value, val_se=found.se, val_blocks=found.blocks)


class Steady(Algorithm):
    uses_seed = False
    most = 1000

    def check(self, params):
        if params["epochs"] > self.most:
            raise InputError("too many")


STEADY = Steady()


def ablated(share, others=(), score=accuracy, search=SEARCH, winner=WINNER, algorithm=STEADY):
    trials = [trial(params, n, score) for n, params in enumerate([winner, *others], 1)]
    fitted = []

    def fit(params, seed):
        fitted.append(params)
        return trial(params, 0, lambda params: score(params) - 0.04 * seed)

    return ablate(search, algorithm, trials, trials[0], share, fit, 4000)[0], fitted


def claims(score=accuracy, search=SEARCH, winner=WINNER, algorithm=STEADY, share=100):
    found = Explanation(
        "too_few", "", ablations=ablated(share, (), score, search, winner, algorithm)[0]
    )
    return with_ablations(found, search, trial(winner, 1, score), algorithm.check)


def test_the_paired_error_is_that_of_the_items_differences():
    errors, exact = [], []
    for seed in range(30):
        random = np.random.default_rng(seed)
        one = random.random(1000) < 0.7
        other = one ^ (random.random(1000) < 0.05)
        errors.append(paired_error(Scores.of(estimate(one)), Scores.of(estimate(other))))
        exact.append(np.std(1.0 * one - other, ddof=1) / np.sqrt(1000))
    assert np.mean(errors) == pytest.approx(np.mean(exact), rel=0.08)
    assert np.mean(errors) < estimate(one).se / 1.5


def test_each_fit_changes_one_value_and_a_direction_ends_where_the_score_falls():
    found, fitted = ablated(100)
    assert all(sum(params[name] != WINNER[name] for name in WINNER) == 1 for params in fitted)
    assert [(each.param, each.value, each.outcome) for each in found] == [
        ("epochs", 100, "lower"),
        ("epochs", 400, "higher"),
        ("size", 4, "lower"),
        *(("size", size, "same") for size in (8, 16, 64)),
        *(("rate", rate, "same") for rate in (0.0001, 0.00046, 0.22, 1.0)),
    ]
    assert found[0].change == pytest.approx(-0.05, abs=0.01) and found[0].work == 0.5


def test_the_budget_holds_the_cheapest_go_first_and_a_larger_one_only_adds():
    earlier = []
    for share in (0, 0.4, 0.5, 1, 2.5, 4, 9):
        fitted = ablated(share)[1]
        assert sum(SEARCH.work(params, FULL) for params in fitted) <= share * 200 * 32
        assert fitted[: len(earlier)] == earlier
        earlier = fitted
    assert ablated(1)[1] == [WINNER | {"epochs": 100}, WINNER | {"size": 16}]


def test_a_trial_that_answers_the_question_is_not_run_again():
    others = [WINNER | {"epochs": 90}, WINNER | {"size": 16, "rate": 0.5}]
    found, fitted = ablated(100, others)
    assert (found[0].value, found[0].trial) == (90, 2)
    assert all(params["epochs"] >= 200 for params in fitted) and WINNER | {"size": 16} in fitted


def test_claims_name_the_cost_the_saving_and_the_range_to_widen(tmp_path):
    explanation = claims()
    assert explanation.sentence.endswith("depends on size and epochs.")
    assert [(claim.kind, claim.param, claim.space) for claim in explanation.claims] == [
        ("gain", "epochs", {"epochs": 400}),
        ("wider", "epochs", {"epochs": {"high": 400}}),
        ("cheaper", "size", {"size": 8}),
        ("cost", "size", {}),
        ("cost", "epochs", {}),
        ("level", "rate", {}),
    ]
    assert "from 32 to 8 saves 75 % of the work" in explanation.claims[2].sentence
    write_explanation(tmp_path, explanation)
    assert read_explanation(tmp_path) == explanation
    assert len((tmp_path / "ablations.csv").read_text().splitlines()) == 11


def test_a_gain_is_reported_first():
    first = claims(lambda params: 0.7 + 0.1 * (params["rate"] > 0.05)).claims[0]
    assert (first.kind, first.space) == ("gain", {"rate": 0.22})


def test_a_wider_range_is_advised_only_where_the_score_still_rises():
    def advised(**given):
        return "wider" in [claim.kind for claim in claims(**given).claims]

    (limited := Steady()).most = 200
    assert advised() and advised(share=1)  # too little to try 400 epochs
    assert not advised(score=lambda params: 0.8)
    assert not advised(score=lambda params: min(accuracy(params), 0.8))
    assert not advised(algorithm=limited)
    assert not advised(share=1, search=replace(SEARCH, work=lambda params, graph: 1))


def test_a_change_no_larger_than_the_luck_of_a_seed_is_not_claimed():
    found, fitted = ablated(100, algorithm=Algorithm())
    assert fitted.index(WINNER) == 2 and fitted.count(WINNER) == 1
    outcomes = {(each.param, each.value): each.outcome for each in found}
    assert (outcomes["epochs", 100], outcomes["size", 4]) == ("unclear", "lower")
    assert all(each.se == pytest.approx(0.04 / 2**0.5, rel=0.2) for each in found)


def test_a_value_that_another_caps_is_not_changed_and_is_said_to_have_no_effect():
    def in_effect(params):
        return params | {"size": min(params["size"], params["epochs"] - 1)}

    search, winner = replace(SEARCH, in_effect=in_effect), WINNER | {"epochs": 2, "size": 64}
    explanation = claims(lambda params: 0.5, search=search, winner=winner)
    assert "size" not in [each.param for each in (*explanation.ablations, *explanation.claims)]
    assert explanation.remarks == ["size has no effect beside the winner's other values."]


def test_few_items_do_not_pass_for_proof_that_nothing_is_lost():
    winner = replace(trial(WINNER, 1), val_se=0.1)
    found, _ = ablate(
        SEARCH, STEADY, [winner], winner, 1, lambda p, seed: replace(winner, params=p), 4000
    )
    assert {each.outcome for each in found} == {"unclear"}


def test_a_failed_fit_ends_its_direction_and_is_reported():
    winner = trial(WINNER, 1)
    failure = Trial(0, FULL, "failed", WINNER | {"epochs": 100}, note="Oh")
    found, _ = ablate(SEARCH, STEADY, [winner], winner, 0.5, lambda params, seed: failure, 4000)
    explanation = with_ablations(Explanation("too_few", "", ablations=found), SEARCH, winner, print)
    assert explanation.remarks[0] == "Lowering epochs from 200 to 100 gave no score: Oh."
    assert not explanation.claims


@pytest.mark.parametrize(
    "entry",
    [
        *({"low": 1, "high": high, "log": True} for high in (2, 5, 10**6)),
        *({"low": low, "high": 3} for low in (-40, 0, 2)),
        *({"low": 1e-30, "high": high, "log": True} for high in (2e-30, 1.0)),
        *({"low": low, "high": 1.0} for low in (-5.0, 0.0, 0.999)),
        [0, 0.5, 4],
    ],
)
def test_steps_stay_within_any_range_and_move_one_way(entry):
    (dimension,) = Space.parse({"x": entry}).dimensions
    for start in map(dimension.decode, np.linspace(0, 1, 21)):
        down, up = (ladder(dimension, start, side) for side in (False, True))
        values = [*down[::-1], start, *up]
        assert 1 < len(values) < 12 and values == sorted(set(values))
        assert dimension.ends[0] <= values[0] and values[-1] <= dimension.ends[-1]


@pytest.mark.parametrize(("param", "kept"), [("a", True), ("b", False), ("c", False)])
def test_shares_never_stand_against_an_ablation(param, kept):
    trials = trials_of(CUBE, lambda params: 0.5 + 0.2 * params["a"] + 0.1 * params["b"], full=20)
    fall = Ablation(param, 0.9, 0.6, "lower", 0.5, -0.07, 0.005, 1.0, None, "")
    explanation = explained(CUBE, trials, ablations=[fall])
    assert explanation.shows_shares == kept == (explanation.importance[0].share is not None)


def test_a_score_that_rises_away_from_the_winner_is_followed_past_the_end_of_the_range():
    explanation = claims(winner=WINNER | {"epochs": 50})
    wider = [claim.space for claim in explanation.claims if claim.kind == "wider"]
    assert wider == [{"epochs": {"high": 400}}]
    peaked = claims(lambda params: min(accuracy(params), 0.8), winner=WINNER | {"epochs": 50})
    assert [claim.kind for claim in peaked.claims if claim.param == "epochs"] == ["gain", "cost"]


def test_no_error_is_below_the_worth_of_one_item():
    winner = trial(WINNER, 1)
    found, _ = ablate(
        SEARCH, STEADY, [winner], winner, 1, lambda p, s: replace(winner, params=p), 25
    )
    assert {(each.se, each.outcome) for each in found} == {(0.04, "unclear")}
