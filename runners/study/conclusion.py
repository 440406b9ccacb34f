"""The end of a study: export its winner, and score the baselines beside it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from runners.algos.base import Algorithm, Candidate
from runners.algos.baselines import baselines_for
from runners.algos.function import own_code
from runners.arrays import Params
from runners.errors import InputError
from runners.graphs.profile import FULL
from runners.study.loop import Budget, Progress, TrialLoop
from runners.study.result import AutoSummary, Best
from runners.tasks.base import Problem, Scores
from runners.tasks.export import Columns, Predictions, write_table
from runners.tasks.metrics import BINARY_METRICS
from runners.tasks.predictors import Predictor
from runners.trial import Trial, best_trial
from runners.workers.pool import Limits
from runners.workers.requests import Request

T = TypeVar("T")
Baselines = dict[str, tuple[Scores, float]]  # with the seconds that each took


@dataclass(frozen=True)
class Conclusion:
    best: Best
    baselines: Baselines
    auto: AutoSummary | None = field(default=None)


def conclude(loop: TrialLoop) -> Conclusion:
    """Of a study of one algorithm."""
    study, folder, best = loop.study, loop.folder, require_winner(loop)
    assert best.val is not None and best.test is not None and best.test_se is not None
    loop.observe(Progress("export"))
    with folder.timing("export"):
        _export(loop, best)
    loop.observe(Progress("baselines"))
    with folder.timing("baselines"):
        baselines = score_baselines(study.task.name, study.seed, study.algorithm, study.problem)
    winner = Best(
        algo=study.config["algo"]["name"],
        trial=best.trial,
        params=best.params,
        val=best.val,
        test=best.test,
        test_se=best.test_se,
        test_items=folder.exported["items"],
    )
    return Conclusion(winner, baselines)


def score_baselines(task: str, seed: int, algorithm: Algorithm, problem: Problem) -> Baselines:
    found, ranked = {}, problem.metric not in BINARY_METRICS
    for name, candidates in baselines_for(problem.dataset, task, ranked).items():
        start = time.monotonic()
        found[name] = problem.best_of(candidates, seed, 1).scores, time.monotonic() - start
    return found


def require_winner(loop: TrialLoop) -> Trial:
    if best := best_trial(loop.folder.trials):
        return best
    last = loop.full_trials[-1]
    error = InputError(
        f"None of the {len(loop.full_trials)} full trials succeeded. The last: {last.status}, "
        f"{last.note}."
    )
    path = loop.folder.path / "trials.csv"
    error.add_note(f"All are in {path}; to try them anew, remove that folder.")
    raise error


def export_error(loop: TrialLoop, reason: str) -> InputError:
    error = InputError(f"The winner could not be exported: {reason}.")
    error.add_note(f"The trials are saved in {loop.folder.path}. Run it again to retry.")
    return error


def _export(loop: TrialLoop, best: Trial) -> None:
    folder, study = loop.folder, loop.study
    settings = export_settings(loop.budget, folder.exported["request"])
    wanted = {"trial": best.trial} | settings
    whole = all((folder.path / name).exists() for name in folder.exported["files"])
    if whole and folder.exported["request"] == wanted:
        return

    def write(staged: Path) -> tuple[list[str], int]:
        threads = loop.full_threads
        call = partial(_write_winner, best.params, study.seed, threads, settings, staged.absolute())
        (outcome,) = loop.pool.run([Request(FULL, call, threads, fatal=(OSError,))], Limits())
        if outcome.value is None:
            raise export_error(loop, outcome.reason)
        return outcome.value

    folder.publish_export(wanted, write)


def _write_winner(
    params: Params,
    seed: int,
    threads: int,
    settings: Mapping[str, Any],
    folder: Path,
    algorithm: Algorithm,
    problem: Problem,
) -> tuple[list[str], int]:
    """Runs in a worker. Returns notes, and the number of items behind the test score."""
    candidate = Candidate(algorithm, params)
    out_of_fold = problem.winner(candidate, seed, threads).out_of_fold()
    test = problem.winner(candidate, seed, threads).scores.test
    fitted = problem.final_model(candidate, seed, threads, settings["top_links"])
    own = own_code(algorithm) is not None
    notes = write_model(folder, settings["formats"], problem, *fitted, out_of_fold, own)
    return notes, test.items if test else 0


def write_model(
    folder: Path,
    formats: Sequence[str],
    problem: Problem,
    model: Predictor,
    predictions: Predictions,
    out_of_fold: Columns,
    own: bool,
) -> list[str]:
    """`own` says that the user's own code is in the model."""
    write_table(folder / "out_of_fold.csv", out_of_fold)
    notes = predictions.write(folder, formats)
    return notes + model.save_in(folder, problem.dataset, predictions, own)


def export_settings(budget: Budget, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """A format that was once asked for is kept up to date, not dropped."""
    formats = {*budget.formats, *earlier.get("formats", [])}
    return {"formats": sorted(formats), "top_links": budget.top_links}
