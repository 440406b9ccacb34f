"""The ranker's own evaluation of its trees, against LightGBM's."""

import numpy as np
import pytest

from runners.algos.trees import BoostedTrees
from runners.auto.column_trees import ColumnTrees


@pytest.mark.parametrize(
    ("leaves", "least", "missing"), [(2, 5, 0), (64, 2, 0), (99, 2, 0), (8, 5000, 0), (8, 5, 0.1)]
)
def test_logits_equal_lightgbms_bit_for_bit(leaves, least, missing):
    random, columns = np.random.default_rng(0), np.array([4, 0, 2])
    table = random.normal(size=(3000, 5)).round(1).astype(np.float32)
    hits = table[:, 0] * table[:, 4] + table[:, 2] > random.normal(size=3000)
    table[random.random(table.shape) < missing] = np.nan
    settings = {"num_iterations": 12, "num_leaves": leaves, "min_data_in_leaf": least}
    (trees,) = BoostedTrees.fit(table[:, columns], [hits], settings, 0, 1)
    assert np.array_equal(
        ColumnTrees(trees, columns).logits(table), trees.logits(table[:, columns])
    )
