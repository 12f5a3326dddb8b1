import numpy as np
import pytest

from spikeising.estimators.constant_fields import fit_equilibrium


@pytest.mark.parametrize(
    ("case", "estimator", "c", "tolerance"),
    [
        ("a", "rise", 0.4, 1e-7),
        ("a", "rple", 0.2, 1e-7),
        ("b", "rise", 0.4, 1e-7),
        ("b", "rple", 0.2, 1e-7),
        ("mvt", "rise", 0.2, 2e-4),
        ("mvt", "rple", 0.2, 2e-4),
    ],
)
def test_the_authors_results_are_matched(public_data, case, estimator, c, tolerance):
    samples = np.loadtxt(public_data / f"paper/iid_{case}_samples.csv", delimiter=",")
    theirs = np.loadtxt(public_data / f"paper/iid_{case}_{estimator}_learned.csv", delimiter=",")
    counts, spins = samples[:, 0], samples[:, 1:]

    def difference(c):
        l1 = c * np.sqrt(np.log(len(theirs) ** 2 / 0.05) / counts.sum())
        model = fit_equilibrium(spins, counts, estimator, l1=l1)
        couplings = model.directed if case == "mvt" else model.couplings
        return np.abs(couplings + np.diag(model.fields) - theirs).max()

    assert difference(c) < tolerance < difference(2 * c)
