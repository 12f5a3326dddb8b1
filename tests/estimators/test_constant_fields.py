import numpy as np
import pytest
from scipy.io import loadmat
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

import spikeising as si
from spikeising.estimators import ConvergenceWarning, constant_fields, solver
from spikeising.model.dynamics import hidden_updates, m_regime
from spikeising.model.planted import planted_model
from spikeising.network.workflow import prepare

KNOWN = {"drise": lambda u: np.exp(-u), "drple": lambda u: np.logaddexp(0, -2 * u)}


def random_model(rng, n_units, rate=1.0):
    couplings = np.triu(rng.normal(0, 0.3, (n_units,) * 2) * (rng.random((n_units,) * 2) < 0.5), 1)
    return si.Model.of(couplings + couplings.T, rng.normal(-0.2, 0.3, n_units), rate)


def independent_optimum(mean_loss, inputs, l1):
    """L-BFGS-B on the positive and negative parts of J. Returns H and J."""
    n = inputs.shape[1]

    def objective(w):
        return mean_loss(w[0] + inputs @ (w[1 : n + 1] - w[n + 1 :])) + l1 * w[1:].sum()

    w = minimize(
        objective,
        np.zeros(2 * n + 1),
        method="L-BFGS-B",
        jac="3-point",
        bounds=[(None, None)] + [(0, None)] * 2 * n,
        options={"ftol": 1e-15, "gtol": 1e-10},
    ).x
    return np.append(w[0], w[1 : n + 1] - w[n + 1 :])


def row_of(model, unit):
    return np.append(model.fields[unit], np.delete(model.directed[unit], unit))


def test_matches_the_authors_fit(public_data):
    table = loadmat(public_data / "paper" / "retina42_samples.mat")["samples_pairs_T"]
    l1 = 0.4 * np.sqrt(np.log(42**2 / 0.05) / len(table))
    model = si.fit_samples(table[:, 1:43], table[:, 0] - 1, table[:, 43:], l1=l1)
    found = [*model.fields[:3], *model.couplings[0, [3, 6]]]
    published = [1.38183916, 0.36215088, -0.48000261, -0.02431164, 0.16015442]
    np.testing.assert_allclose(found, published, atol=1e-6, rtol=0)


def test_a_rare_units_field_is_at_its_optimum(public_data, monkeypatch):
    table = loadmat(public_data / "paper" / "retina42_samples.mat")["samples_pairs_T"]
    samples = table[:, 1:43], table[:, 0] - 1, table[:, 43:]
    found = si.fit_samples(*samples, l1=0.0074)
    monkeypatch.setattr(constant_fields._fit, "__defaults__", (1e-10,))
    np.testing.assert_allclose(found.fields, si.fit_samples(*samples, l1=0.0074).fields, 0, 1e-7)


@pytest.mark.parametrize("estimator", KNOWN)
@pytest.mark.parametrize(("n_units", "penalty"), [(2, 0.1), (5, 0.0), (7, 0.6), (11, 0.2)])
def test_known_updates_match_an_independent_solver(estimator, n_units, penalty):
    rng = np.random.default_rng(n_units)
    before, updated, after = m_regime(random_model(rng, n_units), 400 * n_units, rng)
    model = si.fit_samples(before, updated, after, estimator, penalty)
    for unit in (0, n_units - 1):
        outcome = after[updated == unit, unit]
        expected = independent_optimum(
            lambda field, outcome=outcome: KNOWN[estimator](outcome * field).mean(),
            np.delete(before[updated == unit], unit, axis=1),
            penalty * np.sqrt(np.log(n_units**3 / 0.05) / len(outcome)),
        )
        np.testing.assert_allclose(row_of(model, unit), expected, atol=2e-6)


def hidden_loss(estimator, u, flipped, rate):
    if estimator == "drple":
        p = rate * expit(-2 * u)
        return -np.where(flipped, np.log(p), np.log1p(-p)).sum()
    root = np.sqrt(1 - rate)
    return np.where(flipped, np.exp(u), rate / root * np.arctan(root * np.exp(-u))).sum()


