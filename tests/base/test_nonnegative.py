import pytest
from scipy.optimize import nnls

from splinefit_gui.base.nonnegative import nonnegative_least_squares


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (40, 10), (30, 400)])
def test_it_reaches_scipys_fit(shape, random):
    for _ in range(10):
        matrix, right = (
            random.normal(0.3, 1, shape) * 10 ** random.uniform(-2, 2, shape[1]),
            random.normal(size=shape[0]),
        )
        x = nonnegative_least_squares(matrix, right)
        assert x.min() >= 0 and matrix @ x == pytest.approx(matrix @ nnls(matrix, right)[0], abs=1e-8)
