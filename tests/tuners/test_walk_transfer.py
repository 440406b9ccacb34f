"""The steps of e-AutoGR and AutoNE that their papers lay down."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial import distance

from benchmarks.defaults import AutoNE, EAutoGR
from runners.errors import InputError
from runners.graphs.profile import FULL
from runners.tuners.eautogr import canberra
from runners.tuners.space import Space
from runners.tuners.walk_transfer import apportion
from tests.tuners.harness import on_full, run, search_for

SPACE = Space.parse({name: {"low": 0.0, "high": 1.0} for name in ("minor", "major")})


def hill(params, graph):
    return 0.7 - (params["major"] - 0.3) ** 2 + 0.05 * params["minor"] + 0.1 * (graph == FULL)


def trials_by_rising_size(tuner):
    search = search_for(tuner, SPACE, seed=1)
    counts = Counter(proposal.graph for proposal in tuner.cheap_trials(search, []))
    return [counts[name] for name in sorted(counts, key=lambda name: search.graphs[name].nodes)]


def test_both_ask_for_the_same_five_walks():
    requests = EAutoGR().subgraph_requests(7)
    assert requests == AutoNE().subgraph_requests(7) != AutoNE().subgraph_requests(8)
    assert [(r.kind, 0.05 <= r.fraction <= 0.2) for r in requests] == [("walk", True)] * 5


def test_canberra_distance_matches_scipy():
    left, right = np.array([10, 0, 3, 0.2, 0]), np.array([50, 0, 3, 0.1, 4])
    assert canberra(left, right) == pytest.approx(distance.canberra(left, right))


def test_left_over_trials_go_to_the_heaviest():
    assert list(apportion(10, np.array([1.9, 5.2, 2.9]))) == [1, 6, 3]
    assert list(apportion(4, np.zeros(2))) == [2, 2]


def test_trials_are_shared_by_similarity_by_distance_or_equally():
    similar = trials_by_rising_size(EAutoGR(subgraph_trials=200))
    distant = trials_by_rising_size(EAutoGR(subgraph_trials=200, allocation="distance"))
    assert sum(similar) == sum(distant) == 200
    assert similar[0] < similar[-1] and distant[0] > distant[-1]
    assert trials_by_rising_size(AutoNE()) == [5] * 5


@pytest.mark.parametrize("tuner", [EAutoGR(), AutoNE()])
def test_the_first_full_trial_uses_what_the_subgraphs_showed(tuner):
    firsts = [
        run(tuner, search_for(tuner, SPACE, seed), hill, 1)[0][-1].params for seed in range(5)
    ]
    assert np.median([first["major"] for first in firsts]) == pytest.approx(0.3, abs=0.1)
    assert np.median([first["minor"] for first in firsts]) > 0.8


def test_the_reason_gives_the_order_of_the_coordinate_search():
    tuner = EAutoGR()
    assert run(tuner, search_for(tuner, SPACE), hill, 1)[0][-1].reason.endswith("major, minor.")


def test_crossed_subgraph_sizes_are_refused():
    with pytest.raises(InputError, match=r"is above tuner\.largest"):
        EAutoGR(smallest=0.3)


def test_full_trials_keep_their_distance_unless_the_papers_form_is_asked_for():
    def nearest(tuner):
        proposals = on_full(run(tuner, search_for(tuner, SPACE), hill, 8)[0])
        return distance.pdist([SPACE.encode(p.params) for p in proposals], "chebyshev").min()

    assert nearest(EAutoGR()) > 0.149
    assert nearest(EAutoGR(min_distance=0, standardise=False)) < 0.06


def test_the_level_and_spread_of_a_subgraphs_scores_do_not_matter():
    def uneven(params, graph):
        return hill(params, graph) / (4 if graph == "walk2" else 1) - (graph == "walk3") / 2

    def first(tuner, score):
        return SPACE.encode(run(tuner, search_for(tuner, SPACE), score, 1)[0][-1].params)

    assert first(EAutoGR(), uneven) == pytest.approx(first(EAutoGR(), hill), abs=0.01)
    literal = EAutoGR(standardise=False)
    assert first(literal, uneven) != pytest.approx(first(literal, hill), abs=0.01)
