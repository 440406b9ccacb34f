"""Compare tuners over the cases: mean ranks, and paired tests against random search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eautogr.report.cases import Case, Tuner
from eautogr.report.standing import Outcome, within_errors
from runners.study.result import StudyResult

LEVEL = 0.05
MIN_PAIRS = 3
MARKS_NOTE = (
    "† marks a baseline that beats {}, and ≈ one that ties: by a paired t-test at "
    f"{100 * LEVEL:.0f} %, or with fewer than {MIN_PAIRS} runs by their standard errors."
)


@dataclass(frozen=True)
class Duel:
    """A tuner against a rival on one case."""

    outcome: Outcome
    p_value: float


@dataclass(frozen=True)
class Ranking:
    """Each tuner's mean rank (1 is best) over `cases` cases, all of which had every one of them."""

    ranks: dict[Tuner, float]
    cases: int


def paired_scores(case: Case, tuners: Sequence[Tuner]) -> np.ndarray:
    """Test scores, a row for each tuner, on the splits that all of them met."""
    scores = [{run.repeat: run.test for run in case.cells.get(tuner, [])} for tuner in tuners]
    shared = sorted(set.intersection(*(set(by_split) for by_split in scores)))
    return np.array([[by_split[split] for split in shared] for by_split in scores])


def against_random(case: Case, tuner: Tuner) -> Duel | None:
    rival = next((other for other in case.cells if other.name == "random"), None)
    return None if rival is None or rival == tuner else duel(case, tuner, rival)


def duel(case: Case, tuner: Tuner, rival: Tuner) -> Duel | None:
    ours, theirs = paired_scores(case, [tuner, rival])
    return _paired_test(ours - theirs)


def baseline_mark(runs: Sequence[StudyResult], baseline: str) -> str:
    """† if the baseline beats these runs, ≈ for a tie. Few runs go by their own errors."""
    met = [run for run in runs if baseline in run.summary["baselines"]]
    if not met:
        return ""
    tested = _paired_test(np.array([run.test - run.summary["baselines"][baseline] for run in met]))
    outcome = tested.outcome if tested else within_errors([run.summary for run in met], baseline)
    return {"win": "", "tie": "≈ ", "loss": "† "}[outcome]


def _paired_test(gains: np.ndarray) -> Duel | None:
    """A two-sided t-test. With five seeds, a test of ranks could never reach 5 %."""
    from scipy.special import stdtr  # slow to load, and a single run's page has no use for it

    if len(gains) < MIN_PAIRS:
        return None
    error = max(gains.std(ddof=1) / np.sqrt(len(gains)), 1e-12)
    p_value = float(2 * stdtr(len(gains) - 1, -abs(gains.mean()) / error))
    if p_value >= LEVEL:
        return Duel("tie", p_value)
    return Duel("win" if gains.mean() > 0 else "loss", p_value)


def mean_ranks(cases: Sequence[Case]) -> Ranking:
    """Ranks compare only within one field of tuners: take the field that fills most cells."""
    fields = dict.fromkeys(tuple(case.cells) for case in cases if len(case.cells) > 1)
    rankings = [_rank(cases, field) for field in fields]
    return max(rankings, key=lambda r: r.cases * len(r.ranks), default=Ranking({}, 0))


def _rank(cases: Sequence[Case], field: Sequence[Tuner]) -> Ranking:
    ranks = []
    for case in cases:
        scores = paired_scores(case, field)
        if scores.size:
            means = scores.mean(axis=1).round(12)
            better, equal = means > means[:, None], means == means[:, None]
            ranks.append(better.sum(axis=1) + (equal.sum(axis=1) + 1) / 2)
    if not ranks:
        return Ranking({}, 0)
    return Ranking(dict(zip(field, np.mean(ranks, axis=0).tolist(), strict=True)), len(ranks))
