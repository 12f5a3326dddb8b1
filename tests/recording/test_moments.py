import numpy as np
import pytest
from scipy import sparse

from spikeising.recording.moments import correlations


@pytest.mark.parametrize("n_rows", [63, 64, 65, 8192, 20_001])
@pytest.mark.parametrize("most", [None, 20])
def test_correlations_are_numpy_s(n_rows, most):
    rng = np.random.default_rng(n_rows)
    left = rng.random((n_rows, 4)) < [0.1, 0.3, 0.5, 0.9]
    right = left[:, :3] ^ (rng.random((n_rows, 3)) < 0.2)
    weights = most and rng.integers(most + 1, size=n_rows)
    wanted = np.corrcoef(np.c_[left, right].repeat(1 if most is None else weights, axis=0).T)
    found = correlations(sparse.csr_array(left), sparse.csr_array(right), weights)
    np.testing.assert_allclose(found, wanted[:4, 4:], atol=1e-12)


@pytest.mark.parametrize("n_rows", [0, 10])
def test_constant_units_have_no_correlation(n_rows):
    activity = sparse.csr_array(np.tile([True, False], (n_rows, 1)))
    assert not correlations(activity, activity).any()
