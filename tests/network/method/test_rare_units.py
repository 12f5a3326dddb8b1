import numpy as np

from spikeising.network.method.network import build_regression, infer_network
from spikeising.network.method.regression import LOOSE_TOLERANCE, TOLERANCE, TargetUnits
from spikeising.network.method.unit_fits import REPORTED, fit_units
from spikeising.network.workflow import prepare


def test_rare_units_are_fitted_across_their_plateaus(public_data):
    binned, settings, _ = prepare(public_data / "recordings" / "mea_455_units.h5", drive="none")
    regression = build_regression(binned.data, settings, 1)
    batch = TargetUnits(regression, np.arange(64, 80))
    start = batch.fit(batch.penalty(inputs=False), batch.start, tolerance=LOOSE_TOLERANCE)[0]
    weak = batch.penalty(batch.every_input)
    optimum = batch.fit(weak, start, tolerance=1e-4).coefficients
    errors = np.sqrt(batch.variances(optimum, weak)[0][weak.free])

    def distance(found):
        return (np.abs(found - optimum)[weak.free] / np.where(errors > 0, errors, np.inf)).max()

    assert distance(fit_units(batch, settings, REPORTED.unpenalised()).fitted) < 0.1
    assert distance(batch.fit(weak, start, tolerance=TOLERANCE).coefficients) > 0.3


def test_steps_that_undo_each_other_beside_the_bound_on_gamma_come_to_an_end(public_data):
    binned, settings, _ = prepare(public_data / "waves_study" / "Kirkby2013_10_B2KO_P6.h5")
    assert infer_network(binned.data, settings, 1).network.converged.all()
