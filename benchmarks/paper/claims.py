"""The e-AutoGR paper's claims, against the runs in results/published. Nothing is trained."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

from threadpoolctl import threadpool_limits

from benchmarks.tabulate import print_table
from eautogr.report.cases import Case, Tuner, group, pool_importance
from eautogr.report.comparison import duel
from eautogr.report.names import percent
from eautogr.report.published import PAPER_TUNERS, paper_scores
from eautogr.report.record import read_record
from runners.explain.explanation import explain
from runners.explain.findings import Explanation, Importance
from runners.graphs.profile import FULL
from runners.trial import Trial

PUBLISHED = Path(__file__).parents[2] / "results" / "published"
EAUTOGR = Tuner("eautogr")

# The cases of the paper's Figure 3, and its claims about an order from most to least important.
ORDERS: dict[tuple[str, str], Callable[[list[str]], bool]] = {
    ("wikipedia", "arope"): lambda order: order[0] == "w1",
    ("wikipedia", "deepwalk"): lambda order: order[-1] == "walk_length",
    ("pubmed", "gcn"): lambda order: (order[0], order[-1]) == ("dropout", "weight_decay"),
}


@cache
def published_cases() -> list[Case]:
    return [case for case in group(read_record(PUBLISHED)) if paper_scores(case.summary)]


def gap_row(case: Case) -> list[str]:
    """The paper has no validation set, so its figure is the best of ten test scores."""
    leader, paper = case.leaders[0], paper_scores(case.summary)[EAUTOGR.name]
    ours = fmean(case.scores(leader))
    peeking = fmean(max(t.test or 0 for t in run.full_trials) for run in case.cells[leader])
    of_paper = max(map(Tuner, PAPER_TUNERS), key=lambda tuner: fmean(case.scores(tuner)))
    gaps = f"{ours - paper:+.3f}", f"{peeking - paper:+.3f}"
    return [case.title, leader.label, *gaps, of_paper.label]


def rival_row(rival: Tuner) -> list[object]:
    cases = published_cases()
    higher = sum(fmean(case.scores(EAUTOGR)) > fmean(case.scores(rival)) for case in cases)
    outcomes = Counter(found.outcome for case in cases if (found := duel(case, EAUTOGR, rival)))
    return [rival.label, higher, *(outcomes[outcome] for outcome in ("win", "tie", "loss"))]


def from_all_trials(case: Case) -> Explanation:
    """Every distinct full trial of the row. Seeds differ in their split, so each is centred."""
    by_seed: dict[int, dict[str, Trial]] = defaultdict(dict)
    for run in case.runs:
        scored = (trial for trial in run.full_trials if trial.val is not None)
        by_seed[run.summary["seed"]] |= {str(trial.params): trial for trial in scored}
    trials = []
    for own in by_seed.values():
        level = fmean(trial.val for trial in own.values())
        trials += [replace(trial, val=trial.val - level) for trial in own.values()]
    return explain(case.runs[0].space, {FULL: None}, trials, seed=0)


def importance_row(case: Case) -> list[str]:
    def ordered(rows: list[Importance], field: str) -> list[Importance]:
        return sorted(rows, key=lambda row: -getattr(row, field))

    def listed(rows: list[Importance], field: str) -> str:
        return ", ".join(f"{r.param} {percent(getattr(r, field))}" for r in ordered(rows, field))

    runs, claim = case.cells[EAUTOGR], ORDERS[case.dataset, case.algo]
    orders = ([r.param for r in ordered(run.explanation.importance, "hyperdeco")] for run in runs)
    pooled = from_all_trials(case)
    return [
        case.title,
        f"{sum(map(claim, orders))} of {len(runs)}",
        listed(pool_importance(runs).importance, "hyperdeco"),
        listed(pooled.importance, "share") if pooled.verdict == "ranked" else pooled.verdict,
    ]


def main() -> None:
    cases = published_cases()
    header = ["Row", "Our best", "Its gap", "If chosen on test", "Best of the paper's four"]
    print_table("Against the paper's e-AutoGR figure", header, map(gap_row, cases))
    header = ["e-AutoGR against", "Higher mean", "Won", "Tied", "Lost"]
    print_table("Rows", header, (rival_row(Tuner(name)) for name in PAPER_TUNERS[1:]))
    header = ["Case", "Runs with the paper's order", "HyperDeco", "Shares from all full trials"]
    described = (case for case in cases if (case.dataset, case.algo) in ORDERS)
    with threadpool_limits(1):
        print_table("Importance", header, map(importance_row, described))


if __name__ == "__main__":
    main()
