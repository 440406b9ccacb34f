import numpy as np
import pytest

from runners.algos.kernels.draws import alias_table


def chances(table):
    keep = table[:, 0] / 2**32
    return keep + np.bincount(table[:, 1], 1 - keep, len(table))


@pytest.mark.parametrize("spread", [0, 1e-7, 1, 12])
def test_alias_tables_give_each_slot_its_share_of_its_run(spread):
    random = np.random.default_rng(0)
    sizes = random.integers(0, 40, 300)
    runs = np.repeat(np.arange(len(sizes)), sizes)
    weights = (0.1 * random.lognormal(0, spread, len(runs))).astype(np.float32)

    table = alias_table(weights, np.append(0, sizes.cumsum()).astype(np.uint32))

    assert (runs[table[:, 1]] == runs).all()
    expected = weights * sizes[runs] / np.bincount(runs, weights)[runs]
    np.testing.assert_allclose(chances(table), expected, atol=1e-6)


def test_a_weight_of_zero_is_never_drawn_unless_all_are_zero():
    table = alias_table(np.float32([0, 3, 0, 1, 0, 0]), np.uint32([0, 4, 6]))
    np.testing.assert_allclose(chances(table), [0, 3, 0, 1, 1, 1], atol=1e-9)
