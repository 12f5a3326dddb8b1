import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from spikeising.estimators.lanes import LANES, exp, load, log, store


@njit
def exp_and_log(values):
    results = np.empty_like(values)
    store(results, 0, exp(load(values, 0)))
    store(results, 1, log(load(values, 1)))
    return results


@given(st.lists(st.floats(-690, 690), min_size=LANES, max_size=LANES))
def test_exp_and_log_agree_with_numpy(exponents):
    found = exp_and_log(np.array([exponents, np.exp(exponents)]))
    np.testing.assert_allclose(found[0], np.exp(exponents), rtol=1e-13)
    np.testing.assert_allclose(found[1], exponents, atol=3e-13, rtol=0)