@pytest.mark.parametrize("estimator", KNOWN)
@pytest.mark.parametrize("update_rate", [None, 0.4])
def test_hidden_updates_match_an_independent_solver(estimator, update_rate):
    rng = np.random.default_rng(3)
    spins = hidden_updates(random_model(rng, 6, 0.5), 3000, rng)
    model = si.fit_spins(spins, estimator, update_rate, penalty=0.3)
    own, flipped, rate = spins[:-1, 2], spins[:-1, 2] != spins[1:, 2], model.update_rates[2]
    updates = rate * len(own)
    expected = independent_optimum(
        lambda field: hidden_loss(estimator, own * field, flipped, rate) / updates,
        np.delete(spins[:-1], 2, axis=1),
        0.3 * np.sqrt(np.log(6**3 / 0.05) / updates),
    )
    np.testing.assert_allclose(row_of(model, 2), expected, atol=5e-6)
    u = own * model.local_fields(spins[:-1])[:, 2]
    likeliest = minimize_scalar(lambda g: hidden_loss("drple", u, flipped, g), bounds=(0.01, 1)).x
    assert rate == pytest.approx(update_rate or likeliest, abs=1e-4)


def test_a_guessed_curvature_reaches_the_same_optimum(monkeypatch):
    rng = np.random.default_rng(0)
    spins = hidden_updates(planted_model(90, 130, rng, activity=0.45), 4000, rng)
    guessed = si.fit_spins(spins)
    monkeypatch.setattr(solver, "_COSTLY_CURVATURE", np.inf)
    exact = si.fit_spins(spins)
    assert not np.array_equal(guessed.directed, exact.directed)
    np.testing.assert_allclose(guessed.directed, exact.directed, atol=1e-6)


def test_counts_equal_repeated_samples():
    rng = np.random.default_rng(1)
    samples = m_regime(random_model(rng, 4), 500, rng)
    counts = rng.integers(0, 4, 500)
    repeated = si.fit_samples(*(np.repeat(part, counts, axis=0) for part in samples))
    np.testing.assert_allclose(si.fit_samples(*samples, counts=counts).directed, repeated.directed)


@pytest.mark.parametrize("estimator", KNOWN)
@pytest.mark.parametrize("update_rate", [None, 1.0])
def test_constant_and_copied_units_stay_finite(estimator, update_rate):
    rng = np.random.default_rng(2)
    spins = hidden_updates(random_model(rng, 6), 2000, rng)
    spins[:, 0], spins[:, 1], spins[:, 2], spins[1:, 4] = -1, 1, spins[:, 3], spins[:-1, 5]
    model = si.fit_spins(spins, estimator, update_rate)
    assert np.isfinite(model.fields).all()
    assert model.directed[4, 5] > 1
    assert not model.directed[:2].any()


def test_units_that_do_not_converge_are_named(monkeypatch):
    monkeypatch.setattr(solver, "MAX_STEPS", 2)
    rng = np.random.default_rng(0)
    with pytest.warns(ConvergenceWarning, match=r"\[0, 1, 2, 3\]"):
        si.fit_samples(*m_regime(random_model(rng, 4), 500, rng), penalty=0)


SPINS = np.array([[1, -1], [-1, 1], [1, 1]])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: si.fit_spins(SPINS > 0), "other than -1 and"),
        (lambda: si.fit_spins(SPINS[0]), "shape"),
        (lambda: si.fit_spins(SPINS, "rise"), "drise or drple"),
        (lambda: si.fit_spins(SPINS, update_rate=0), "update_rate"),
        (lambda: si.fit_spins(SPINS, penalty=-1), "penalty"),
        (lambda: si.fit_samples(SPINS, [1, 2, 1], SPINS), "from 0 to 1"),
        (lambda: si.fit_samples(SPINS, [0, 1], SPINS), "one row for each"),
        (lambda: si.fit_equilibrium(SPINS, [1, -1, 1]), "counts"),
    ],
)
def test_bad_arrays_name_the_cause(call, cause):
    with pytest.raises(si.InputError, match=cause):
        call()


@pytest.mark.filterwarnings("error::spikeising.estimators.ConvergenceWarning")
def test_drise_converges_for_the_rare_cells_of_a_retina(public_data):
    binned = prepare(public_data / "recordings" / "retina.h5")[0]
    model = constant_fields.fit_spins(binned.data.spins.dense(), "drise", threads=1)
    assert np.isfinite(model.couplings).all()
