"""Choose the configuration that eautogr_plus starts from, out of the development tables.

Prints them, for `starts` in each algorithm's class. Only validation scores are used.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from benchmarks.tuners.cases import CASES, Case
from benchmarks.tuners.table import Table
from runners.arrays import Array, Params, random_stream
from runners.tuners.candidates import box_points
from runners.tuners.gaussian_process import GaussianProcess

CANDIDATES = 3000
OTHER_TASK = 0.25  # the weight of a table of the other task


@cache
def _losses(case: Case) -> tuple[list[Params], Array]:
    """Candidates, and a smooth estimate of their validation regret, compressed where it is high."""
    table = Table.load(case)
    points = box_points(table.space, CANDIDATES, random_stream(0, "starts"))
    scores = np.nan_to_num(table.full.val, nan=np.nanmin(table.full.val))
    gaps = scores.max() - scores
    unit = max(np.median(gaps), np.nanmedian(table.full.val_se))
    model = GaussianProcess(table.full.points, np.log1p(gaps / unit))
    return [table.space.decode(point) for point in points], model.mean(points)


def best_start(algo: str, task: str, cases: Sequence[Case]) -> Params:
    """The candidate with the least mean regret."""
    own = [case for case in cases if case.algo == algo and not case.held_out]
    losses = sum((1 if case.task == task else OTHER_TASK) * _losses(case)[1] for case in own)
    return _losses(own[0])[0][np.argmin(losses)]


def start_for(case: Case) -> Params:
    """From the other data sets alone, as for a user's own graph."""
    return best_start(case.algo, case.task, [c for c in CASES if c.dataset != case.dataset])


def main() -> None:
    for algo, task in sorted({(case.algo, case.task) for case in CASES}):
        print(algo, task, best_start(algo, task, CASES))


if __name__ == "__main__":
    main()
