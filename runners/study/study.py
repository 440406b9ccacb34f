"""A study: tune one algorithm on one data set, export the winner, and explain the search."""

import platform
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from runners.algos.base import Algorithm, Candidate
from runners.algos.baselines import baselines_for
from runners.arrays import Params, digest
from runners.errors import InputError
from runners.explain.explanation import explain
from runners.explain.findings import Explanation, write_explanation
from runners.files import publish, read_receipt, require_own
from runners.graphs.dataset import Dataset, NodeDataset
from runners.graphs.profile import FULL
from runners.process_state import limited_threads
from runners.study.identity import study_hash
from runners.study.loop import Budget, Progress, TrialLoop
from runners.study.own_code import code_hashes
from runners.study.result import StudyResult, Summary, read_result
from runners.study.store import (
    FORMAT,
    PAGE,
    SUMMARY_FILE,
    claim_folder,
    read_summary,
    require_same_study,
)
from runners.study.trials_file import read_trials
from runners.tasks.base import Problem, Task
from runners.tasks.export import check_formats, node_columns, write_table
from runners.tasks.metrics import BINARY_METRICS
from runners.trial import Trial, best_trial
from runners.tuners.base import Tuner
from runners.tuners.space import Space
from runners.workers.pool import InlinePool, Limits, WorkerPool
from runners.workers.requests import Request

PACKAGES = ("eautogr", "numpy", "scipy", "numba", "torch", "torch-geometric")


