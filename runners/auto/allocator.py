"""Which member gets the next trial. Like a tuner, it sees no test score and no clock."""

import math
from collections.abc import Mapping, Sequence
from statistics import median

from runners.auto.members import Member
from runners.trial import Trial, best_trial

MAX_GAP = 1.5  # in reaches: a member further behind the leader gets no trial while others can
REACH_SHARE = 0.5  # of the leader's lead over the median member: about what tuning can gain
ALLOWANCE = 0.03  # each trial adds this share of the first trials' cost to what tuning may spend
OVERHEAD_SECONDS = 0.3


def leaders(members: Sequence[Member], trials: Sequence[Trial]) -> dict[str, Trial]:
    """The best trial of each member that has one."""
    found = {m.name: best_trial(t for t in trials if t.algo == m.name) for m in members}
    return {name: trial for name, trial in found.items() if trial}


def next_member(
    members: Sequence[Member], trials: Sequence[Trial], seconds: Mapping[str, float]
) -> tuple[Member, str] | None:
    """The most promising for its cost, and why. `trials` are the full ones so far."""
    best = leaders(members, trials)
    scores = {name: trial.val or 0.0 for name, trial in best.items()}
    counts = {name: sum(trial.algo == name for trial in trials) for name in best}
    tunable = [m for m in members if m.name in best and counts[m.name] < m.configurations]
    if not tunable:
        return None
    leader = max(scores, key=scores.__getitem__)
    lead = scores[leader] - median(scores.values())
    reach = max(2 * (best[leader].val_se or 0), REACH_SHARE * lead, 1e-9)
    tuned = [trial.algo for trial in trials[len(members) :]]
    allowance = (len(tuned) + 1) * (
        ALLOWANCE * sum(seconds[name] for name in best) + OVERHEAD_SECONDS
    )
    # Where even the cheapest member passes the allowance, those that cost little more may compete.
    cheapest = min(seconds[member.name] for member in tunable)
    left = max(allowance - sum(seconds[name] for name in tuned), 2 * cheapest)

    def priority(member: Member) -> tuple[float, bool, float]:
        gap, own = (scores[leader] - scores[member.name]) / reach, seconds[member.name]
        cost = counts[member.name] ** 2 * (own + OVERHEAD_SECONDS)
        return min(left - own, 0), gap <= MAX_GAP, -gap - math.log(cost)

    chosen = max(tunable, key=priority)
    gap = scores[leader] - scores[chosen.name]
    place = "leads" if chosen.name == leader else f"is {gap:.3f} behind {leader}"
    return chosen, f"{chosen.name} {place}, and promises the most of those that the budget allows."
