"""The trial loop, through `Study` alone: no config, and no command."""

import pytest

from benchmarks.defaults import Classification
from runners.graphs.profile import FULL, SubgraphRequest
from runners.study.loop import Budget
from runners.study.study import Observer, Study
from runners.tuners.base import Proposal, Tuner
from runners.tuners.space import Space
from tests.networks import Smoothing, dataset_of, planted

DATA = dataset_of(*planted())
SPACE = {"steps": {"low": 1, "high": 6}}


class Scripted(Tuner):
    """Two rounds on a subgraph, and then 1, 2, 3, … steps on the full graph."""

    def __init__(self):
        self.told = []

    def subgraph_requests(self, seed):
        return [SubgraphRequest("core", 0.3)]

    def cheap_trials(self, search, history):
        steps = {0: [1, 2, 3], 3: [4]}.get(len(history), [])
        return [Proposal({"steps": count}, "Scripted.", "core1") for count in steps]

    def full_trial(self, search, history):
        self.told.append(history)
        return Proposal({"steps": len(history) - 3}, "Next.")


def study():
    names = {group: {"name": group} for group in ("dataset", "algo", "task", "tuner")}
    names["algo"]["space"] = SPACE
    return Study(DATA, Classification(), Smoothing(), Space.parse(SPACE), Scripted(), names)


def ran(result):
    return [(trial.graph, trial.params["steps"], trial.val, trial.test) for trial in result.trials]


def test_rounds_come_first_and_the_tuner_sees_validation_scores_alone(tmp_path):
    result = (own := study()).run(Budget(3, 1, 10), tmp_path)
    order = [("core1", steps) for steps in (1, 2, 3, 4)] + [(FULL, steps) for steps in (1, 2, 3)]
    assert [row[:2] for row in ran(result)] == order
    assert [seen.val for seen in own.tuner.told[-1]] == [trial.val for trial in result.trials[:-1]]
    assert not any(hasattr(seen, "test") for seen in own.tuner.told[-1])
    assert result.best.val == max(trial.val for trial in result.full_trials)
    assert len(own.algorithm.seen) == 7  # the winner was not fitted again


@pytest.mark.parametrize("stop_after", [2, 3, 5])
def test_it_goes_on_from_the_recorded_trials_also_within_a_round(tmp_path, stop_after):
    class Stop(Observer):
        def progressed(self, progress):
            if progress.trial and progress.trial.trial == stop_after:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study().run(Budget(3, 1, 10), tmp_path / "stopped", observers=[Stop()])
    resumed = (own := study()).run(Budget(3, 1, 10), tmp_path / "stopped")
    assert ran(resumed) == ran(study().run(Budget(3, 1, 10), tmp_path / "whole"))
    assert len(own.algorithm.seen) == 7 - stop_after
    assert study().run(Budget(3, 1, 10), tmp_path / "stopped").already_done


def test_it_ends_when_the_space_or_the_time_is_used_up(tmp_path):
    hurried = study().run(Budget(20, 1, 10, seconds=1e-9), tmp_path)
    assert len(hurried.full_trials) == 1 and "time_budget" in hurried.summary["notes"][0]
    whole = study().run(Budget(20, 1, 10), tmp_path)
    assert len(whole.full_trials) == 6 and "only 6" in whole.summary["notes"][0]
