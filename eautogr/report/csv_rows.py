"""The figures behind the tables and Figure 3, as rows for a CSV file: fractions, not rounded."""

from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import Any

from eautogr.report.cases import Case, pool_importance
from eautogr.report.comparison import against_random, mean_ranks
from eautogr.report.published import paper_scores, talk_accuracy

CASE = ["dataset", "algo", "task", "settings", "metric", "trials"]

Row = dict[str, Any]


def node_rows(cases: Sequence[Case]) -> Iterator[Row]:
    ranks = mean_ranks(cases).ranks
    for case in cases:
        for tuner in case.cells:
            duel = against_random(case, tuner)
            yield _scores(case, tuner.key, "tuner", case.scores(tuner)) | {
                "published": paper_scores(case.summary).get(tuner.name),
                "best": tuner in case.leaders,
                "against_random": duel and duel.outcome,
                "p_value": duel and duel.p_value,
                "mean_rank": ranks.get(tuner),
            }
        yield from _baselines(case)


def graph_rows(cases: Sequence[Case]) -> Iterator[Row]:
    for case in cases:
        for tuner, runs in case.cells.items():
            yield _scores(case, tuner.key, "tuner", case.scores(tuner)) | {
                "published": talk_accuracy(case.summary),
                "tuned": bool(runs[0].space.dimensions),
            }
        yield from _baselines(case)


def importance_rows(cases: Sequence[Case]) -> Iterator[Row]:
    for case in cases:
        for tuner, runs in case.cells.items():
            pooled = pool_importance(runs)
            counts = {"tuner": tuner.key, "runs": len(runs), "ranked": pooled.ranked}
            yield from (_names(case) | counts | vars(row) for row in pooled.importance)


def _baselines(case: Case) -> Iterator[Row]:
    return (_scores(case, name, "baseline", scores) for name, scores in case.baselines.items())


def _names(case: Case) -> Row:
    return {key: case.variant if key == "settings" else case.summary.get(key) for key in CASE}


def _scores(case: Case, method: str, kind: str, scores: Sequence[float]) -> Row:
    spread = stdev(scores) if len(scores) > 1 else None
    figures = {"n": len(scores), "mean": fmean(scores), "std": spread}
    return _names(case) | {"method": method, "kind": kind} | figures
