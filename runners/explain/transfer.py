"""How well the subgraph trials, on their own, foretold the trials on the full graph."""

import numpy as np

from runners.arrays import Array
from runners.explain.findings import DIGITS, Transfer
from runners.explain.scored_trials import ScoredTrials
from runners.tuners.gaussian_process import GaussianProcess
from runners.tuners.space import Space

MIN_TRIALS, MAX_TRIALS = 4, 150
GRADES = ((0.7, "well"), (0.4, "in part"), (-1.0, "poorly"))


def transfer(space: Space, scored: ScoredTrials) -> Transfer | None:
    """None without subgraph trials. No full-graph score enters a forecast."""
    cheap, full = scored[~scored.on_full], scored[scored.on_full]
    if not len(cheap):
        return None
    cheap = cheap.thinned(MAX_TRIALS)
    if np.abs(cheap.centred).max() < 1e-12:
        return Transfer([], [], None, "The subgraph trials scored alike, and so foretold nothing.")
    model = GaussianProcess(space.model_inputs(cheap.points), cheap.centred, space.input_owners)
    forecast = model.mean(space.model_inputs(full.points)).round(DIGITS)
    correlation = None
    if len(full) >= MIN_TRIALS and np.ptp(forecast) > 0 and np.ptp(full.scores) > 0:
        correlation = round(float(np.corrcoef(_ranks(forecast), _ranks(full.scores))[0, 1]), 3)
    sentence = _describe(correlation, len(cheap), full)
    return Transfer(full.numbers.tolist(), forecast.tolist(), correlation, sentence)


def _ranks(values: Array) -> Array:
    """Ties share their mean rank. Importing scipy.stats for this would cost a run half a second."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def _describe(correlation: float | None, cheap: int, full: ScoredTrials) -> str:
    if len(full) < MIN_TRIALS:
        return f"Judging the subgraphs' forecasts takes {MIN_TRIALS} trials on the full graph."
    if correlation is None:
        return (
            "The full-graph trials, or their forecasts, are all equal: there is no order to judge."
        )
    figure = f"rank correlation {correlation:.2f} over {len(full)} trials"
    if full.scores.std(ddof=1) < np.median(full.errors) and correlation < GRADES[0][0]:
        return (
            "The full-graph trials lie within their sampling error of one another, so their order "
            f"is no fair test of the subgraphs' forecasts ({figure})."
        )
    grade = next(word for least, word in GRADES if correlation >= least)
    return f"The {cheap} subgraph trials foretold the order on the full graph {grade} ({figure})."
