"""What `tune` and `load` return."""

from dataclasses import fields
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from eautogr.arguments import compose, in_python_words, python_errors
from eautogr.inputs import IDS_FILE, Ids, Inputs, stored_ids
from eautogr.predict import apply_model, open_model, require_no_results, trained_keys
from eautogr.progress import RunView
from eautogr.report.page import summary_card
from eautogr.terminal import console
from runners.algos.model import MODEL_FILE, model_classes
from runners.explain.findings import Ablation
from runners.files import RECEIPT, replacing
from runners.graphs.collections.objects import as_collection
from runners.graphs.collections.smiles import is_smiles
from runners.graphs.readers.objects import is_networkx, is_pyg
from runners.graphs.readers.python_ids import PythonIds, are_integers
from runners.spreadsheet import unescape
from runners.study.result import StudyResult
from runners.study.store import RESULT_FILES, STUDY_FILE
from runners.tasks.export import Predictions, vector_columns
from runners.tasks.graph_predictor import GraphPredictor
from runners.tasks.predictors import OneGraphPredictor

__all__ = ["Result"]

# The columns that hold ids, and whose ids they are.
ID_COLUMNS = dict.fromkeys(("node", "source", "target"), "node") | {"graph": "graph"}
ID_COLUMNS |= dict.fromkeys(("label", "true_label"), "label")
TEXT_COLUMNS = (*ID_COLUMNS, "side", "node_label", "split", "smiles", "error")
SCORES = ("val", "val_se", "test", "test_se")
TABLES = ("embeddings", "predictions", "out_of_fold", "critical")


class Result:
    """A finished study. It holds its files in memory, so it outlives their folder.

    Tables are indexed by your own nodes or graphs. Ids from a file are text, or ints if all of
    them are plain whole numbers.

    Attributes:
        val: The winner's validation score, by which it was chosen.
        test: Its test score, which no choice depended on.
        test_se: The standard error of `test`. None in results of release 0.1.0.
        metric: What the scores measure.
        best_algo: The algorithm that won, or `combination`.
        best_params: The winner's hyperparameters; for a combination, each member's by its name.
        summary: All of `summary.json`.
        folder: Where the files are, or None if they are in memory alone.
    """

    def __init__(
        self,
        study: StudyResult,
        keep_folder: bool = True,
        training: Inputs | None = None,
    ) -> None:
        assert study.folder is not None
        self._study, self.summary, best = study, study.summary, study.summary["best"]
        self.val, self.test, self.test_se = best["val"], best["test"], best.get("test_se")
        self.metric, self.best_params = study.summary["metric"], dict(best["params"])
        self.best_algo = best.get("algo", study.summary["algo"])
        self.folder = study.folder if keep_folder else None
        patterns = (*RESULT_FILES, STUDY_FILE, RECEIPT)
        paths = (path for pattern in patterns for path in study.folder.glob(pattern))
        self._files = {path.name: path.read_bytes() for path in paths if path.is_file()}
        self._ids = training.ids if training else stored_ids(self._files.get(IDS_FILE, b"{}"))
        self._attribute_names = training and training.attribute_names
        # A notebook may define the model's class anew, and this result is to keep its own.
        self._classes = model_classes() if training else {}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The rows of `trials.csv`. Those with `graph == "full"` ran on the whole graph."""
        rows = pd.DataFrame([vars(trial) for trial in self._study.trials])
        params = pd.DataFrame(rows.pop("params").tolist()).add_prefix("param.")
        members = rows.pop("algo")
        table = pd.concat([rows.iloc[:, :3], params, rows.iloc[:, 3:]], axis=1)
        if "auto" in self.summary:
            table.insert(1, "algo", members)
        return table

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The rows of `leaderboard.csv`: algorithms and baselines, best on validation first."""
        return pd.DataFrame(self._study.leaderboard).astype(dict.fromkeys(SCORES, float))

    @property
    def importance(self) -> pd.DataFrame:
        """How much each hyperparameter mattered, as in `importance.csv`."""
        return pd.DataFrame([vars(row) for row in self._study.explanation.importance])

    @property
    def ablations(self) -> pd.DataFrame:
        """The winner with one value changed at a time, as in `ablations.csv`."""
        rows = map(vars, self._study.explanation.ablations)
        return pd.DataFrame(rows, columns=[column.name for column in fields(Ablation)])

    @property
    def embeddings(self) -> pd.DataFrame | None:
        """A vector for each node or graph. None if the algorithm makes none."""
        return self._tables.get("embeddings")

    @property
    def predictions(self) -> pd.DataFrame:
        """`label` and `probability` for the unlabelled nodes, or for every graph of a collection.

        For links: each node's best new ones, as `target`, `rank` and `score`.
        """
        return self._tables["predictions"]

    @property
    def out_of_fold(self) -> pd.DataFrame | None:
        """The winner's predictions for the validation items, made without training on them."""
        return self._tables.get("out_of_fold")

    @property
    def critical(self) -> pd.DataFrame | None:
        """How much each node decided its graph's class, if the model can tell."""
        return self._tables.get("critical")

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        files = {name: self._files.get(f"{name}.csv") for name in TABLES}
        tables = {name: _read_csv(content) for name, content in files.items() if content}
        if "embeddings" not in tables and (content := self._files.get("embeddings.parquet")):
            tables["embeddings"] = pd.read_parquet(BytesIO(content))
        return _with_own_ids(tables, self._ids)

    def predict(
        self,
        graph: object,
        features: object = None,
        *,
        out: str | PathLike[str] | None = None,
        **keys: Any,
    ) -> pd.DataFrame:
        """Apply the fitted model to a newer graph, or to new graphs. Nothing is trained.

        Nodes are matched by id to those of the training. An unsupervised embedding leaves their
        vectors as they were, and places the new nodes among them.

        Args:
            graph, features: As for `tune`. Features are encoded as they were in training.
            out: A folder in which to write the predictions and the embeddings too.
            **keys: Keys for reading the data, and `device`, `top_links` and `critical`.

        Returns:
            A table like `predictions`, for every node or graph.

        Raises:
            InputError: If the model cannot be applied to this data, as when it knows nodes by
                their ids and the graph shares almost none.
        """
        return self._apply(graph, features, out, keys)["predictions"]

    def embed(self, graph: object, features: object = None, **keys: Any) -> pd.DataFrame | None:
        """Like `predict`, but return the embeddings."""
        return self._apply(graph, features, None, keys).get("embeddings")

    @python_errors()
    def _apply(
        self, graph: object, features: object, out: Any, keys: dict[str, Any]
    ) -> dict[str, pd.DataFrame]:
        options = {key: keys.pop(key) for key in ("device", "critical") if key in keys}
        model = open_model(self._files.get(MODEL_FILE), classes=self._classes, **options)
        if isinstance(model, OneGraphPredictor) and model.positional and not model.embedder:
            features = False
        elif features is None and not isinstance(graph, str | PathLike):
            features = self._attribute_names
        if isinstance(model, GraphPredictor):
            graph = as_collection(graph) or (
                [graph] if is_networkx(graph) or is_pyg(graph) else graph
            )
            if model.reads_smiles:
                keys = {"dataset": "smiles"} | keys
                graph = [graph] if isinstance(graph, str) and is_smiles(graph) else graph
        inputs = Inputs(graph, False, features)
        inputs.ids["node"] = PythonIds(earlier=self._ids.get("node"))
        reading = trained_keys(model, self.summary["settings"])
        config, _ = compose(inputs, keys | {"out": out}, reading=reading)
        data, found, formats = apply_model(model, config, inputs)
        if config["out"] is not None:
            require_no_results(folder := Path(config["out"]))
            folder.mkdir(parents=True, exist_ok=True)
            found.write(folder, formats)
        for note in (*data.notes, *found.notes):
            console().print(in_python_words(note))
        classes = {kind: own for kind, own in self._ids.items() if kind == "label"}
        return _with_own_ids(
            _frames(found), inputs.ids | classes, getattr(model, "class_names", [])
        )

    @python_errors()
    def save(self, folder: str | PathLike[str]) -> None:
        """Write the study's files, as if `folder` had been its `out`."""
        require_no_results(path := Path(folder).expanduser().absolute(), self._files)
        path.mkdir(parents=True, exist_ok=True)
        for name, content in self._files.items():
            with replacing(path / name) as stream:
                stream.write(content)
        self.folder = path

    def __repr__(self) -> str:
        view = RunView(console(), reword=in_python_words)
        with view.console.capture() as shown:
            view.heading(self.summary)
            view.show_scores(self._study)
        return shown.get().rstrip()

    def _repr_html_(self) -> str:
        return summary_card(self._study, in_python_words)


