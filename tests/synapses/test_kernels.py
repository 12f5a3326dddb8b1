"""The compiled loops against their plain statements."""

import numpy as np
import pytest
from scipy import optimize, stats

from spikeising.synapses import _pursuit, _windows

RNG = np.random.default_rng(0)
ODDS = RNG.uniform(0, 0.5, 20_000).astype(np.float32)
PROBABILITY = ODDS.astype(float) / (1 + ODDS)
BINS = np.sort(RNG.choice(np.arange(100, 19_900), 1500, replace=False))
AROUND = BINS[:, None] + np.arange(-5, 6)


def test_correlogram_splits_lag_zero_by_order():
    counts = _windows.correlogram(
        np.array([105]), np.array([79, 80, 101, 105, 108, 109, 129]), 10, 2
    )
    assert counts.tolist() == [1, 0, 1.5, 2.5, 0, 1]


def test_sums_and_scaling_around_spikes():
    expected, overlap = _windows.sum_around(ODDS, BINS, 5)
    assert expected == pytest.approx(PROBABILITY[AROUND].sum(axis=0), rel=1e-5)
    roots = np.zeros(len(ODDS))
    roots[BINS] = np.sqrt(PROBABILITY[AROUND].sum(axis=1))
    products = np.array([roots @ np.roll(roots, lag) for lag in range(11)])
    assert overlap == pytest.approx(products / products[0], rel=1e-5)

    gain, scaled, plain = np.linspace(0.5, 2, 11, dtype=np.float32), ODDS.copy(), ODDS.copy()
    _windows.scale_around(scaled, BINS, gain)
    np.multiply.at(plain, AROUND.ravel(), np.tile(gain, len(BINS)))
    np.testing.assert_allclose(scaled, plain, rtol=1e-5)


def test_sums_and_scaling_by_age():
    later = np.arange(BINS[0] + 1, len(ODDS))
    ages = later - BINS[np.searchsorted(BINS, later) - 1]
    sums = np.bincount(ages, PROBABILITY[later])[1:21]
    assert _windows.sum_by_age(ODDS, BINS, 20) == pytest.approx(sums, rel=1e-5)

    gain, scaled = np.linspace(0.5, 2, 20, dtype=np.float32), ODDS.copy()
    _windows.scale_by_age(scaled, BINS, gain)
    factors = np.append(gain, 1)[np.minimum(ages, 21) - 1]
    np.testing.assert_allclose(scaled[later], ODDS[later] * factors, rtol=1e-5)


def test_fit_matches_an_independent_optimiser():
    rng = np.random.default_rng(1)
    curves, expected = rng.normal(size=(4, 50)), rng.uniform(1, 20, 50)
    observed = rng.poisson(expected * np.exp(0.8 * curves[0])).astype(float)

    def loss(c):
        return expected @ np.exp(c @ curves) - observed @ (c @ curves) + c @ c / 2

    best = optimize.minimize(loss, np.zeros(4)).x
    assert _pursuit.fit_curves(observed, expected, curves, np.zeros(4)) == pytest.approx(
        best, abs=2e-3
    )


def test_unskew_gives_the_poisson_tail_where_z_does_not():
    mean, count = 1.5, 9
    z = (count - mean) / np.sqrt(mean)
    exact = stats.norm.isf(stats.poisson.sf(count, mean) + stats.poisson.pmf(count, mean) / 2)
    assert _pursuit.unskew(z, mean**-0.5) == pytest.approx(exact, abs=0.1)
    assert z > exact + 1.5
