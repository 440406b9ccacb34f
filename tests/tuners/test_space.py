from collections import Counter

import numpy as np
import pytest

from runners.errors import InputError
from runners.tuners.space import Space

SPACE = Space.parse(
    {
        "steps": {"low": 2, "high": 5},
        "rate": {"low": 1e-4, "high": 1, "log": True},
        "kind": {"choices": ["mean", "max", "sum"]},
        "width": [64, 8, 16, 8],
        "size": 7,
    }
)
EVEN = (np.arange(1200) + 0.5) / 1200


def test_every_whole_number_and_choice_gets_equal_room():
    decoded = [SPACE.decode(np.full(4, unit)) for unit in EVEN]
    assert Counter(params["steps"] for params in decoded) == dict.fromkeys([2, 3, 4, 5], 300)
    assert Counter(params["width"] for params in decoded) == dict.fromkeys([8, 16, 64], 400)


def test_the_corners_and_the_middle():
    assert [list(SPACE.decode(np.full(4, unit)).values()) for unit in (0, 0.5, 1)] == [
        [2, 1e-4, "mean", 8, 7],
        [4, 0.01, "max", 16, 7],
        [5, 1.0, "sum", 64, 7],
    ]


def test_a_snapped_point_is_the_point_of_its_configuration():
    points = np.random.default_rng(0).random((200, 4))
    encoded = [SPACE.encode(SPACE.decode(point)) for point in points]
    np.testing.assert_allclose(SPACE.snap(points), encoded, atol=1e-4)


def test_a_narrow_range_keeps_its_resolution():
    space = Space.parse({"momentum": {"low": 0.9999, "high": 0.99999}})
    assert len({space.decode([unit])["momentum"] for unit in EVEN}) > 500


def test_only_unordered_choices_become_one_hot():
    point = SPACE.encode({"steps": 2, "rate": 0.01, "kind": "sum", "width": 16})
    np.testing.assert_allclose(SPACE.model_inputs(point[None]), [[0.125, 0.5, 0, 0, 1, 0.5]])
    assert list(SPACE.input_owners) == [0, 1, 2, 2, 2, 3]


def test_single_values_are_fixed_and_the_rest_is_counted():
    space = Space.parse({"a": {"low": 3, "high": 3}, "b": ["x"], "c": {"low": 1, "high": 4}})
    assert (space.fixed, space.names, space.count) == ({"a": 3, "b": "x"}, ["c"], 4)
    assert SPACE.count == np.inf


def test_extremes_hold_every_end_and_choice():
    extremes = list(SPACE.extremes())
    assert {params["kind"] for params in extremes} == {"mean", "max", "sum"}
    assert {params["rate"] for params in extremes} == {1e-4, 0.01, 1.0}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"low": 5, "high": 2}, "empty range"),
        ({"low": 0, "high": 2.0, "log": True}, "above 0"),
        ({"low": 1, "high": 2.5, "type": "int"}, "whole numbers"),
        ({"low": 1, "high": float("inf")}, "needs numbers"),
        ({"low": "a", "high": 2}, "needs numbers"),
        ({"low": 1, "hihg": 2}, "Did you mean 'high'"),
        ({"low": 1, "high": 2, "log": "yes"}, "true or false"),
        ({"low": 1, "high": 2, "type": "str"}, "float, int"),
        ({"choices": []}, "list of values"),
        ([[1, 2], [3]], "not lists"),
    ],
)
def test_an_impossible_range_is_refused_by_name(entry, message):
    with pytest.raises(InputError, match=message) as refusal:
        Space.parse({"window": entry})
    assert "algo.space.window" in str(refusal.value)
