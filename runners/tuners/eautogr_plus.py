"""Screen on a small k-core, refine on a larger subgraph, then tune the full graph with both."""

from collections.abc import Sequence

import numpy as np

from runners.arrays import Array, random_stream
from runners.graphs.profile import FULL, SubgraphRequest
from runners.tuners import settings
from runners.tuners.base import Observation, Proposal, Search, Tuner
from runners.tuners.candidates import box_points, first_untried, ranked_points
from runners.tuners.forecast import Forecast
from runners.tuners.gaussian_process import matern, squared_distances
from runners.tuners.history import Samples, full_trials, manageable, not_yet_run
from runners.tuners.space import Space
from runners.tuners.work_model import WorkModel

# The first two that can be cut, and are cheap enough, are used.
REQUESTS = (
    SubgraphRequest("core", 0.05),
    SubgraphRequest("core", 0.125),
    SubgraphRequest("walk", 0.125),
)
DEAREST_SHARE = 0.25  # of a full trial's work; above it, full trials teach more for the time
SCREENING_PER_DIMENSION, MOST_SCREENING = 4, 40
FEWEST_REFINING, MOST_REFINING = 3, 12
CANDIDATES = 400
THRIFT = 0.3  # screening divides a point's distance from the others by its work to this power
REFINING_DEVIATIONS, REFINING_REACH = 1.0, 0.17


class EAutoGRPlus(Tuner):
    """
    subgraph_budget: the work to aim for on subgraphs, in average full trials.
    work_price: how much merit is taken off for each factor of e in a configuration's work.
    """

    def __init__(self, subgraph_budget: float = 1.2, work_price: float = 0.2) -> None:
        self.subgraph_budget = settings.non_negative("subgraph_budget", subgraph_budget)
        self.work_price = settings.non_negative("work_price", work_price)

    def subgraph_requests(self, seed: int) -> list[SubgraphRequest]:
        return list(REQUESTS) if self.subgraph_budget else []

    def cheap_trials(self, search: Search, history: Sequence[Observation]) -> list[Proposal]:
        if not (search.subgraphs and search.space.dimensions):
            return []
        work = WorkModel(search)
        graphs = [name for name in search.subgraphs if work.share(name) <= DEAREST_SHARE]
        for graph, plan in zip(graphs, [self._screen, self._refine], strict=False):
            earlier = [trial for trial in history if trial.graph in graphs[: graphs.index(graph)]]
            if remaining := not_yet_run(search.space, plan(search, work, graph, earlier), history):
                return remaining
        return []

    def _screen(
        self, search: Search, work: WorkModel, graph: str, earlier: Sequence[Observation]
    ) -> list[Proposal]:
        """Each point is the farthest from those before it, for its cost."""
        space, random = search.space, random_stream(search.seed, "screening")
        fewest = SCREENING_PER_DIMENSION * len(space.dimensions)
        count = min(max(self._affordable(work, graph), fewest), MOST_SCREENING)
        points = box_points(space, CANDIDATES, random)
        inputs, costs = space.model_inputs(points), np.exp(THRIFT * work.log_work(points))
        chosen = [0]
        for _ in range(count - 1):
            room = np.sqrt(squared_distances(inputs, inputs[chosen]).min(axis=1))
            chosen.append(int((room / costs).argmax()))
        reason = "Screening: far from the other trials, for little work."
        return [Proposal(space.decode(point), reason, graph) for point in points[chosen]]

    def _refine(
        self, search: Search, work: WorkModel, graph: str, earlier: Sequence[Observation]
    ) -> list[Proposal]:
        """The most promising points, each of which makes its neighbours less so."""
        space, samples = search.space, informative(search.space, earlier)
        if not len(samples.scores):
            return self._screen(search, work, graph, earlier)
        points = box_points(space, CANDIDATES, random_stream(search.seed, "refining"))
        merits = Forecast(space, samples, work).bound(points, REFINING_DEVIATIONS)
        merits -= self.work_price * work.log_work(points)
        inputs = space.model_inputs(points) / (REFINING_REACH * np.sqrt(len(space.dimensions)))
        chosen = []
        for _ in range(min(max(self._affordable(work, graph), FEWEST_REFINING), MOST_REFINING)):
            chosen.append(merits.argmax())
            merits -= matern(squared_distances(inputs, inputs[chosen[-1:]]))[:, 0]
        reason = "Promising in the screening, so checked on a larger subgraph."
        return [Proposal(space.decode(point), reason, graph) for point in points[chosen]]

    def _affordable(self, work: WorkModel, graph: str) -> int:
        return round(self.subgraph_budget / 2 / work.share(graph))

    def full_trial(self, search: Search, history: Sequence[Observation]) -> Proposal:
        space, random = search.space, random_stream(search.seed, "full trial", len(history))
        samples = informative(space, history)
        if not (len(samples.scores) and space.dimensions):
            return _first_guess(search, history, random)
        work = WorkModel(search)
        forecast, started = Forecast(space, samples, work), FULL in samples.graphs

        def merit(points: Array) -> Array:
            gain = forecast.log_improvement(points) if started else forecast.bound(points, 0)
            return gain - self.work_price * work.log_work(points)

        ranked = ranked_points(space, merit, samples.points, random)
        params = first_untried(search, history, ranked)
        predicted, uncertainty = forecast.score(space.encode(params))
        return Proposal(params, _reason(started, forecast.trust), FULL, predicted, uncertainty)


def informative(space: Space, history: Sequence[Observation]) -> Samples:
    """Without the subgraphs on which every trial scored the same."""
    scores: dict[str, set[float | None]] = {}
    for trial in history:
        scores.setdefault(trial.graph, set()).add(trial.val)
    useful = {FULL} | {graph for graph, values in scores.items() if len(values - {None}) > 1}
    return Samples.of(space, [trial for trial in manageable(history) if trial.graph in useful])


def _first_guess(
    search: Search, history: Sequence[Observation], random: np.random.Generator
) -> Proposal:
    if full_trials(history):
        return Proposal(
            first_untried(search, history), "Drawn at random: no trial has a score yet."
        )
    middle = random.uniform(0.4, 0.6, len(search.space.dimensions))
    return Proposal(search.space.decode(middle), "Near the middle of every range, to start from.")


def _reason(started: bool, trust: float | None) -> str:
    if not started:
        return "The best score for its work, going by the subgraphs."
    if trust is None:
        return "The highest expected improvement for its work."
    return f"The highest expected improvement for its work, trusting the subgraphs {trust:.0%}."
