"""The trials of `algo=auto`: start every member, then tune those that can still matter."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from statistics import median_high

from runners.algos.base import Algorithm
from runners.arrays import Params
from runners.auto.allocator import leaders, next_member
from runners.auto.final import Evidence, Finalist
from runners.auto.members import Auto, Member
from runners.graphs.dataset import GraphCollection
from runners.graphs.profile import FULL
from runners.process_state import limited_threads
from runners.study.loop import TrialLoop, checked
from runners.tasks.base import Fold, Problem
from runners.trial import Trial
from runners.tuners.base import Proposal
from runners.workers.requests import Outcome, Request

SUBGRAPH_SECONDS = 5  # a member whose trial is estimated to be quicker is tuned without subgraphs
SEARCH_SHARE = 0.45  # of a `time_budget`. The rest is for combining and for the final fits.
START = "Every member starts at the middle of its ranges."


class AutoLoop(TrialLoop):
    """`evidence` has the outputs of each member's best trial, if it ran in this process's life."""

    evidence: dict[str, Evidence]
    finished = False

    @cached_property
    def costs(self) -> dict[str, float]:
        """The estimated seconds of each suitable member's first trial, the cheapest first."""
        data = self.study.data
        features = None if isinstance(data, GraphCollection) else data.graph.features
        classes = len(getattr(self.study.problem, "class_names", ()))
        return self._estimates(0 if features is None else features.nnz, classes)

    def _estimates(self, entries: int = 0, classes: int = 0) -> dict[str, float]:
        problem = self.study.problem
        found = {
            m.name: m.seconds(problem.profile, len(problem.folds), entries, classes)
            for m in self.study.members
            if not m.combines
        }
        return dict(sorted(found.items(), key=lambda item: item[1]))

    @cached_property
    def members(self) -> list[Member]:
        """Those that can be afforded. On a large graph, that is at least the cheaper half."""
        # By the graph's size alone, or rich features would lose the very members that use them.
        auto, costs = self.study.algorithm, self._estimates()
        assert isinstance(auto, Auto)
        limit = max(auto.max_seconds or math.inf, median_high(costs.values()))
        members = (auto.member(name) for name in self.costs)
        return [m for m in members if costs[m.name] <= limit or not m.built_in]

    @property
    def wants_subgraphs(self) -> bool:
        return self.budget.trials > 0 and any(map(self._needs_subgraphs, self.members))

    def _needs_subgraphs(self, member: Member) -> bool:
        return self.costs[member.name] >= SUBGRAPH_SECONDS and member.space.count > 1

    @property
    def wanted(self) -> int:
        return len(self.members) + self.budget.trials

    def run(self, on_first: Callable[[], None] = lambda: None) -> None:
        """Under a time budget, `on_first` is called as soon as there is a result."""
        self.evidence, seconds = {}, self.budget.seconds
        deadline = None if seconds is None else self.started + SEARCH_SHARE * seconds
        if seconds is not None:
            while not leaders(self.members, self.full_trials) and self._unstarted():
                self._start(self._unstarted()[:1], None)
            on_first()
        self._start(self._unstarted(), deadline)
        self.recall(deadline)
        while not self._unstarted() and (done := len(self.full_trials)) < self.wanted:
            if (chosen := next_member(self.members, self.full_trials, self.costs)) is None:
                break
            member, why = chosen
            graphs = self.graphs if self._needs_subgraphs(member) else {FULL: self.graphs[FULL]}
            search = self.search_of(member.algorithm, member.space, graphs)
            if search.subgraphs and sum(t.algo == member.name for t in self.full_trials) == 1:
                self.run_cheap_trials(search, member.name, deadline)
            self.run_full_trial(search, deadline, member.name, why)
            if len(self.full_trials) == done:
                return
        self.finished = not self._unstarted()

    def _unstarted(self) -> list[Member]:
        started = {trial.algo for trial in self.full_trials}
        return [member for member in self.members if member.name not in started]

    def _start(self, members: Sequence[Member], deadline: float | None) -> None:
        requests = [self.request(FULL, m.start.params, self.full_threads, m.name) for m in members]
        self.report("full_trials", len(self.full_trials), self.wanted, [])
        with self.folder.timing("full_trials"):
            outcomes = self.pool.run(requests, self.budget.limits, deadline)
            for outcome, member in zip(outcomes, members, strict=False):
                trial = self.record(Proposal(member.start.params, START), outcome, 0, member.name)
                self.report("full_trials", len(self.full_trials), self.wanted, [], trial)

    def recall(self, deadline: float | None, names: Sequence[str] | None = None) -> None:
        """Outputs are not stored, so a study that goes on runs its best trials once more."""
        best = leaders(self.members, self.full_trials)
        lacking = [best[name] for name in names or best if name not in self.evidence]
        requests = [self.request(FULL, t.params, self.full_threads, t.algo) for t in lacking]
        with self.folder.timing("full_trials"):
            outcomes = self.pool.run(requests, self.budget.limits, deadline)
            for outcome, trial in zip(outcomes, lacking, strict=False):
                if outcome.value is not None:
                    self.evidence[trial.algo] = outcome.value

    def finalists(self) -> list[Finalist]:
        """The best on validation first; of equals, the cheapest."""
        best = leaders(self.members, self.full_trials)
        members = [member for member in self.members if member.name in self.evidence]
        found = [Finalist(m, best[m.name].params, self.evidence[m.name]) for m in members]
        return sorted(found, key=lambda finalist: -finalist.evidence.scores.val)

    def request(self, graph: str, params: Params, threads: int, algo: str = "") -> Request:
        call = partial(_trial, algo, params, self.study.seed, threads)
        return self.fitting(call, algo, graph, threads)

    def record(self, proposal: Proposal, outcome: Outcome, seconds: float, algo: str = "") -> Trial:
        evidence = outcome.value
        trial = super().record(
            proposal, replace(outcome, value=evidence and evidence.scores), seconds, algo
        )
        if evidence and leaders(self.members, self.full_trials).get(algo) is trial:
            self.evidence[algo] = evidence
        return trial

    def seconds_left(self, chosen: Sequence[Proposal]) -> None:
        """The members' costs differ too much for a forecast."""


def _trial(
    name: str, params: Params, seed: int, threads: int, auto: Algorithm, fold: Fold
) -> Evidence:
    """Runs in a worker."""
    assert isinstance(auto, Auto)
    member = auto.member(name)
    member.algorithm.warm_up()
    with limited_threads(threads):  # also of what the member has just imported
        found = fold.evaluate(member.candidate(params), seed, threads)
    if isinstance(fold, Problem):
        fold.forget_winner()  # the members are fitted anew for the export
    checked(found.scores)
    return Evidence.of(found)
