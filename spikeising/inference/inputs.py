"""Each unit's inputs: the penalised estimates, and the evidence for every single one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from spikeising.estimators.layout import Layout
from spikeising.estimators.losses import DYNAMIC, l1_weight
from spikeising.inference.layers.common import locate_common
from spikeising.inference.layers.serial import spectra
from spikeising.inference.regression import COUPLING_RIDGE, TOLERANCE, CommonCoupling, TargetUnits
from spikeising.inference.settings import Settings
from spikeising.support.arrays import Floats, Ints


class Inputs(NamedTuple):
    """For each unit, on the log-odds scale, and before any correction for serial correlation."""

    penalised: Floats
    unshrunk: Floats
    variance: Floats
    z: Floats
    explained: Floats
    common: Floats
    common_variance: Floats
    residual_spectrum: Floats
    activity_spectrum: Floats
    uncoupled: Floats
    violation: Floats


def estimate_inputs(group: TargetUnits, settings: Settings) -> Inputs:
    """Fit the likelihood under a weak ridge to test each input, then D-RISE or D-RPLE."""
    layout, n_units = group.layout, group.layout.n_inputs
    uncoupled = group.uncoupled()
    weak = group.penalty(group.every_input)
    weak.free[group.common] = False
    full = group.fit(weak, uncoupled)
    fitted = full.coefficients

    log_odds = group.log_odds(fitted)
    curvature = group.information(fitted, log_odds)
    free = weak.free.copy()
    free[layout.log_rate] &= fitted[layout.log_rate] < 0
    shift, variance = (
        np.zeros((n_units + 1, len(group.units))),
        np.ones((n_units + 1, len(group.units))),
    )
    for unit in range(len(group.units)):
        matrix = curvature[unit]
        matrix[np.diag_indices_from(matrix)] += np.asarray(weak.ridge)[:, unit]
        inputs = np.append(np.flatnonzero(free[layout.inputs, unit]), n_units)
        shift[inputs, unit], variance[inputs, unit] = _apart_from_drive(
            group, fitted[:, unit], matrix, np.flatnonzero(free[:, unit])
        )
    unshrunk = (fitted[layout.inputs] - shift[layout.inputs]) * group.every_input
    common = CommonCoupling(
        fitted[group.common].sum(axis=0) + shift[layout.intercept], variance[layout.intercept]
    )

    # The likelihood ratio stays valid for rare units, where estimate / standard error does not.
    lost = group.likelihood_lost(fitted, log_odds, unshrunk)
    lost += COUPLING_RIDGE / 2 * (shift[layout.inputs] ** 2 - fitted[layout.inputs] ** 2)
    collinearity = curvature.diagonal(axis1=1, axis2=2).T[layout.inputs] * variance[layout.inputs]
    z = np.sign(unshrunk) * np.sqrt(np.maximum(2 * lost, 0) / collinearity)
    explained = _explained_by_drive(curvature, fitted, layout) + shift[layout.inputs]
    del curvature, matrix

    loss = DYNAMIC[settings.estimator]
    sparse = replace(
        group.penalty(group.every_input, common), l1=l1_weight(loss, n_units, settings.penalty)
    )
    np.asarray(sparse.ridge)[layout.inputs] = 0
    # The paper's first gap turns on the fourth decimal.
    tolerance = TOLERANCE if group.hidden_updates else TOLERANCE / 1000
    penalised = group.fit(sparse, fitted, loss.screening, tolerance)
    return Inputs(
        penalised.coefficients[layout.inputs],
        unshrunk,
        variance[layout.inputs],
        z,
        explained,
        *common,
        spectra(group.residuals(fitted)),
        spectra(group.before),
        uncoupled,
        np.maximum(full.violation, penalised.violation),
    )


def _explained_by_drive(curvature: Floats, fitted: Floats, layout: Layout) -> Floats:
    """How far the fitted drive is above its mean when each input is active: (inputs, units)."""
    with_constant = curvature[:, : layout.intercept + 1]
    drive = np.einsum(
        "ljk,kl->jl", with_constant[:, :, layout.covariates], fitted[layout.covariates]
    )
    means = drive / np.maximum(with_constant[:, :, layout.intercept].T, 1e-300)
    return means[layout.inputs] - means[layout.intercept]


def _apart_from_drive(
    group: TargetUnits, fitted: Floats, curvature: Floats, free: Ints
) -> tuple[Floats, Floats]:
    """For each input of one unit, the part of its coefficient that is drive, and the variance of
    the rest. A last entry has the part common to all inputs, and its variance."""
    n_inputs = group.layout.n_inputs - 1
    matrix = curvature[np.ix_(free, free)]
    matrix[np.diag_indices_from(matrix)] *= 1 + 1e-6
    root, _ = lapack.dtrtri(np.linalg.cholesky(matrix).T, lower=False, overwrite_c=True)
    variances = np.einsum("ij,ij->i", root, root)
    own = variances[:n_inputs]
    if len(group.common) == 0:
        return np.zeros(n_inputs + 1), np.append(own, 1.0)

    # Errors that all inputs share cancel against the common part, so they move to its prior.
    weights = 1 / own / (1 / own).sum()
    covariance = ((weights @ root[:n_inputs]) ** 2).sum() - weights**2 @ own
    shared = max(covariance, 0) / max(1 - weights @ weights, 1e-6)
    own = np.maximum(own - shared, 1 / matrix.diagonal()[:n_inputs])
    same_bin = fitted[group.same_bin[0]]
    uncertainty = variances[np.searchsorted(free, group.same_bin[0])] / 4 + shared
    posterior = locate_common(
        fitted[free[:n_inputs]],
        own,
        guess=same_bin / 2 - fitted[group.common[0]],
        spread=np.sqrt((same_bin / 2) ** 2 + uncertainty),
    )
    return posterior.mean, posterior.variance + np.append(own, 1e-12)
