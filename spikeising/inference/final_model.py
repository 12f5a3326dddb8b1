"""The final model on the whole recording, and what the checks need from its fit."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from spikeising.inference.checks.scores import Comparison
from spikeising.inference.checks.simulation import Simulated, check_simulation, replayed
from spikeising.inference.checks.single_flips import check_as_published, check_single_flips
from spikeising.inference.drive.term import FittedTerm
from spikeising.inference.refit import fit_model_and_baseline
from spikeising.inference.regression import Regression, TargetUnits
from spikeising.model.ising import Model
from spikeising.recording.transitions import single_flip_rows
from spikeising.support.arrays import Floats
from spikeising.support.parallel import serial_blas


class FinalModel(NamedTuple):
    """The refitted model with its drive terms, and two checks of it."""

    model: Model
    terms: tuple[FittedTerm, ...]
    single_flips: Comparison
    simulated: Simulated


class _Fitted(NamedTuple):
    """Per unit. `coefficients` and `drives` have the coupled model first, the uncoupled second."""

    intercept: Floats
    coefficients: Floats
    drives: Floats


def fit_final_model(regression: Regression, weights: Floats, seed: int) -> FinalModel:
    """Fit fields, drive and update rates around the edges' `weights`, and check the model."""
    spins, rows, drive = regression.spins, regression.rows, regression.drive
    flip_rows, flipped = single_flip_rows(spins, rows)
    flip_places = np.searchsorted(rows, flip_rows)
    flip_chances = np.zeros((2, len(flipped)))
    simulated_places = replayed(len(rows), spins.n_units)

    def fit(batch: TargetUnits) -> _Fitted:
        models = fit_model_and_baseline(batch, weights)
        log_odds = np.array([batch.log_odds(model) for model in models])
        only_inputs = models.coupled.copy()
        only_inputs[batch.layout.field] = 0
        inputs = batch.log_odds(only_inputs)

        ours = np.flatnonzero(np.isin(flipped, batch.units))
        places, members = flip_places[ours], flipped[ours] - batch.units[0]
        flip_chances[:, ours] = expit(
            -batch.targets.signs[places, members] * log_odds[:, places, members]
        )
        drives = log_odds[:, simulated_places]
        drives[0] -= inputs[simulated_places]
        return _Fitted(_constant_intercept(log_odds[0], inputs), np.array(models), drives / 2)

    fitted = regression.map(fit, "Fitting the fields")
    coupled, _ = fitted.coefficients.swapaxes(0, 1)
    rates, no_field = (
        np.exp(fitted.coefficients[..., drive.layout.log_rate]),
        np.zeros(spins.n_units),
    )
    models = [
        (Model.from_log_odds(inputs, no_field, rates[:, k]), fitted.drives[:, k].T)
        for k, inputs in enumerate([weights, 0 * weights])
    ]
    with serial_blas():
        if regression.transitions == "flips-only":
            rng = np.random.default_rng(seed)
            single_flips = check_as_published(spins, flip_rows, flip_chances, rng)
        else:
            single_flips = check_single_flips(spins, rows[simulated_places], models)
    return FinalModel(
        Model.from_log_odds(weights, fitted.intercept, rates[:, 0]),
        tuple(term.fitted(coupled[:, drive.places(term.name)]) for term in drive.terms),
        single_flips,
        check_simulation(spins, rows[simulated_places], models, seed),
    )


def _constant_intercept(log_odds: Floats, inputs: Floats) -> Floats:
    """The intercept that, in place of the drive, leaves each unit as active on average."""
    # NumPy sums much faster along rows.
    wanted, inputs = _mean_log_odds(log_odds.T.copy()), inputs.T.copy()
    intercept = wanted - inputs.mean(axis=1)
    for _ in range(100):
        miss = wanted - _mean_log_odds(inputs + intercept[:, None].astype(np.float32))
        intercept += miss
        if np.abs(miss).max() < 1e-4:
            break
    return intercept


def _mean_log_odds(log_odds: Floats) -> Floats:
    return logit((1 / (1 + np.exp(-log_odds))).mean(axis=1).astype(float).clip(1e-9, 1 - 1e-9))
