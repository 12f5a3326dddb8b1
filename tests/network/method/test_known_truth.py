"""Small, seeded versions of benchmarks/known_truth.py, each with a control that must fail."""

from functools import partial

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import spikeising as si
from benchmarks import cases
from spikeising.model.dynamics import hidden_updates
from spikeising.model.planted import spike_times
from spikeising.network.method.network import build_regression
from spikeising.network.method.regression import TOLERANCE, TargetUnits
from spikeising.network.method.settings import Settings
from spikeising.network.method.unit_fits import REPORTED, fit_units
from spikeising.network.workflow import prepare


def scored(case, **options):
    return cases.score(case, *cases.infer(case, **options))


@pytest.mark.parametrize(
    "make", [cases.planted, partial(cases.single_updates, n_units=16, n_edges=24, n_bins=300_000)]
)
def test_a_planted_network_is_recovered_from_spike_times(make):
    score = scored(make(np.random.default_rng(0)))
    assert score["gap"]
    assert score["layers_differ"] <= 0.1
    assert score["found"] >= 0.95
    assert score["false_share"] <= 0.1
    assert score["refitted_slope"] == pytest.approx(1, abs=0.15)
    assert score["slope"] == pytest.approx(1, abs=0.15)
    assert 0.92 <= score["coverage"] <= 0.98


@pytest.mark.parametrize(
    ("options", "slope"),
    [
        ({"estimator": "drple"}, 0.9),
        ({"transitions": "single-flip"}, 0.9),
        ({"transitions": "flips-only", "drive": "none"}, 0),
    ],
)
def test_each_estimator_and_mode_has_its_slope(options, slope):
    case = cases.single_updates(np.random.default_rng(1), 8, 8, 100_000)
    assert scored(case, **options)["penalised_slope"] == pytest.approx(slope, abs=0.15)


def test_weak_edges_are_found():
    assert scored(cases.planted(np.random.default_rng(0), strengths=(0.08, 0.12)))["found"] >= 0.9


def test_intervals_hold_for_rare_units():
    score = scored(cases.spread_rates(np.random.default_rng(0)))
    assert score["slope"] == pytest.approx(1, abs=0.15)
    assert 0.92 <= score["coverage"] <= 0.98


@pytest.mark.parametrize(("n_units", "signs"), [(2, False), (5, False), (24, False), (24, True)])
def test_shared_drive_makes_no_edges(n_units, signs):
    rng = np.random.default_rng(n_units)
    case = cases.planted(rng, n_units, 0, minutes=20, inputs=2, drive=0.6, signs=signs)
    score = scored(case)
    assert score["edges"] <= n_units // 12
    assert score["synchronous"] <= n_units // 12
    assert not score["gap"]
    assert scored(case, drive="none")["edges"] > n_units * (n_units - 1) / 4


@pytest.mark.parametrize(("n_units", "n_edges"), [(2, 1), (3, 2), (5, 6), (24, 36)])
@pytest.mark.parametrize("inputs", [0, 2])
def test_edges_are_found_among_few_units_and_under_drive(n_units, n_edges, inputs):
    case = cases.planted(np.random.default_rng(0), n_units, n_edges, minutes=20, inputs=inputs)
    score = scored(case)
    assert score["found"] >= 0.95
    assert score["false_share"] <= 0.1


def test_population_bursts_make_no_edges():
    rng = np.random.default_rng(0)
    bursts = np.convolve(rng.random(40_000) < 0.004, np.exp(-np.arange(20) / 4))[:40_000]
    chances = np.outer(bursts + 0.005, rng.uniform(0.05, 0.8, 24))
    case = cases.Case(spike_times(rng.random(chances.shape) < chances, cases.BIN, rng))
    score = scored(case)
    assert max(score["edges"], score["synchronous"]) <= 2
    assert score["in_step"] > 0.5
    assert scored(case, drive="none")["edges"] > 30


def test_repeats_control_a_stimulus():
    rng = np.random.default_rng(0)
    features = gaussian_filter1d(rng.normal(size=(510, 8)), 0.7, axis=0) * 1.2
    stimulus = np.column_stack([features[unit // 8 :][:500, unit % 8] for unit in range(16)])
    spins = hidden_updates(
        si.Model.of(np.zeros((16, 16)), -1.4), 30_000, rng, np.tile(stimulus, (60, 1))
    )
    trains = spike_times(spins, cases.BIN, rng)
    trials = np.arange(60)[:, None] * 10.0 + np.column_stack([np.zeros(60), rng.uniform(8, 10, 60)])
    assert scored(cases.Case(trains), drive="none")["edges"] >= 8
    assert scored(cases.Case(trains, trials=trials))["edges"] <= 1
    assert scored(cases.Case(trains, trials=trials[:30]))["edges"] <= 1


@pytest.mark.parametrize("null", ["cortex", "waves", "shifted"])
def test_nulls_made_from_real_recordings(public_data, null):
    rng, folder = np.random.default_rng(0), public_data / "recordings"
    if null == "cortex":
        case = cases.following_population(rng, cases.read(folder / "mea_cortex.h5"))
    elif null == "waves":
        case = cases.following_own_rates(rng, cases.read(folder / "mea_retina_waves.h5"))
    else:
        cells = cases.most_active(cases.read(folder / "retina.h5"), 42)
        case = cases.shifted_repeats(rng, cells, cases.read_repeats(folder), given=34)
    score = scored(case)
    assert max(score["edges"], score["synchronous"]) <= 2 < score["functional"]


@pytest.mark.parametrize(("tolerance", "near"), [(TOLERANCE, True), (30, False)])
def test_a_fit_ends_within_a_tenth_of_a_standard_error_of_its_optimum(tolerance, near):
    trains = cases.planted(np.random.default_rng(0), 30, 45, minutes=5).trains
    regression = build_regression(prepare(trains)[0].data, Settings(), 1)
    batch = TargetUnits(regression, np.arange(16))
    penalty = batch.penalty(batch.every_input)
    penalty.free[batch.starting_count] = False
    found, best = (batch.fit(penalty, batch.start, tolerance=each) for each in (tolerance, 1e-4))
    errors = np.sqrt(batch.variances(best.coefficients, penalty)[0])
    distances = np.abs(found.coefficients - best.coefficients) / errors
    assert best.converged.all()
    assert (distances[batch.layout.inputs].max() < 0.1) == near


def test_sparse_units_in_waves_converge(public_data):
    """Steps that overshoot here reach log-odds whose curvature is of no use."""
    binned, settings, _ = prepare(public_data / "recordings" / "mea_455_units.h5")
    regression = build_regression(binned.data, settings, 1)
    inputs = fit_units(TargetUnits(regression, np.arange(416, 432)), settings, REPORTED)
    assert inputs.converged.all()
