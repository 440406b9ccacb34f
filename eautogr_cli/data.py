"""`eautogr data`: list the data sets, download them, or show how files are read."""

from pathlib import Path
from typing import Any

from eautogr_cli.main import HELP
from runners.errors import InputError, unknown

USAGE = """\
Usage: eautogr data list [data_dir=DIR]
       eautogr data get NAME ... [data_dir=DIR]
       eautogr data inspect dataset=NAME [KEY=VALUE ...]

  list      the data sets that dataset= takes, and which of them are in data_dir
  get       download data sets into data_dir, for instance before going offline
  inspect   read a data set as a run would, and say what was read, merged or set aside

data_dir is $EAUTOGR_DATA, or else ./datasets.

Examples
  eautogr data get pubmed mutag
  eautogr data inspect dataset=file dataset.edges=edges.csv dataset.labels=labels.csv
  eautogr data inspect dataset=file dataset.edges=ratings.tsv dataset.bipartite=true

Keys of dataset=file, each written as dataset.KEY=VALUE
  files     edges  labels  features  bipartite  directed
  columns   source_column  target_column  weight_column  id_column  label_column
            categorical_columns  ignore_columns  keep_columns
  if asked  format  labels_format  features_format  sheet  labels_sheet  features_sheet  graph
            encoding  header  separator  hashtags  decimal  time_format  label_separator
            missing  missing_ids
"""


def main(arguments: list[str]) -> int:
    if not arguments or HELP.intersection(arguments):
        print(USAGE, end="")
        return 0
    actions = {"list": _list, "get": _get, "inspect": _inspect}
    action, *words = arguments
    if action not in actions:
        raise unknown("data command", action, actions)
    actions[action](words)
    return 0


def _list(words: list[str]) -> None:
    from eautogr.config import CONF, compose_job, options

    data_dir = Path(compose_job(words)["data_dir"])
    rows = []
    for name in options("dataset"):
        text = (CONF / "dataset" / f"{name}.yaml").read_text(encoding="utf-8")
        state = _state(data_dir / name) if "data_dir:" in text else ""
        rows.append((name, state, text.partition("\n")[0].lstrip("# ")))
    width = max(len(name) for name, _, _ in rows)
    _show(
        *(f"{name:{width}}  {state:8}  {about}" for name, state, about in sorted(rows, key=_kind))
    )
    _show("", f"'here' means in {data_dir}. The others marked 'download' are fetched on first use.")


def _state(folder: Path) -> str:
    return "here" if any(folder.glob("[!.]*")) else "download"


def _kind(row: tuple[str, str, str]) -> tuple[bool, str]:
    """Those that need no download come first, with the ones for the user's own files."""
    return bool(row[1]), row[0]


def _get(words: list[str]) -> None:
    from eautogr.components import load_dataset
    from eautogr.config import compose_job

    names = [
        word.removeprefix("dataset=") for word in words if "=" not in word.removeprefix("dataset=")
    ]
    keys = [word for word in words if "=" in word.removeprefix("dataset=")]
    if not names:
        raise InputError("Name a data set, as in: eautogr data get pubmed. See eautogr data list.")
    for config in [compose_job([f"dataset={name}", *keys]) for name in names]:
        name = config["dataset"]["name"]
        if "data_dir" in config["dataset"]:
            size = _size(load_dataset(config))
            _show(f"{name} is in {Path(config['data_dir'], name)}: {size}.")
        else:
            _show(f"{name or 'file'} needs no download.")


def _size(data: Any) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in data.size.items())


def _inspect(words: list[str]) -> None:
    from eautogr.components import load_dataset
    from eautogr.config import compose_job

    if not words or (len(words) == 1 and "=" not in words[0] and not words[0].endswith(".yaml")):
        raise InputError(
            "Say what to inspect: dataset=NAME, or dataset=file dataset.edges=PATH for your own."
        )
    data = load_dataset(compose_job(words))
    _show(
        data.name, *(f"  {line}" for line in data.describe()), f"Default task: {data.default_task}"
    )


def _show(*lines: str) -> None:
    from eautogr.terminal import console, printable

    console().print("\n".join(map(printable, lines)))
