import numpy as np
import pytest
from scipy.sparse import random_array

from runners.algos.kernels import products
from runners.parallel import using_cores


@pytest.mark.parametrize("width", [1, 10, 64])
@pytest.mark.parametrize("density", [0, 0.01, 0.3])
def test_the_product_is_numpys_on_any_number_of_cores(monkeypatch, width, density):
    monkeypatch.setattr(products, "PIECE", 50)
    random = np.random.default_rng(0)
    matrix = random_array((90, 70), density=density, format="csr", dtype="f", rng=random)
    dense = random.normal(size=(width, 70)).astype("f").T
    alone = products.times(matrix, dense, np.full((90, width), np.nan, "f"))
    with using_cores(lambda: 3):
        assert np.array_equal(products.times(matrix, dense), alone)
    np.testing.assert_allclose(alone, matrix.toarray() @ dense, atol=1e-5)
