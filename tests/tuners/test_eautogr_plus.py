from collections import Counter

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks.defaults import EAutoGRPlus
from runners.algos.deepwalk import DeepWalk
from runners.graphs.profile import FULL
from runners.tuners.base import Observation, Search
from runners.tuners.forecast import TRANSFER, Forecast, ScoreScale, TransferProcess
from runners.tuners.history import Samples
from runners.tuners.space import Space
from runners.tuners.work_model import WorkModel
from tests.tuners.harness import on_full, run, search_for

SPACE = Space.parse({"rate": {"low": 0.0, "high": 1.0}, "epochs": {"low": 2, "high": 200}})
TUNER = EAutoGRPlus()


def epochs(params):
    return params["epochs"]


def hill(params, graph):
    return 0.8 - 0.5 * (params["rate"] - 0.8) ** 2 - 0.1 * (graph != FULL)


def reversed_hill(params, graph):
    return hill(params, graph) if graph == FULL else 1.3 - hill(params, graph)


def trials_by_graph(search):
    return Counter(proposal.graph for proposal in run(TUNER, search, hill, 1)[0])


def forecast_after(score, trials):
    search = search_for(TUNER, SPACE, work=epochs)
    history = run(TUNER, search, score, trials)[1]
    return Forecast(SPACE, Samples.of(SPACE, history), WorkModel(search))


@pytest.mark.parametrize("seed", range(3))
def test_the_first_full_trial_is_near_the_top(seed):
    (first,) = on_full(run(TUNER, search_for(TUNER, SPACE, seed), hill, 1)[0])
    assert first.params["rate"] == pytest.approx(0.8, abs=0.1)


def test_trust_follows_the_evidence():
    assert forecast_after(hill, 6).trust > 0.9
    assert forecast_after(reversed_hill, 6).trust < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_from_subgraphs_that_point_the_wrong_way(seed):
    trials = on_full(run(TUNER, search_for(TUNER, SPACE, seed), reversed_hill, 8)[1])
    assert trials[0].val < 0.6
    assert max(trial.val for trial in trials) > 0.79


def test_of_two_equal_configurations_it_takes_the_cheaper():
    def first_epochs(tuner, seed):
        return run(tuner, search_for(tuner, SPACE, seed, work=epochs), hill, 1)[0][-1].params[
            "epochs"
        ]

    assert np.median([first_epochs(TUNER, seed) for seed in range(3)]) < 30


def test_it_pays_for_work_that_raises_the_score():
    def score(params, graph):
        return hill(params, graph) + 0.05 * np.log(params["epochs"] / 200)

    history = run(TUNER, search_for(TUNER, SPACE, work=epochs), score, 4)[1]
    assert max(on_full(history), key=lambda trial: trial.val).params["epochs"] > 120


def test_the_subgraph_trials_cost_about_their_budget():
    search = search_for(TUNER, SPACE)
    cheap = run(TUNER, search, hill, 0)[0]
    spent = sum(search.work(p.params, p.graph) for p in cheap) / search.work(cheap[0].params, FULL)
    assert spent == pytest.approx(TUNER.subgraph_budget, rel=0.2)


def test_subgraphs_that_save_little_are_not_used():
    graphs = search_for(TUNER, SPACE).graphs
    with_overhead = Search(SPACE, 0, graphs, lambda params, graph: 10_000 + graphs[graph].nodes)
    assert trials_by_graph(with_overhead) == {FULL: 1}
    assert EAutoGRPlus(subgraph_budget=0).subgraph_requests(0) == []


def test_the_walk_stands_in_for_a_core_that_could_not_be_cut():
    search = search_for(TUNER, SPACE)
    assert set(trials_by_graph(search)) == {"core1", "core2", FULL}
    del search.graphs["core1"]
    assert set(trials_by_graph(search)) == {"core2", "walk3", FULL}


def test_an_algorithm_that_claims_no_work_can_be_tuned():
    search = search_for(TUNER, SPACE, work=lambda params: 0.0)
    assert max(trial.val for trial in on_full(run(TUNER, search, hill, 6)[1])) > 0.79


