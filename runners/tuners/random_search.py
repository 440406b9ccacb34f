"""Random search (Bergstra and Bengio, 2012): uniform on each hyperparameter's own scale."""

from collections.abc import Sequence

from runners.tuners.base import Observation, Proposal, Search, Tuner
from runners.tuners.candidates import first_untried


class RandomSearch(Tuner):
    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        return Proposal(first_untried(search, history), "Drawn at random.")


def startup_trial(search: Search, history: Sequence[Observation]) -> Proposal:
    """For tuners whose model has too little to learn from. It is random search's own draw."""
    reason = "Drawn at random: too few different scores so far to fit a model."
    return Proposal(first_untried(search, history), reason)
