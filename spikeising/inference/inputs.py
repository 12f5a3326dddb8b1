"""Each unit's inputs: their estimates without a penalty, the test of each, and D-RISE or D-RPLE."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from spikeising.estimators.layout import Layout
from spikeising.estimators.losses import DYNAMIC, l1_weight
from spikeising.estimators.scores import score_and_weight
from spikeising.estimators.solver import Penalty, Solution
from spikeising.inference.lags import Predictions
from spikeising.inference.layers.estimates import Estimates, InputEstimates
from spikeising.inference.layers.leak import common_leak
from spikeising.inference.layers.serial import Series, calibrate, summarise
from spikeising.inference.regression import COUPLING_RIDGE, ROUGHLY, TOLERANCE, TargetUnits
from spikeising.inference.settings import Settings
from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.recording.moments import correlations
from spikeising.support.arrays import Floats


class Inputs(NamedTuple):
    """What the fit of each unit gives. Couplings are on the scale of J.

    Attributes
    ----------
    penalised
        The D-RISE or D-RPLE estimates, or else the unshrunk ones again.
    unshrunk
        The estimates under a weak ridge, before any allowance for serial correlation.
    under_drive
        How far the fitted drive is raised when each input is active.
    common, same_bin, same_bin_variance
        The coupling to the number of active units: in the starting bin, where it is the part of
        the inputs that was put down to drive, and in the predicted bin.
    series
        The summary of the unit's scores and activity that calibrates its tests.
    predictions
        What the other lags are measured from. Its series are empty unless they were asked for.
    uncoupled
        The coefficients of a rough fit without inputs, from which later fits start.
    violation
        How far the fits stopped from their optimum, in standard errors.
    """

    penalised: Floats
    unshrunk: Estimates
    under_drive: Floats
    common: Floats
    same_bin: Floats
    same_bin_variance: Floats
    series: Series
    predictions: Predictions
    uncoupled: Floats
    violation: Floats

    def calibrated(self, activity: Floats) -> InputEstimates:
        """Return the estimates of all units with calibrated tests. `activity` is (rows, units)."""
        calibration = calibrate(self.series)
        # Two units that are active together also share part of their two tests.
        overlap = np.minimum(calibration.overlap + correlations(activity, activity) ** 2, 1)
        return InputEstimates(
            self.unshrunk.widened(calibration.inflation), overlap, calibration.skew
        )


def estimate_inputs(
    batch: TargetUnits, settings: Settings, penalised: bool = True, predictions: bool = True
) -> Inputs:
    """Fit a batch by likelihood and test each input; then, if `penalised`, fit D-RISE or D-RPLE."""
    layout = batch.layout
    uncoupled = batch.fit(batch.penalty(inputs=False), batch.start, tolerance=ROUGHLY).coefficients
    # The number of active units is the sum of the inputs, so its weight must be held.
    weak = batch.penalty(batch.every_input)
    weak.free[batch.starting_count] = False
    full = batch.fit(weak, uncoupled)
    fitted, held = full.coefficients, full.coefficients[batch.starting_count].sum(axis=0)
    log_odds = batch.log_odds(fitted)

    information = batch.information(fitted, log_odds)
    under_drive = _under_drive(information, fitted, layout) - held
    variance, collinearity = _variances(information, weak, fitted, layout)
    del information
    totals = (fitted[layout.inputs] + held) / LOG_ODDS_PER_COUPLING
    variance /= LOG_ODDS_PER_COUPLING**2
    same_bin = fitted[batch.predicted_count].sum(axis=0) / LOG_ODDS_PER_COUPLING
    same_bin_variance = variance[batch.predicted_count].sum(axis=0)
    common, parts, doubts = (
        np.zeros(len(batch.units)),
        np.zeros(totals.shape),
        np.zeros(totals.shape),
    )
    for unit, inputs in enumerate(batch.every_input.T):
        common[unit], parts[inputs, unit], doubts[inputs, unit] = common_leak(
            totals[inputs, unit],
            variance[layout.inputs][inputs, unit],
            same_bin[unit],
            np.sqrt(same_bin_variance[unit]),
        )
    value = (totals - parts) * batch.every_input

    # The likelihood ratio stays valid for rare units, where estimate / standard error does not.
    removed = value * LOG_ODDS_PER_COUPLING
    lost = batch.likelihood_lost(fitted, log_odds, removed)
    lost += (
        COUPLING_RIDGE / 2 * ((fitted[layout.inputs] - removed) ** 2 - fitted[layout.inputs] ** 2)
    )
    z = np.sign(value) * np.sqrt(np.maximum(2 * lost, 0) / collinearity)
    unshrunk = Estimates(value, variance[layout.inputs], z).less(0.0, doubts)

    sparse = _fit_penalised(batch, settings, fitted, common) if penalised else full
    rates = np.exp(fitted[layout.log_rate])
    scores, _ = score_and_weight(log_odds.T, rates, batch.before.T, batch.after.T)
    counted = batch.targets.flips + batch.targets.stays
    return Inputs(
        sparse.coefficients[layout.inputs] / LOG_ODDS_PER_COUPLING if penalised else value,
        unshrunk,
        under_drive / LOG_ODDS_PER_COUPLING,
        common,
        same_bin,
        same_bin_variance,
        summarise(scores.T * counted, batch.before, layout.n_inputs),
        _predict(batch, fitted, log_odds) if predictions else _no_predictions(rates),
        uncoupled,
        np.maximum(full.violation, sparse.violation),
    )


def _variances(
    information: Floats, weak: Penalty, fitted: Floats, layout: Layout
) -> tuple[Floats, Floats]:
    """Each coefficient's variance, and how many times the other coefficients raise an input's."""
    free = weak.free.copy()
    free[layout.log_rate] &= fitted[layout.log_rate] < 0
    diagonal = np.einsum("ukk->ku", information) + weak.ridge
    variance = 1 / diagonal
    for unit, matrix in enumerate(information):
        places = np.flatnonzero(free[:, unit])
        matrix = matrix[np.ix_(places, places)]
        # The information is summed in float32, so it is only positive definite beyond its rounding.
        np.fill_diagonal(matrix, diagonal[places, unit] * (1 + 1e-6))
        root, _ = lapack.dtrtri(np.linalg.cholesky(matrix).T, lower=False, overwrite_c=True)
        variance[places, unit] = np.einsum("ij,ij->i", root, root)
    return variance, (variance * diagonal)[layout.inputs]


def _under_drive(information: Floats, fitted: Floats, layout: Layout) -> Floats:
    """How far the fitted drive is above its mean when each input is active: (inputs, units)."""
    drive = np.einsum("ujk,ku->ju", information[:, :, layout.covariates], fitted[layout.covariates])
    weights = np.maximum(information[:, :, layout.intercept].T, 1e-300)
    mean = drive[layout.intercept] / weights[layout.intercept]
    return drive[layout.inputs] / weights[layout.inputs] - mean


def _fit_penalised(
    batch: TargetUnits, settings: Settings, fitted: Floats, common: Floats
) -> Solution:
    loss, layout = DYNAMIC[settings.estimator], batch.layout
    penalty = batch.penalty(batch.every_input)
    penalty.free[batch.starting_count] = False
    np.asarray(penalty.ridge)[layout.inputs] = 0
    penalty = replace(penalty, l1=l1_weight(loss, layout.n_inputs, settings.penalty))
    # The paper's first gap turns on the fourth decimal.
    tolerance = TOLERANCE if batch.hidden_updates else TOLERANCE / 1000
    return batch.fit(penalty, batch.with_common(fitted, common), loss.screening, tolerance)


def _predict(batch: TargetUnits, fitted: Floats, log_odds: Floats) -> Predictions:
    concurrent, from_past = batch.regression.drive.concurrent, fitted
    if len(concurrent):
        penalty, start = batch.penalty(inputs=False), fitted.copy()
        penalty.free[concurrent], start[concurrent] = False, 0
        from_past = batch.fit(penalty, start, tolerance=ROUGHLY).coefficients
    log_odds_from_past = batch.log_odds(from_past) if len(concurrent) else log_odds
    rates = np.exp(from_past[batch.layout.log_rate])
    flip_chances = np.float32(rates) / (1 + np.exp(batch.targets.signs * log_odds_from_past))
    return Predictions(
        log_odds.astype(np.float16, order="F"),
        np.exp(fitted[batch.layout.log_rate]),
        log_odds_from_past.astype(np.float16, order="F"),
        rates,
        (batch.after - np.abs(batch.before - flip_chances)).astype(np.float16, order="F"),
    )


def _no_predictions(rates: Floats) -> Predictions:
    empty = np.empty((0, len(rates)), np.float16)
    return Predictions(empty, rates, empty, rates, empty)
