"""What a sweep's page says in words: its conclusion, and what mattered in each case."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from eautogr.report.cases import Case, explaining_tuner
from eautogr.report.comparison import baseline_outcome
from eautogr.report.table import Table
from runners.auto.signals import is_needed, name_of
from runners.explain.findings import moving
from runners.wording import counted, listed

MAX_LISTED = 3


def conclusions(tables: Sequence[Table], cases: Sequence[Case]) -> Iterator[str]:
    for table in tables:
        leads = [lead for lead in table.leads if lead]
        if len(leads) <= MAX_LISTED:
            yield from (lead.sentence for lead in leads)
            continue
        real = Counter(lead.name for lead in leads if lead.real)
        name, count = max(
            Counter(lead.name for lead in leads if lead.name).items(),
            key=itemgetter(1),
            default=("none", 0),
        )
        owners = [f"{each} in {rows}" for each, rows in real.most_common()]
        verdict = f"Real leads: {listed(owners)}." if real else "Every lead may be chance."
        yield (
            f"{table.title}: {name} has the highest mean in {count} of {len(leads)} comparisons. "
            + verdict
        )
    outcomes = Counter(
        str(baseline_outcome(case.cells[case.leaders[0]], case.best_baseline))
        for case in cases
        if case.baselines
    )
    verbs = {"win": "wins", "tie": "ties", "loss": "loses"}
    tally = [
        verb + f" in {counted(outcomes[outcome], 'case')}" * (len(cases) > 1)
        for outcome, verb in verbs.items()
        if outcomes[outcome]
    ]
    if tally:
        yield f"Against the best baseline, the best model {listed(tally)}."
    if winners := Counter(
        run.best.algo for case in cases if case.algo == "auto" for run in case.runs
    ):
        counts = [f"{name} in {counted(runs, 'run')}" for name, runs in winners.most_common()]
        yield f"The winner of algo=auto was {listed(counts)}."


def what_mattered(case: Case) -> str:
    """Empty if no run measured it."""
    runs = case.cells[explaining_tuner(case)]
    if case.algo == "auto":
        signals = (run.summary["auto"]["signals"] for run in runs)
        measured = [[name_of(each) for each in own if is_needed(each)] for own in signals if own]
        start = "The combination measurably loses without"
        nothing = "No one kind of evidence was measurably needed, given the others."
    else:
        ablations = (run.explanation.ablations for run in runs)
        measured = [moving(own) for own in ablations if own]
        start = "The winner's validation score measurably moves with"
        nothing = "No change to a winner measurably moved its validation score."
    counts = Counter(name for names in measured for name in names)
    found = [
        f"{name} in {n} of {counted(len(measured), 'run')}" for name, n in counts.most_common()
    ]
    return f"{start} {listed(found)}." if found else nothing * bool(measured)
