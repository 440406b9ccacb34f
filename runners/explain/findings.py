"""What an explanation holds. Reading one needs none of the code that computes it."""

from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["ranked", "noise", "too_few", "untuned", "missing"]
INTERVAL = (0.05, 0.95)
DIGITS = 5  # stored once and rounded, so that every view shows the same figures


@dataclass(frozen=True)
class Importance:
    """
    hyperdeco: the paper's measure.
    share: of the full-graph score's variance, interactions included. Only a `ranked` study has one.
    low, high: the share's 90 % interval.
    """

    param: str
    hyperdeco: float | None = None
    share: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Effect:
    """The full-graph validation score at each of `values`, averaged over the other hyperparameters.

    low, high: a 90 % band.
    """

    param: str
    scale: Literal["linear", "log", "choices"]
    values: list[Any]
    mean: list[float]
    low: list[float]
    high: list[float]
    sentence: str


@dataclass(frozen=True)
class Transfer:
    """How well the subgraph trials, on their own, foretold the full-graph trials.

    forecast: for each of the full-graph `trials`, its score on a subgraph less the average there.
    correlation: Spearman's, of the forecasts and the validation scores.
    """

    trials: list[int]
    forecast: list[float]
    correlation: float | None
    sentence: str


@dataclass(frozen=True)
class Explanation:
    """
    verdict: `ranked` if the hyperparameters measurably move the score, `noise` if the trials show
        that they do not, `too_few` if they show neither, `untuned` if there was nothing to tune.
        A report says `missing` of a run whose explanation it cannot read.
    sentence: the verdict in words.
    importance: the largest share first, or in the space's order where nothing is ranked.
    """

    verdict: Verdict
    sentence: str
    importance: list[Importance] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    transfer: Transfer | None = None
    remarks: list[str] = field(default_factory=list)
