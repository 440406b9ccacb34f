"""One account of importance from the runs of a cell, which differ only in seed or fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from eautogr_cli.report.cases import Case, Tuner
from eautogr_cli.report.runs import Run
from runners.explain.findings import Importance
from runners.wording import counted

VERDICT_WORDS = {
    "ranked": "ranked",
    "noise": "no measurable difference",
    "too_few": "too few trials to tell",
    "untuned": "nothing tuned",
    "missing": "no explanation",
}


@dataclass(frozen=True)
class Pooled:
    """
    importance: means over the runs. It has shares if most runs were ranked, and over those alone.
        `low` and `high` are the mean ends of their intervals: how sure a single run is.
    """

    importance: list[Importance]
    ranked: int
    sentence: str

    @property
    def has_shares(self) -> bool:
        return any(row.share is not None for row in self.importance)


def pool_importance(runs: Sequence[Run]) -> Pooled:
    verdicts = Counter(run.explanation.verdict for run in runs)
    rows: dict[str, list[Importance]] = {}
    for run in runs:
        for row in run.explanation.importance:
            rows.setdefault(row.param, []).append(row)
    fields = ["hyperdeco", *(["share", "low", "high"] * (2 * verdicts["ranked"] > len(runs)))]
    pooled = [
        Importance(param, **{f: _mean([getattr(row, f) for row in own]) for f in fields})
        for param, own in rows.items()
    ]
    sentence = "; ".join(
        f"{VERDICT_WORDS[verdict]} in {counted(count, 'run')}"
        for verdict, count in verdicts.most_common()
    )
    return Pooled(sorted(pooled, key=lambda row: -(row.share or 0)), verdicts["ranked"], sentence)


def explaining_tuner(case: Case) -> Tuner:
    """The tuner whose runs stand for a case: the one with most runs, and of equals the first."""
    return max(case.cells, key=lambda tuner: len(case.cells[tuner]))


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