def _read_csv(content: bytes) -> pd.DataFrame:
    header = content[: content.index(b"\n")].decode().replace('"', "").split(",")
    texts = [name for name in header if name in TEXT_COLUMNS]
    types = {name: pa.float32() for name in header if name.startswith(("dim", "prob"))}
    options = pyarrow.csv.ConvertOptions(column_types=types | dict.fromkeys(texts, pa.string()))
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    table = pyarrow.csv.read_csv(BytesIO(content), None, parsing, options).to_pandas()
    return table.assign(**{name: table[name].map(unescape) for name in texts})


def _frames(found: Predictions) -> dict[str, pd.DataFrame]:
    tables = {"predictions": found.tables["predictions"]}
    if (vectors := found.vectors["embeddings"]).size:
        tables["embeddings"] = found.ids | vector_columns(vectors)
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def _with_own_ids(
    tables: dict[str, pd.DataFrame], ids: Ids, class_names: Any = ()
) -> dict[str, pd.DataFrame]:
    """Indexed by the user's own objects, and in their order."""
    texts: dict[str, set[str]] = {"node": set(), "graph": set(), "label": set(class_names)}
    for table in tables.values():
        for column in set(table) & set(ID_COLUMNS):
            texts[ID_COLUMNS[column]].update(table[column].unique())
    objects = {kind: {} if kind not in ids else ids[kind].objects for kind in texts}
    meanings: dict[str, dict[str, Any]] = {}
    for kind, own in texts.items():
        others = own - {""} - set(objects[kind])
        read = int if are_integers(others) else str
        meanings[kind] = {text: read(text) for text in others} | objects[kind] | {"": None}

    def convert(table: pd.DataFrame) -> pd.DataFrame:
        key = table.columns[0]
        places = {text: place for place, text in enumerate(objects[key])}
        table = table.iloc[
            np.argsort([places.get(t, len(places)) for t in table[key]], stable=True)
        ]
        columns = {
            name: pd.Index([meanings[kind][text] for text in table[name]], tupleize_cols=False)
            for name, kind in ID_COLUMNS.items()
            if name in table
        }
        return table.assign(**columns).set_index(key)

    converted = {name: convert(table) for name, table in tables.items()}
    # Only where two sides share ids does a vector need its side to be found.
    if (vectors := converted.get("embeddings")) is not None and "side" in vectors:
        by_side = vectors.set_index("side", append=True).swaplevel()
        converted["embeddings"] = (
            vectors.drop(columns="side") if vectors.index.is_unique else by_side
        )
    return converted
