"""One job, from its config to a finished folder. A single run and a sweep's jobs share this."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eautogr import components
from eautogr.config import Config, job_config, write_config
from eautogr.naming import RESULTS, default_folder, folder_stem, study_settings
from eautogr.report.page import write_run_page
from eautogr.report.runs import PAGE
from runners.errors import reporting_errors
from runners.files import ForeignFileError, read_receipt, require_own
from runners.graphs.dataset import NodeDataset
from runners.study.conclusion import conclude, ended_summary
from runners.study.loop import TrialLoop
from runners.study.plan import Observer, Study
from runners.study.store import (
    SUMMARY_FILE,
    claim_folder,
    holds_study,
    require_same_study,
    why_outdated,
)
from runners.tasks.export import check_formats, node_columns
from runners.workers.crew import Crew, InlineCrew


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]
    already_done: bool = False


class Job:
    """Making one checks all that can be checked without the data.

    `home` is the folder of the stored config that it came from; the same study goes on there.
    """

    def __init__(self, config: Config, home: Path | None = None) -> None:
        self.config, self.home = config, home
        self.budget = components.build_budget(config)
        self.space = components.build_space(config)
        self.algorithm = components.build_algorithm(config)
        self.tuner = components.build_tuner(config)
        for params in self.space.extremes():
            with reporting_errors(self.algorithm, "check"):
                self.algorithm.check(params)
            with reporting_errors(self.algorithm, "work"):
                float(self.algorithm.work(params, 1000, 10_000))
        if config["task"]["name"] != "auto":
            components.build_task(config)
        check_formats(self.budget.export.formats, {})

    def run(
        self,
        crew: Crew,
        started: float,
        announce: Callable[[Study, Path, int, list[str]], None] = lambda *told: None,
        observe: Observer = lambda progress: None,
        in_sweep: bool = False,
    ) -> Result:
        """`announce` is told the study, its folder, its recorded trials, and any notes."""
        data = components.load_dataset(self.config)
        config = components.settle_task(self.config, data)
        task = components.build_task(config)
        if "metric" in config["task"]:  # the default and its name are one study
            config = config | {"task": config["task"] | {"metric": task.metric_for(data)}}
        settings = study_settings(config, data)
        path = self._folder(data.name, settings, in_sweep)
        require_same_study(path, settings)
        if summary := ended_summary(path, self.space, self.budget):
            if not (path / PAGE).exists():  # the run was killed at its very last step
                write_run_page(path)
            return Result(path, summary, already_done=True)

        ids = node_columns(data) if isinstance(data, NodeDataset) else {"graph": data.graph_ids}
        check_formats(self.budget.export.formats, ids)
        problem = task.prepare(data, self.algorithm, config["seed"])
        study = Study(settings, data, problem, self.algorithm, self.space, self.tuner)
        names = [*self.space.names, *self.space.fixed]
        with claim_folder(path, settings, names, started) as folder:
            with suppress(ForeignFileError):  # it is there to be edited and run
                write_config(path / "config.yaml", config)
            past = [] if folder.trials else self._outdated_studies(path, data.name, settings)
            announce(study, path, len(folder.trials), past)
            crew = crew if config["isolate"] else InlineCrew()
            loop = TrialLoop(study, self.budget, folder, crew, observe)
            loop.notes += past
            # New trials may change any result. Without them, only these two are sure to change.
            results = set(read_receipt(path)) - {"config.yaml"}
            require_own(
                path, results if len(loop.full_trials) < loop.wanted else [SUMMARY_FILE, PAGE]
            )
            folder.charge("loading", time.monotonic() - started)
            loop.run(started)
            summary = conclude(loop)
            try:
                write_config(path / "best.yaml", _winner_alone(config, summary["best"]["params"]))
            except ForeignFileError:
                summary["notes"].append("best.yaml is kept as you changed it.")
            folder.end(summary, outdated=[PAGE])
            write_run_page(path)
        return Result(path, summary)

    def _outdated_studies(self, path: Path, data_name: str, settings: dict[str, Any]) -> list[str]:
        """Why a study that this command might be expected to resume starts anew."""
        folders = [self.home, *sorted(path.parent.glob(f"{folder_stem(data_name, settings)}-*"))]
        reasons = (why_outdated(folder, settings) for folder in folders if folder)
        return [f"{reason} This is a new study." for reason in reasons if reason][:1]

    def _folder(self, data_name: str, settings: dict[str, Any], in_sweep: bool) -> Path:
        out = self.config["out"]
        if out is not None and not in_sweep:
            return Path(out)
        if self.home is not None and holds_study(self.home, settings):
            return self.home
        return default_folder(Path(out or RESULTS).absolute(), data_name, settings)


def _winner_alone(config: Config, params: dict[str, Any]) -> Config:
    return config | {
        "algo": config["algo"] | {"space": params},
        "tuner": job_config({"tuner": "random"})["tuner"],
        "trials": 1,
    }
