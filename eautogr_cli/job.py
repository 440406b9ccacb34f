"""One job, from its config to a finished folder. A single run and a sweep's jobs share this."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from eautogr_cli import components
from eautogr_cli.config import Config, job_config
from eautogr_cli.naming import RESULTS, default_folder, study_settings
from eautogr_cli.report.page import write_run_page
from runners.conclusion import conclude, ended_summary
from runners.files import write_atomically
from runners.graphs.network import Network
from runners.plan import Observer, Study
from runners.store import claim_folder, require_same_study
from runners.study import TrialLoop
from runners.tasks.export import check_formats, node_columns
from runners.workers.crew import Crew, InlineCrew


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]
    already_done: bool = False


class Job:
    """Making one checks all that can be checked without the data."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.budget = components.build_budget(config)
        self.space = components.build_space(config)
        self.algorithm = components.build_algorithm(config)
        self.tuner = components.build_tuner(config)
        for params in self.space.extremes():
            self.algorithm.check(params)
        if config["task"]["name"] != "auto":
            components.build_task(config)
        check_formats(self.budget.export.formats, {})

    def run(
        self,
        crew: Crew,
        started: float,
        announce: Callable[[Study, Path, int], None] = lambda study, folder, recorded: None,
        observe: Observer = lambda progress: None,
        in_sweep: bool = False,
    ) -> Result:
        """`announce` is told the study, its folder and how many trials were already there."""
        data = components.load_dataset(self.config)
        config = components.settle_task(self.config, data)
        task = components.build_task(config)
        settings = study_settings(config, data)
        path = Path(config["out"] or RESULTS).absolute()
        if in_sweep or config["out"] is None:
            path = default_folder(path, data.name, settings)
        require_same_study(path, settings)
        if summary := ended_summary(path, self.space, self.budget):
            if not (path / "report.html").exists():  # the run was killed at its very last step
                write_run_page(path)
            return Result(path, summary, already_done=True)

        ids = node_columns(data) if isinstance(data, Network) else {"graph": data.graph_ids}
        check_formats(self.budget.export.formats, ids)
        problem = task.prepare(data, self.algorithm, config["seed"])
        study = Study(settings, data, problem, self.algorithm, self.space, self.tuner)
        names = [*self.space.names, *self.space.fixed]
        with claim_folder(path, settings, names, started) as folder:
            (path / "report.html").unlink(missing_ok=True)
            _write_config(path / "config.yaml", config | {"out": str(path)})
            announce(study, path, len(folder.trials))
            crew = crew if config["isolate"] else InlineCrew()
            loop = TrialLoop(study, self.budget, folder, crew, observe)
            folder.charge("loading", time.monotonic() - started)
            loop.run(started)
            summary = conclude(loop)
            _write_config(path / "best.yaml", _winner_alone(config, summary["best"]["params"]))
            folder.end(summary)
            write_run_page(path)
        return Result(path, summary)


def _winner_alone(config: Config, params: dict[str, Any]) -> Config:
    return config | {
        "algo": config["algo"] | {"space": params},
        "tuner": job_config({"tuner": "random"})["tuner"],
        "trials": 1,
        "out": None,
    }


def _write_config(path: Path, config: Config) -> None:
    write_atomically(path, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
