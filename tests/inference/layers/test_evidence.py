import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from spikeising.inference.layers.common import locate_common
from spikeising.inference.layers.evidence import pair_matrix, pair_values, weigh_pairs
from spikeising.inference.layers.leak import allow_for_leak
from spikeising.inference.layers.selection import STATUSES, select_edges
from spikeising.inference.layers.serial import inflation, spectra


@given(st.integers(2, 9), st.booleans())
def test_pairs_go_to_a_matrix_and_back(n_units, directed):
    values = np.arange(n_units * (n_units - 1) // (2 - directed)) + 1.0
    assert (pair_values(pair_matrix(values, n_units, directed), directed) == values).all()


def test_each_status():
    error, z = np.full((4, 4), 0.02), np.zeros((4, 4))
    z[0, 1] = z[1, 0] = z[1, 2] = z[2, 1] = z[0, 2] = 9
    z[2, 0], error[0, 3] = -4, 0.5
    evidence = weigh_pairs(z * error, z * error, error, z, 0 * z, 0 * z, directed=False)
    chosen = select_edges(evidence, "auto", duplicate=np.arange(6) == 3)
    found = [STATUSES[status] for status in chosen.status]
    assert found == ["edge", "opposed", "undetermined", "duplicate", "none", "none"]
    assert evidence.half_interval[0] == pytest.approx(1.96 * 0.02 / np.sqrt(2), rel=1e-3)


def test_the_leak_is_measured_and_strong_edges_do_not_pass_for_it():
    rng = np.random.default_rng(0)
    error, explained = np.full(2000, 0.01), np.full(2000, 0.2)
    clean = rng.normal(0, 0.01, 2000) + (np.arange(2000) < 200) * 0.3
    assert allow_for_leak(clean / error, error, explained)[1] < 0.02
    leaky = clean + rng.normal(0, 0.1 * 0.2, 2000)
    assert allow_for_leak(leaky / error, error, explained)[1] == pytest.approx(0.1, rel=0.2)


def test_many_inputs_outvote_the_prior_and_a_few_do_not():
    estimates = 0.4 + np.random.default_rng(0).normal(0, 0.05, 60) + (np.arange(60) < 9) * 1.5
    many = locate_common(estimates, np.full(60, 0.05**2), guess=0, spread=0.03)
    assert many.mean == pytest.approx(0.4, abs=0.03)
    few = locate_common(np.array([1.2, 1.6, 0.0]), np.full(3, 0.05**2), guess=0, spread=0.03)
    assert few.mean == pytest.approx(0, abs=0.03)


def test_serial_correlation_inflates_the_variance_as_theory_says():
    white = np.random.default_rng(0).normal(size=(100_000, 2))
    slow = lfilter([1], [1, -0.7], white, axis=0)
    assert inflation(spectra(slow).T, spectra(slow).T)[0, 1] == pytest.approx(1.49 / 0.51, rel=0.05)
    assert inflation(spectra(white).T, spectra(slow).T)[0, 1] == pytest.approx(1, abs=0.03)
