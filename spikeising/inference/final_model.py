"""The final model on the whole recording, and what the checks need from its fit."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from spikeising.inference.checks.scores import Comparison
from spikeising.inference.checks.simulation import Simulated, check_simulation, replayed
from spikeising.inference.checks.single_flips import check_single_flips
from spikeising.inference.refit import fit_model_and_baseline
from spikeising.inference.regression import Regression, TargetUnits
from spikeising.model.ising import Model
from spikeising.recording.transitions import single_flip_rows
from spikeising.support.arrays import Floats


class FinalModel(NamedTuple):
    """The refitted model, the correlations that it leaves within a bin, and two checks of it."""

    model: Model
    same_bin: Floats
    single_flips: Comparison
    simulated: Simulated


class _Fitted(NamedTuple):
    """Per unit. `rates` and `drives` have the coupled model first and the uncoupled second."""

    intercept: Floats
    rates: Floats
    drives: Floats
    same_bin: Floats
    residual_variance: Floats


def fit_final_model(regression: Regression, weights: Floats, seed: int) -> FinalModel:
    """Fit fields, drive and update rates around the edges' `weights`, and check the model."""
    spins, rows = regression.spins, regression.rows
    flip_rows, flipped = single_flip_rows(spins, rows)
    flip_places = np.searchsorted(rows, flip_rows)
    flip_chances = np.zeros((2, len(flipped)))
    simulated_places = replayed(len(rows), spins.n_units)
    predicted = spins.activity[rows + 1].astype(np.float32).T.tocsr()

    def fit(group: TargetUnits) -> _Fitted:
        models = fit_model_and_baseline(group, weights)
        log_odds = np.array([group.log_odds(model) for model in models])
        only_inputs = models.coupled.copy()
        only_inputs[group.layout.field] = 0
        inputs = group.log_odds(only_inputs)

        ours = np.flatnonzero(np.isin(flipped, group.units))
        places, members = flip_places[ours], flipped[ours] - group.units[0]
        flip_chances[:, ours] = expit(
            -group.targets.signs[places, members] * log_odds[:, places, members]
        )
        drives = log_odds[:, simulated_places]
        drives[0] -= inputs[simulated_places]
        # The covariates of the predicted bin would absorb the synchrony that is to be reported.
        residuals = group.residuals(group.fit_fields(models.coupled, same_bin=False))
        return _Fitted(
            _constant_intercept(log_odds[0], inputs),
            np.exp([model[group.layout.log_rate] for model in models]),
            drives / 2,
            predicted @ residuals,
            np.square(residuals).sum(axis=0, dtype=float),
        )

    fitted = regression.map(fit, "Fitting the fields")
    spread = np.sqrt(np.outer(fitted.residual_variance, fitted.residual_variance)) + 1e-12
    no_field = np.zeros(spins.n_units)
    models = [
        (Model.from_log_odds(inputs, no_field, fitted.rates[:, k]), fitted.drives[:, k].T)
        for k, inputs in enumerate([weights, 0 * weights])
    ]
    return FinalModel(
        Model.from_log_odds(weights, fitted.intercept, fitted.rates[:, 0]),
        np.clip((fitted.same_bin + fitted.same_bin.T) / 2 / spread, -1, 1),
        check_single_flips(spins, flip_rows, flip_chances, np.random.default_rng(seed)),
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
