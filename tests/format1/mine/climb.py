from dataclasses import dataclass

from runners.arrays import random_stream
from runners.tuners.base import Proposal, Tuner
from runners.tuners.candidates import first_untried


@dataclass
class Climb(Tuner):
    """Random steps away from the best trial so far."""

    step: float

    def full_trial(self, search, history):
        scored = [trial for trial in history if trial.val is not None]
        if not scored:
            return Proposal(first_untried(search, history), "A random start.")
        best = search.space.encode(max(scored, key=lambda trial: trial.val).params)
        random = random_stream(search.seed, "climb", len(history))
        nearby = random.normal(best, self.step, (20, len(best))).clip(0, 1)
        return Proposal(first_untried(search, history, nearby), "A step from the best trial.")
