"""End a study: name the winner, export it, score the baselines and explain the search."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from runners.errors import InputError
from runners.explain.explanation import explain
from runners.explain.findings import write_explanation
from runners.files import publish
from runners.graphs.profile import FULL
from runners.study.identity import study_hash
from runners.study.loop import TrialLoop
from runners.study.plan import Budget, Progress
from runners.study.store import FORMAT, SUMMARY_FILE, read_summary
from runners.study.trials_file import read_trials
from runners.tasks.base import ExportOptions
from runners.trial import OK, Trial, best_trial
from runners.tuners.space import Space
from runners.workers.bench import Order
from runners.workers.worker import Limits

PACKAGES = ("eautogr", "numpy", "scipy", "numba", "torch", "torch-geometric")


def ended_summary(folder: Path, space: Space, budget: Budget) -> dict[str, Any] | None:
    """The stored summary, if the study in `folder` has already done all that `budget` asks."""
    if not (folder / SUMMARY_FILE).exists():
        return None
    summary = read_summary(folder)
    recorded = sum(trial.graph == FULL for trial in read_trials(folder))
    enough = summary["trials"] == recorded >= min(budget.trials, space.count)
    whole = all((folder / name).exists() for name in summary["files"])
    exported = summary["export"] == _export_settings(budget, summary["export"])
    return summary if enough and whole and exported else None


def conclude(loop: TrialLoop) -> dict[str, Any]:
    """Write the results, and return the summary that `RunFolder.end` is to store."""
    study, folder = loop.study, loop.folder
    best = _require_winner(loop)
    loop.observe(Progress("export"))
    with folder.timing("export"):
        _export(loop, best)
    loop.observe(Progress("explaining"))
    with folder.timing("baselines"):
        baselines = study.problem.baselines()
    with folder.timing("explaining"):
        graphs = loop.search.graphs
        explanation = explain(study.space, graphs, folder.trials, study.seed)
        publish(folder.path, lambda staged: write_explanation(staged, explanation))
    count, items = study.problem.test_items
    scores = {key: getattr(best, key) for key in ("trial", "params", "val", "test", "test_se")}
    return {
        "format": FORMAT,
        "study": study_hash(study.settings),
        "dataset": study.data.name,
        **{group: study.settings[group]["name"] for group in ("algo", "task", "tuner")},
        "metric": study.problem.metric,
        "seed": study.seed,
        "trials": len(loop.full_trials),
        "graph": study.data.size,
        "best": scores | {"test_items": count},
        "items": items,
        "baselines": {name: found.value for name, found in baselines.items()},
        "baseline_errors": {n: {"se": b.se, "items": b.items} for n, b in baselines.items()},
        "seconds": round(folder.seconds, 3),
        "phases": folder.phases,
        "data": study.data.describe(),
        "split": study.problem.describe(),
        "subgraphs": {
            name: {"nodes": graphs[name].nodes, "edges": graphs[name].edges}
            for name in loop.search.subgraphs
        },
        "notes": loop.notes + folder.exported["notes"],
        "export": _export_settings(loop.budget, folder.exported["request"]),
        "files": folder.exported["files"],
        "settings": study.settings,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }


def _require_winner(loop: TrialLoop) -> Trial:
    best = best_trial(loop.folder.trials)
    if best is None:
        last = loop.full_trials[-1]
        raise InputError(
            f"None of the {len(loop.full_trials)} full trials succeeded. The last: {last.status}, "
            f"{last.note}. All are in {loop.folder.path / 'trials.csv'}; to try them anew, "
            "remove that folder."
        )
    return best


def _export(loop: TrialLoop, best: Trial) -> None:
    folder = loop.folder
    settings = _export_settings(loop.budget, folder.exported["request"])
    request = {"trial": best.trial} | settings
    whole = all((folder.path / name).exists() for name in folder.exported["files"])
    if whole and folder.exported["request"] == request:
        return

    def write(staged: Path) -> list[str]:
        target = staged.absolute(), ExportOptions(**settings)
        order = Order(FULL, best.params, loop.study.seed, loop.full_threads, target)
        (outcome,) = loop.crew.run([order], Limits())
        if outcome.status != OK:
            raise InputError(
                f"The trials are saved in {folder.path}, but the winner could not be exported: "
                f"{outcome.reason}. The same command tries again."
            )
        return list(outcome.value)

    folder.publish_export(request, write)


def _export_settings(budget: Budget, earlier: dict[str, Any]) -> dict[str, Any]:
    """A format that was once asked for is kept up to date, not dropped."""
    formats = {*budget.export.formats, *earlier.get("formats", [])}
    return {"formats": sorted(formats), "top_links": budget.export.top_links}
