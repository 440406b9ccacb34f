from runners.graphs.profile import FULL
from runners.tuners.base import Observation
from runners.tuners.history import Samples, capped_history
from runners.tuners.space import Space


def trials(graph, scores):
    return [Observation(graph, {"step": step}, score) for step, score in enumerate(scores)]


def test_a_failure_counts_as_the_worst_score_of_its_own_graph():
    history = (
        trials("walk1", [0.3, None]) + trials("walk2", [None]) + trials(FULL, [None, 0.8, 0.6])
    )
    samples = Samples.of(Space.parse({"step": {"low": 0, "high": 9}}), history)
    assert list(samples.scores) == [0.3, 0.3, 0.6, 0.8, 0.6]
    assert list(samples.graphs) == ["walk1"] * 2 + [FULL] * 3


def test_a_long_history_keeps_its_subgraph_best_and_latest_trials():
    cheap, full = trials("walk1", [0.1] * 25), trials(FULL, [1 - step / 500 for step in range(500)])
    assert capped_history(cheap + full) == cheap + full[:60] + full[-60:]
    assert capped_history(cheap + full[:120]) == cheap + full[:120]
