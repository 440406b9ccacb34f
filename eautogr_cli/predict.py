"""`eautogr predict`: apply a run's trained model to new data."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eautogr_cli.main import HELP
from runners.errors import InputError, unknown

if TYPE_CHECKING:
    from eautogr.config import Config
    from runners.algos.base import TrainedModel

USAGE = """\
Usage: eautogr predict RUN dataset=NAME [KEY=VALUE ...]

Apply the model that a run of egocnn, gat or gcn saved in its folder RUN. Labels are not needed.

  A classifier of graphs   writes predictions.csv, embeddings.csv, critical.csv,
                           critical_edges.csv and critical.png
  A GCN for nodes          writes predictions.csv (classes or new links) and embeddings.csv

Keys
  dataset=, dataset.KEY=    as for eautogr run
  out=DIR                   default: a new folder in RUN/predictions, named for the data
  critical=attention        or gradcam; default: the run's algo.critical
  device=  data_dir=  export.formats=  export.top_links=

Examples
  eautogr predict RUN dataset=tu dataset.path=new.zip
  eautogr predict RUN dataset=graphs dataset.edges=bonds.csv dataset.nodes=atoms.csv
  eautogr predict RUN dataset=file dataset.edges=edges.csv dataset.features=features.csv
"""
KEYS = ("dataset", "out", "critical", "device", "data_dir", "export", "config_dir")
BUILT_IN = ("egocnn", "gat", "gcn")
RESULT_FILES = ("predictions.*", "embeddings.*", "critical*")


def main(arguments: list[str]) -> int:
    if not arguments or HELP.intersection(arguments):
        print(USAGE, end="")
        return 0
    from eautogr.components import build_budget
    from eautogr.config import compose_job
    from eautogr.terminal import console, printable, short_path
    from runners.tasks.prediction import predict_graphs, predict_nodes

    run, words, critical = _parse(arguments)
    model = _load_model(run, critical)
    config = compose_job(words)
    options = build_budget(config).export
    data = _load_data(config, model)
    folder = _folder(config["out"], run, data.name)
    predict = predict_graphs if _classifies_graphs(model) else predict_nodes
    notes = predict(model, data, folder, options, config["device"])
    files = sorted(path.name for pattern in RESULT_FILES for path in folder.glob(pattern))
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
        if key.partition(".")[0].lstrip("-").replace("-", "_") not in KEYS:
            raise unknown("key for predict", key, KEYS)
    if "dataset" not in given:
        raise InputError("Name the new data, as in: dataset=tu dataset.path=new.zip")
    kept = [word for word in words if not word.lstrip("+").startswith("critical=")]
    return run, kept, given.get("critical")


def _load_model(run: Path, critical: str | None) -> "TrainedModel":
    from runners.algos.egocnn.algorithms import CRITICAL_METHODS
    from runners.tasks.model_file import load_model

    model = load_model(run)
    if not {"encoder", "feature_scale"} & set(model.settings):
        raise InputError(f"predict applies the models of {', '.join(BUILT_IN)}; {run} has another.")
    if critical is None:
        return model
    if not _classifies_graphs(model):
        raise InputError("critical= is for a classifier of graphs; this run has a GCN for nodes.")
    if critical not in CRITICAL_METHODS:
        raise unknown("method for critical parts", critical, CRITICAL_METHODS)
    return replace(model, settings=model.settings | {"critical": critical})


def _classifies_graphs(model: "TrainedModel") -> bool:
    return "encoder" in model.settings


def _load_data(config: "Config", model: "TrainedModel") -> Any:
    """Tables are read into the inputs that the model was trained on."""
    from eautogr.components import load_dataset
    from runners.graphs.dataset import GraphCollection

    keys, settings, extra = config["dataset"], model.settings, {}
    if keys.get("attribute_columns") == [] and keys.get("nodes") and _classifies_graphs(model):
        names = settings["encoder"]["attribute_names"]
        if not all(map(str.isdecimal, names)):  # a TU set's numbers name no column
            extra["attribute_columns"] = names
    if "keep_columns" in keys and _classifies_graphs(model):  # training has settled what leaks
        listed = keys.get("attribute_columns") or []
        names = [
            *settings["encoder"]["attribute_names"],
            *(listed if isinstance(listed, list) else [listed]),
        ]
        extra["keep_columns"] = [*names, "node_label", "edge_label"]
    if "features" in keys and settings.get("feature_schema"):
        extra["feature_schema"] = settings["feature_schema"]
    data = load_dataset(config, **extra)
    if _classifies_graphs(model) and not isinstance(data, GraphCollection):
        raise InputError(
            f"The model classifies whole graphs, but {data.name} is one graph. "
            "Read the new graphs with dataset=tu or dataset=graphs."
        )
    if not _classifies_graphs(model):
        _check_network(data, settings.get("feature_schema"))
    return data


def _check_network(data: Any, schema: Any) -> None:
    from runners.graphs.dataset import NodeDataset

    if not isinstance(data, NodeDataset):
        raise InputError(
            f"The model is for the nodes of one graph, but {data.name} is a collection of graphs."
        )
    if data.graph.features is not None and bool(data.feature_schema) != bool(schema):
        trained = "a table of features" if schema else "a named data set's own features"
        raise InputError(
            f"The model was trained on {trained}, and those of {data.name} are encoded another way."
        )


def _folder(out: str | None, run: Path, name: str) -> Path:
    """Never one that holds results already."""
    if out is not None:
        if any(
            path for pattern in (*RESULT_FILES, "trials.csv") for path in Path(out).glob(pattern)
        ):
            raise InputError(f"{out} already holds results. Choose another out=, or delete them.")
        return Path(out)
    stem = re.sub(r"[^\w-]+", "_", name)[:60]
    folder, number = run / "predictions" / stem, 1
    while folder.exists():
        number += 1
        folder = folder.with_name(f"{stem}-{number}")
    return folder
