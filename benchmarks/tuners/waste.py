"""Count the wasted full trials in real studies, such as those of `experiment=paper`.

Usage: python -m benchmarks.tuners.waste FOLDER ...
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.tabulate import print_table
from benchmarks.tuners.replay import NEAR
from eautogr.report.collect import collect
from runners.algos.deepwalk import DeepWalk
from runners.study.result import StudyResult
from runners.tuners.history import distances


def waste(run: StudyResult) -> Counter:
    trials, space = [trial.observation for trial in run.full_trials], run.space
    gaps = [
        distances(space, space.encode(t.params)[None], trials[:n]) for n, t in enumerate(trials)
    ]
    found = Counter(trials=len(trials), near=sum(gap[0] < NEAR for gap in gaps))
    if run.summary["algo"] == "deepwalk":
        acting = {str(DeepWalk().in_effect(trial.params)) for trial in trials}
        found.update(alike=len(trials) - len(acting))
        if run.summary["task"] == "classification":
            found.update(studies=1, shortest=any(t.params["walk_length"] == 2 for t in trials))
    return found


def main(folders: list[Path]) -> None:
    totals: dict[str, Counter] = defaultdict(Counter)
    for run in collect(folders).runs:
        if run.summary["task"] != "graph_classification":
            totals[run.summary["tuner"]].update(waste(run))
    header = ["Tuner", "Full trials", "Near-repeats", "Equal in effect"]
    print_table(
        "Wasted trials",
        [*header, "DeepWalk classification studies with a trial at walk_length=2"],
        (
            [
                tuner,
                n["trials"],
                f"{n['near'] / n['trials']:.1%}",
                n["alike"],
                f"{n['shortest']} of {n['studies']}",
            ]
            for tuner, n in totals.items()
        ),
    )


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])])
