"""`eautogr predict`: apply a run's trained model to new data."""

import re
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from eautogr_cli.main import HELP
from runners.errors import InputError, unknown

USAGE = """\
Usage: eautogr predict RUN dataset=NAME [KEY=VALUE ...]

Apply the model that a run saved in its folder RUN. Labels are not needed. It writes predictions.csv
and embeddings.csv; for whole graphs also their critical parts, in critical.csv and beside it.
For one graph, give all of it as it is now. Its nodes are matched by id: the known ones keep their
vectors under an unsupervised embedding such as DeepWalk, and the new ones are placed among them.

Keys
  dataset=, dataset.KEY=    as for eautogr run; the columns of the training are the defaults
  out=DIR                   default: a new folder in RUN/predictions, named for the data
  critical=attention        or gradcam; default: the run's algo.critical
  critical=all              for other models: remove nodes from every graph, however long it takes
  device=  data_dir=  export.formats=  export.top_links=  task.time_column=

Examples
  eautogr predict RUN dataset=file dataset.edges=newer.csv
  eautogr predict RUN dataset=tu dataset.path=new.zip
  eautogr predict RUN dataset=graphs dataset.edges=bonds.csv dataset.nodes=atoms.csv
  eautogr predict RUN dataset=smiles dataset.path=new.csv
  eautogr predict RUN dataset=file dataset.edges=edges.csv dataset.features=features.csv
"""
KEYS = ("dataset", "out", "critical", "device", "data_dir", "export", "config_dir")
TIMES = "task.time_column"


def main(arguments: list[str]) -> int:
    if not arguments or HELP.intersection(arguments):
        print(USAGE, end="")
        return 0
    from eautogr.config import applicable, compose_job, job_config
    from eautogr.overrides import parse_arguments
    from eautogr.predict import (
        PREDICTION_FILES,
        apply_model,
        open_model,
        require_no_results,
        trained_keys,
    )
    from eautogr.terminal import console, printable, short_path
    from runners.algos.model import MODEL_FILE
    from runners.study.store import SUMMARY_FILE, read_summary

    run, words, critical = _parse(arguments)
    config, path = compose_job(words), run / MODEL_FILE
    _import_own_algorithm(run, config["config_dir"])
    model = open_model(path.read_bytes() if path.is_file() else None, config["device"], critical)
    if (run / SUMMARY_FILE).is_file():
        defaults = applicable(trained_keys(model, read_summary(run)["settings"]), config)
        config = job_config(defaults | parse_arguments(words).combinations()[0])
    if config["out"] is not None:
        require_no_results(Path(config["out"]))
    data, predictions, formats = apply_model(model, config)
    folder = Path(config["out"] or _new_folder(run, data.name))
    folder.mkdir(parents=True, exist_ok=True)
    notes = predictions.write(folder, formats)
    files = sorted(path.name for pattern in PREDICTION_FILES for path in folder.glob(pattern))
    lines = [data.name, *(f"  {line}" for line in data.describe()), *notes]
    lines += [f"Results in {short_path(folder)}", f"  {', '.join(files)}"]
    console().print("\n".join(map(printable, lines)))
    return 0


def _parse(arguments: list[str]) -> tuple[Path, list[str], str | None]:
    """The run, the words for the config, and the method for critical parts."""
    first, *words = arguments
    run = Path(first).expanduser().absolute()
    if not run.is_dir():
        raise InputError(f"{first} is not a run's folder. Usage: eautogr predict RUN dataset=…")
    parts = (word.partition("=") for word in words)
    given = {key.lstrip("+"): value for key, equals, value in parts if equals}
    for key in given:
        if key.partition(".")[0].lstrip("-").replace("-", "_") not in KEYS and key != TIMES:
            raise unknown("key for predict", key, KEYS)
    if "dataset" not in given:
        raise InputError("Name the new data, as in: dataset=tu dataset.path=new.zip")
    kept = [word for word in words if not word.lstrip("+").startswith("critical=")]
    return run, kept, given.get("critical")


def _import_own_algorithm(run: Path, config_dir: str | None) -> None:
    """A user's own model needs its class, which stands beside their algorithm."""
    from eautogr.components import locate
    from eautogr.config import job_config

    with suppress(InputError):  # if the class is needed and missing, loading the model says so
        config = job_config({}, run / "config.yaml")
        locate(config | {"config_dir": config_dir or config["config_dir"]}, "algo")


def _new_folder(run: Path, name: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", name)[:60]
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(path for each in names if not (path := run / "predictions" / each).exists())
