"""`model.npz`: a trained model's weights and settings, read back without unpickling."""

import json
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from runners.algos.base import TrainedModel
from runners.errors import InputError
from runners.files import replacing

MODEL_FILE = "model.npz"
SETTINGS_KEY = "settings.json"


def save_model(folder: Path, model: TrainedModel) -> None:
    arrays = model.weights | {SETTINGS_KEY: np.array(json.dumps(model.settings))}
    with replacing(folder / MODEL_FILE) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def load_model(folder: Path) -> TrainedModel:
    path = folder / MODEL_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} holds no {MODEL_FILE}. Finished runs of gcn, egocnn and gat save one; "
            "DeepWalk and AROPE learn vectors for the nodes of one graph only."
        )
    try:
        with np.load(path, allow_pickle=False) as stored:
            weights = dict(stored)
        return TrainedModel(json.loads(str(weights.pop(SETTINGS_KEY))), weights)
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is damaged or is not an eautogr model: {error}") from error
