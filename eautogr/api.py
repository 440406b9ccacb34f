"""`eautogr.tune` and `eautogr.load`."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eautogr.arguments import compose, in_python_words, python_errors
from eautogr.inputs import Inputs, store_ids
from eautogr.job import Job
from eautogr.progress import RunView
from eautogr.result import Result
from eautogr.terminal import console
from runners.algos.base import Algorithm
from runners.errors import InputError
from runners.study.result import read_result
from runners.tuners.base import Tuner

__all__ = ["load", "tune"]


@python_errors()
def tune(
    graph: object = None,
    labels: object = None,
    features: object = None,
    *,
    algo: str
    | Algorithm
    | Callable[..., object]
    | Sequence[object]
    | Mapping[str, Any]
    | None = None,
    space: Mapping[str, Any] | None = None,
    task: str | Mapping[str, Any] | None = None,
    tuner: str | Tuner | type[Tuner] | Mapping[str, Any] | None = None,
    split: object = None,
    trials: int | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Result:
    """Tune an algorithm on a graph, as `eautogr run` does. None stands for the command's default.

    Args:
        graph: A networkx graph, a PyG `Data`, an adjacency matrix, a DataFrame of edges, a path or
            a data set's name. To classify whole graphs: a list or dict of them, or a PyG data set.
            For molecules: a DataFrame with a column of SMILES, or a list or Series of them.
        labels: A Series, DataFrame or dict keyed by node, an array in the graph's order of nodes,
            a path, or an attribute's name. None and NaN mark an unlabelled node, and a list gives
            it several classes. A `Data` brings its `y`. Without labels, links are predicted.
        features: In the same forms, or a list of attributes' names. A `Data` brings its `x`.
        algo: A built-in algorithm's name, or your own: a function, or a `NodeAlgorithm` or
            `GraphAlgorithm` as a class or an instance. A function takes the training data, and
            then any of `params`, `seed`, `threads` and the hyperparameters' names.
            A list of these is tried and combined; "auto" in it stands for the default members.
        space: For each hyperparameter, `(low, high)`, `(low, high, "log")`, a list of choices or a
            fixed value. For a built-in algorithm, only those that are to change. With several
            algorithms, such a dict for each by its name.
        task: "classification", "link_prediction" or "graph_classification".
        tuner: A built-in tuner's name, or your own `Tuner`.
        split: "train", "val" or "test" for each node or graph, in the forms of `labels`; for links,
            a DataFrame of source, target and split. A `Data` brings its masks, unless it is False.
        trials: How many configurations are tried on the full graph.
        seed: Decides the split and all else that is random.
        out: The folder for the results. The same call again goes on where this one stopped.
            Without it, nothing stays on disk.
        progress: Whether to print what was read, and each full trial as it ends.
        **keys: Any other key of the command, by its last part: `metric="auc"`, `threads=2`.

    Returns:
        The winner's scores, embeddings and predictions, with every trial.

    Raises:
        InputError: If an argument cannot be used. The message names it.

    Example:
        >>> result = eautogr.tune(nx.karate_club_graph(), labels="club", trials=5)
        >>> result.embeddings.loc[33]
    """
    started = time.monotonic()
    inputs = Inputs(graph, labels, features, split)
    named = {"algo": algo, "task": task, "tuner": tuner, "trials": trials, "seed": seed, "out": out}
    given = {key: value for key, value in named.items() if value is not None} | keys
    config, own = compose(inputs, given, space)
    view = RunView(console(quiet=not progress), brief=True, reword=in_python_words)
    with ExitStack() as stack:
        if temporary := config["out"] is None:
            config["out"] = stack.enter_context(TemporaryDirectory(prefix="eautogr-"))
        try:
            found = Job(config, inputs=inputs, own=own).run_alone(started, view)
        except BaseException as error:
            if temporary:
                error.__notes__ = []  # they speak of the folder, which is about to go
            raise
        store_ids(Path(config["out"]), inputs.ids)
        result = Result(found, keep_folder=not temporary, training=inputs)
    return result


@python_errors()
def load(folder: str | PathLike[str]) -> Result:
    """Open the results in a run's folder, whether `tune` or the command wrote them.

    Args:
        folder: The `out` of a study that has ended.

    Example:
        >>> eautogr.load("runs/a").best_params
    """
    if not isinstance(folder, str | PathLike):
        raise InputError(f"folder is the path that a study had as its out, not {folder!r}.")
    return Result(read_result(Path(folder).expanduser().absolute()))