def test_the_work_model_follows_a_product():
    def work(params):
        return params["epochs"] * (1 + params["rate"])

    model = WorkModel(search_for(TUNER, SPACE, work=work))
    points = SPACE.snap(np.random.default_rng(0).random((500, 2)))
    exact = np.array([work(SPACE.decode(point)) for point in points])
    assert np.abs(model.log_work(points) - np.log(exact / exact.mean())).mean() < 0.1
    assert model.share("core1") == pytest.approx(0.05)


def test_the_score_scale_keeps_the_order_and_can_be_undone():
    scores = [0.1, 0.7, 0.79, 0.8]
    history = [Observation(FULL, {"rate": score, "epochs": 2}, score, 0.01) for score in scores]
    scale = ScoreScale(Samples.of(SPACE, history))
    slopes = np.diff(scale.values) / np.diff(scores)
    assert 0 < slopes[0] < slopes[1] < slopes[2]
    np.testing.assert_allclose([scale.score(value) for value in scale.values], scores)


@pytest.fixture
def samples_and_process():
    search = search_for(TUNER, SPACE, work=epochs)
    samples = Samples.of(SPACE, run(TUNER, search, hill, 4)[1])
    return samples, TransferProcess(
        SPACE, samples, ScoreScale(samples), WorkModel(search), TRANSFER
    )


def test_the_process_reproduces_the_full_trials(samples_and_process):
    samples, process = samples_and_process
    full = samples.graphs == FULL
    mean, deviation = process.predict(samples.points[full])
    assert (np.abs(mean - ScoreScale(samples).values[full]) < 3 * deviation).all()
    assert deviation.max() < process.predict(np.zeros((1, 2)))[1][0] / 2


def test_the_gradient_matches_finite_differences(samples_and_process):
    _, process = samples_and_process
    vector = process.centre + np.random.default_rng(0).normal(0, 0.3, len(process.centre))
    expected = approx_fprime(vector, lambda at: process.loss(at)[0], 1e-6)
    np.testing.assert_allclose(process.loss(vector)[1], expected, rtol=1e-3, atol=1e-3)


def test_without_subgraphs_it_leaves_the_middle_of_a_plateau():
    space = Space.parse({name: {"low": 0.0, "high": 1.0} for name in "abcde"})
    search = search_for(TUNER, space, subgraphs=False)
    proposals = run(TUNER, search, lambda params, graph: 0.88 + 0.002 * params["a"], 10)[0]
    assert np.ptp([space.encode(p.params) for p in proposals], axis=0).mean() > 0.4


def test_screening_covers_the_inside_of_a_range_however_cheap_its_end():
    screening = TUNER.cheap_trials(search_for(TUNER, SPACE, work=epochs), [])
    counts, _ = np.histogram([p.params["epochs"] for p in screening], bins=4, range=(2, 200))
    assert counts.min() >= 2


@pytest.mark.parametrize(("subgraphs", "place"), [(False, 0), (True, 1)])
def test_it_tries_what_won_elsewhere_within_the_ranges_at_hand(subgraphs, place):
    search = search_for(TUNER, SPACE, subgraphs=subgraphs, start={"rate": 0.2, "epochs": 999})
    proposals, history = map(on_full, run(TUNER, search, hill, 8))
    assert proposals[place].params == {"rate": 0.2, "epochs": 200}
    assert max(trial.val for trial in history) > 0.79  # this start is a bad one


@pytest.mark.parametrize("seed", range(3))
def test_no_full_trial_goes_to_the_shortest_walk_or_to_a_window_beyond_it(seed):
    def work(params):
        return DeepWalk().work(params | {"dimension": 64}, 10_000, 0)

    def score(params, graph):
        return 0.2 + 0.2 * work(params) / (work(params) + 0.1)

    ranges = {"num_walks": 20, "walk_length": 80, "window": 20}
    space = Space.parse({name: {"low": 2, "high": high} for name, high in ranges.items()})
    search = search_for(TUNER, space, seed, work=work, in_effect=DeepWalk().in_effect)
    proposals = run(TUNER, search, score, 10)[0]
    assert all(p.params["window"] <= max(p.params["walk_length"] - 1, 2) for p in proposals)
    assert min(p.params["walk_length"] for p in on_full(proposals)) > 2
