"""A sweep: check every job, launch them, and end with a table of how each went."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.table import Table
from rich.text import Text

from eautogr.config import Config
from eautogr.job import RESULTS, Job
from eautogr.report.page import require_room_for_page, write_sweep_page
from eautogr.terminal import console, printable, short_path
from eautogr_cli.launchers import Launcher
from eautogr_cli.sweep_job import JobEnd, job_process, run_guarded
from runners.files import ForeignFileError, write_atomically
from runners.study.identity import flatten
from runners.study.store import PAGE


def run_sweep(configs: Sequence[Config], launcher_overrides: Sequence[str]) -> int:
    for config in configs:
        Job(config)
    first, device = configs[0], max(str(c["device"]) for c in configs)  # cuda, if any job has it
    launcher = Launcher(launcher_overrides, first["threads"], len(configs), device)
    out = Path(first["out"] or RESULTS).absolute()
    require_room_for_page(out)
    jobs = [c | {"out": str(out), "threads": c["threads"] or launcher.threads} for c in configs]
    labels = _labels(configs)
    output = console()
    output.print(f"{len(jobs)} jobs, launcher {launcher.name}, {launcher.threads} thread(s) each")

    ends = _launch(launcher, jobs, labels, out / ".launcher")
    output.print()
    output.print(_table(labels, ends), soft_wrap=False)
    if folders := [Path(end.folder) for end in ends if end.folder]:
        try:
            write_sweep_page(folders, out)
            output.print(f"\nPage: {short_path(out / PAGE)}")
        except ForeignFileError as error:  # no reason to fail a sweep whose jobs are done
            console(stderr=True).print(printable(f"\nNo page was written. {error}"))
    if failed := sum(bool(end.error) for end in ends):
        console(stderr=True).print(f"Error: {failed} of {len(ends)} jobs failed.")
    return int(failed > 0)


def _launch(
    launcher: Launcher, jobs: Sequence[Config], labels: Sequence[str], folder: Path
) -> list[JobEnd]:
    """Jobs report through files, as a launcher that loses one job returns nothing of the rest."""
    folder.mkdir(parents=True, exist_ok=True)

    def run(job: Config, label: str, report: Path) -> None:  # local, so sent without our imports
        write_atomically(report, json.dumps(asdict(run_guarded(job, label))))

    with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        reports = [Path(scratch, f"{number}.json") for number in range(len(jobs))]
        calls = [
            partial(run, job, f"[{number + 1}/{len(jobs)}] {labels[number]}", reports[number])
            for number, job in enumerate(jobs)
        ]
        trouble, notes = "it left no result", [""] * len(jobs)
        try:
            notes = launcher.launch(calls, folder)
        except KeyboardInterrupt as error:
            error.add_note("Run the same command again to do what is missing.")
            raise
        except Exception as error:
            trouble = f"the launcher gave no result: {' '.join(str(error).split())[:300]}"
        finally:
            job_process().kill()
        return [
            _read(path, note) if path.exists() else JobEnd(error=note or trouble)
            for path, note in zip(reports, notes, strict=True)
        ]


def _read(report: Path, note: str) -> JobEnd:
    """A job may see only that its process died, where Slurm knows why."""
    end = JobEnd(**json.loads(report.read_bytes()))
    return replace(end, error=f"{end.error.rstrip('.')}; {note}") if end.error and note else end


def _labels(configs: Sequence[Config]) -> list[str]:
    """Name each job by the settings in which it differs from the others of its kind."""
    flats = [flatten(config) for config in configs]
    labels = []
    for flat in flats:
        words = []
        for key, value in flat.items():
            peers = _peers(flats, flat, key)
            if not key.endswith("_target_") and any(peer.get(key) != value for peer in peers):
                words.append(f"{key.removesuffix('.name')}={value}")
        labels.append(" ".join(words) or "the only job")
    return labels


def _peers(flats: list[dict[str, Any]], flat: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """An algorithm's key is compared among the jobs of that algorithm, and so on."""
    name = key.split(".")[0] + ".name"
    return flats if key == name else [peer for peer in flats if peer.get(name) == flat.get(name)]


def _table(labels: Sequence[str], ends: Sequence[JobEnd]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("job", "status", "val", "test", "folder, or what went wrong"):
        table.add_column(heading, overflow="fold")
    for label, end in zip(labels, ends, strict=True):
        val = "" if end.val is None else f"{end.val:.4f}"
        cells = label, end.status, val, end.test, end.error or Path(str(end.folder)).name
        table.add_row(*(Text(printable(cell)) for cell in cells), style="red" if end.error else "")
    return table
