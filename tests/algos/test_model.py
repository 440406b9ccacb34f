import io
import json
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from runners.algos.base import NodeModel
from runners.algos.model import load_model
from runners.errors import InputError


@dataclass
class Plain(NodeModel):
    names: list
    inner: object = None


class Linear(torch.nn.Linear, NodeModel):
    pass


def test_attributes_arrays_and_inner_models_come_back():
    layer = Linear(3, out_features=2)
    loaded = load_model(Plain(["Zoë", np.float32(0.5), np.arange(3)], layer).save())
    np.testing.assert_equal(loaded.names, ["Zoë", 0.5, np.arange(3)])
    assert torch.equal(loaded.inner(torch.eye(3)), layer(torch.eye(3)))


def test_what_needs_pickle_is_neither_saved_nor_loaded():
    with pytest.raises(InputError, match="A set cannot be stored"):
        Plain({1}).save()
    np.savez(stream := io.BytesIO(), weight=np.array([{}], object))
    with pytest.raises(InputError, match="not an eautogr model"):
        load_model(stream.getvalue())


@pytest.mark.parametrize("name", ["builtins:dict", "this:s", "runners.errors:InputError"])
def test_a_file_can_name_models_alone(name, capsys):
    settings = np.array(json.dumps({"$model": name, "state": {}}))
    np.savez(stream := io.BytesIO(), **{"settings.json": settings})
    with pytest.raises(InputError, match="Define or import that class"):
        load_model(stream.getvalue())
    assert not capsys.readouterr().out  # importing `this` would print