class Observer:
    """Is told how a run goes. All of its methods are called while the run holds the folder."""

    def started(self, study: "Study", folder: Path, recorded: int, notes: Sequence[str]) -> None:
        """`recorded` trials are there from earlier runs."""

    def progressed(self, progress: Progress) -> None: ...

    def concluding(self, folder: Path, summary: Summary) -> None:
        """The summary is about to be stored, and can still take notes."""

    def ended(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Study:
    """
    config: under dataset, algo, task and tuner, the keys that each was made from, with its `name`.
    repeatable: every trial keeps to one thread, so that the seed alone decides the result.
    """

    data: Dataset
    task: Task
    algorithm: Algorithm
    space: Space
    tuner: Tuner
    config: Mapping[str, Mapping[str, Any]]
    seed: int = 0
    repeatable: bool = True

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The study's identity: all that decides the trials and their scores."""
        settings: dict[str, Any] = {group: dict(keys) for group, keys in self.config.items()}
        settings["task"]["metric"] = self.task.metric_for(self.data)  # also where it is a default
        inputs = {"data": self.data.fingerprint}
        if (parts := self.task.given_parts(self.data)) is not None:
            inputs["split"] = digest(parts)
        methods = {"algo": self.algorithm, "task": self.task, "tuner": self.tuner}
        for group, method in methods.items():
            settings[group]["method_version"] = getattr(method, "method_version", 1)
            code = getattr(method, "function", type(method))
            if not str(getattr(code, "__module__", "")).startswith("runners."):
                inputs |= code_hashes(code, group)
        return settings | {"seed": self.seed, "repeatable": self.repeatable, "inputs": inputs}

    @cached_property
    def problem(self) -> Problem:
        self.task.require_suitable(self.algorithm, self.config["algo"]["name"], self.data)
        return self.task.prepare(self.data, self.seed)

    @limited_threads()
    def run(
        self,
        budget: Budget,
        path: Path,
        pool: WorkerPool | None = None,
        observers: Sequence[Observer] = (),
        started: float | None = None,
        notes: Sequence[str] = (),
    ) -> StudyResult:
        """Do what the folder `path` still lacks of `budget`. Without a `pool`, in this process.

        `started` is when the caller began, on the monotonic clock. `notes` go in the summary.
        """
        started = started or time.monotonic()
        require_same_study(path, self.settings)
        if self._has_ended(path, budget):
            return replace(read_result(path), already_done=True)
        data, space = self.data, self.space
        ids = node_columns(data) if isinstance(data, NodeDataset) else {"graph": data.graph_ids}
        check_formats(budget.formats, ids)
        _ = self.problem  # data that does not suit the task is refused before a folder is made

        def observe(progress: Progress) -> None:
            for observer in observers:
                observer.progressed(progress)

        with claim_folder(path, self.settings, [*space.names, *space.fixed], started) as folder:
            for observer in observers:
                observer.started(self, path, len(folder.trials), notes)
            loop = TrialLoop(self, budget, folder, pool or InlinePool(), observe)
            loop.notes += notes
            # Refuse now, and not after the trials, if the user has changed a file that will be
            # replaced.
            results = set(read_receipt(path)) - {"config.yaml"}
            more = len(loop.full_trials) < loop.wanted
            require_own(path, results if more else [SUMMARY_FILE, PAGE])
            folder.charge("loading", time.monotonic() - started)
            loop.run(started)
            summary, explanation = self._conclude(loop)
            for observer in observers:
                observer.concluding(path, summary)
            folder.end(summary, outdated=[PAGE])
            for observer in observers:
                observer.ended(path)
        return StudyResult(summary, folder.trials, explanation, path)

    def _has_ended(self, path: Path, budget: Budget) -> bool:
        if not (path / SUMMARY_FILE).exists():
            return False
        summary = read_summary(path)
        recorded = sum(trial.graph == FULL for trial in read_trials(path))
        enough = summary["trials"] == recorded >= min(budget.trials, self.space.count)
        whole = all((path / name).exists() for name in summary["files"])
        return enough and whole and summary["export"] == _export_settings(budget, summary["export"])

    def _conclude(self, loop: TrialLoop) -> tuple[Summary, Explanation]:
        folder, graphs, problem = loop.folder, loop.search.graphs, self.problem
        best = _require_winner(loop)
        assert best.val is not None and best.test is not None and best.test_se is not None
        loop.observe(Progress("export"))
        with folder.timing("export"):
            _export(loop, best)
        loop.observe(Progress("explaining"))
        baselines, errors, baseline_trials = {}, {}, {}
        ranked = problem.metric not in BINARY_METRICS
        for name, candidates in baselines_for(self.data, self.task.name, ranked).items():
            with folder.timing("baselines") as clock:
                scores = problem.best_of(candidates, self.seed, 1).scores
            assert scores.test is not None
            baselines[name] = scores.test.value
            errors[name] = {"se": scores.test.se, "items": scores.test.items}
            baseline_trials[name] = {"val": scores.val, "seconds": round(clock(), 3)}
        with folder.timing("explaining"):
            explanation = explain(self.space, graphs, folder.trials, self.seed)
            publish(folder.path, lambda staged: write_explanation(staged, explanation))
        summary = Summary(
            format=FORMAT,
            study=study_hash(self.settings),
            dataset=self.data.name,
            algo=self.settings["algo"]["name"],
            task=self.settings["task"]["name"],
            tuner=self.settings["tuner"]["name"],
            metric=problem.metric,
            seed=self.seed,
            trials=len(loop.full_trials),
            graph=self.data.size,
            best={
                "trial": best.trial,
                "params": best.params,
                "val": best.val,
                "test": best.test,
                "test_se": best.test_se,
                "test_items": folder.exported["items"],
            },
            items=problem.items,
            baselines=baselines,
            baseline_errors=errors,
            baseline_trials=baseline_trials,
            seconds=round(folder.seconds, 3),
            phases=folder.phases,
            data=self.data.describe(),
            split=problem.facts,
            subgraphs={
                name: {"nodes": graphs[name].nodes, "edges": graphs[name].edges}
                for name in loop.search.subgraphs
            },
            notes=loop.notes + folder.exported["notes"],
            export=_export_settings(loop.budget, folder.exported["request"]),
            files=folder.exported["files"],
            settings=self.settings,
            versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
        )
        return summary, explanation


def _require_winner(loop: TrialLoop) -> Trial:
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


def _export(loop: TrialLoop, best: Trial) -> None:
    folder, study = loop.folder, loop.study
    settings = _export_settings(loop.budget, folder.exported["request"])
    wanted = {"trial": best.trial} | settings
    whole = all((folder.path / name).exists() for name in folder.exported["files"])
    if whole and folder.exported["request"] == wanted:
        return

    def write(staged: Path) -> tuple[list[str], int]:
        budget, threads = replace(loop.budget, **settings), loop.full_threads
        call = partial(_write_winner, best.params, study.seed, threads, budget, staged.absolute())
        (outcome,) = loop.pool.run([Request(FULL, call, threads, fatal=(OSError,))], Limits())
        if outcome.value is None:
            error = InputError(f"The winner could not be exported: {outcome.reason}.")
            error.add_note(f"The trials are saved in {folder.path}. Run it again to retry.")
            raise error
        return outcome.value

    folder.publish_export(wanted, write)


def _write_winner(
    params: Params,
    seed: int,
    threads: int,
    budget: Budget,
    folder: Path,
    algorithm: Algorithm,
    problem: Problem,
) -> tuple[list[str], int]:
    """Runs in a worker. Returns notes, and the number of items behind the test score."""
    candidate = Candidate(algorithm, params)
    write_table(folder / "out_of_fold.csv", problem.winner(candidate, seed, threads).out_of_fold())
    test = problem.winner(candidate, seed, threads).scores.test
    model, predictions = problem.final_model(candidate, seed, threads, budget.top_links)
    notes = predictions.write(folder, budget.formats)
    return notes + model.save_in(folder, problem.dataset, predictions), test.items if test else 0


def _export_settings(budget: Budget, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """A format that was once asked for is kept up to date, not dropped."""
    formats = {*budget.formats, *earlier.get("formats", [])}
    return {"formats": sorted(formats), "top_links": budget.top_links}
