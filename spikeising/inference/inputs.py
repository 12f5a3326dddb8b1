"""Each unit's inputs: the penalised estimates, and the evidence for every single one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from spikeising.estimators import kernels
from spikeising.estimators.lanes import LANES
from spikeising.estimators.losses import DYNAMIC, l1_weight
from spikeising.inference.layers.common import locate_common
from spikeising.inference.layers.serial import spectra
from spikeising.inference.regression import COUPLING_RIDGE, TOLERANCE, Common, Group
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


def estimate_inputs(group: Group, settings: Settings) -> Inputs:
    """Fit the likelihood under a weak ridge to test each input, then D-RISE or D-RPLE."""
    n_units = group.n_units
    uncoupled = group.uncoupled()
    weak = group.penalty(group.every_input)
    weak.free[group.common] = False
    full = group.fit(weak, uncoupled)
    fitted = full.coefficients

    log_odds = group.log_odds(fitted)
    design = group.regression.design
    curvature, _ = kernels.curvature(
        design,
        group.targets,
        log_odds,
        fitted[-1:],
        np.zeros((1, LANES)),
        screening=False,
        with_pairs=True,
    )
    free = weak.free.copy()
    free[-1] &= fitted[-1] < 0
    shift, variance = np.zeros((n_units + 1, LANES)), np.ones((n_units + 1, LANES))
    for lane in range(LANES):
        matrix = curvature[lane]
        matrix[np.diag_indices_from(matrix)] += np.asarray(weak.ridge)[:, lane]
        inputs = np.append(np.flatnonzero(free[:n_units, lane]), n_units)
        shift[inputs, lane], variance[inputs, lane] = _apart_from_drive(
            group, fitted[:, lane], matrix, np.flatnonzero(free[:, lane])
        )
    unshrunk = (fitted[:n_units] - shift[:-1]) * group.every_input
    common = Common(fitted[group.common].sum(axis=0) + shift[-1], variance[-1])

    # The likelihood ratio stays valid for rare units, where estimate / standard error does not.
    lost = kernels.losses_without(design, group.targets, log_odds, fitted[-1:], unshrunk)
    lost += COUPLING_RIDGE / 2 * (shift[:-1] ** 2 - fitted[:n_units] ** 2)
    collinearity = curvature.diagonal(axis1=1, axis2=2).T[:n_units] * variance[:-1]
    z = np.sign(unshrunk) * np.sqrt(np.maximum(2 * lost, 0) / collinearity)
    explained = _explained_by_drive(curvature, fitted, n_units) + shift[:-1]
    del curvature, matrix

    loss = DYNAMIC[settings.estimator]
    sparse = replace(
        group.penalty(group.every_input, common), l1=l1_weight(loss, n_units, settings.penalty)
    )
    np.asarray(sparse.ridge)[:n_units] = 0
    # The paper's first gap turns on the fourth decimal.
    tolerance = TOLERANCE if group.hidden_updates else TOLERANCE / 1000
    penalised = group.fit(sparse, fitted, loss.screening, tolerance)
    return Inputs(
        penalised.coefficients[:n_units],
        unshrunk,
        variance[:-1],
        z,
        explained,
        *common,
        spectra(group.residuals(fitted)),
        spectra(group.before),
        uncoupled,
        np.maximum(full.violation, penalised.violation),
    )


def _explained_by_drive(curvature: Floats, fitted: Floats, n_units: int) -> Floats:
    """How far the fitted drive is above its mean when each input is active: (units, LANES)."""
    with_constant = curvature[:, : n_units + 1]
    drive = np.einsum("ljk,kl->jl", with_constant[:, :, n_units + 1 : -1], fitted[n_units + 1 : -1])
    means = drive / np.maximum(with_constant[:, :, n_units].T, 1e-300)
    return means[:-1] - means[-1]


def _apart_from_drive(
    group: Group, fitted: Floats, curvature: Floats, free: Ints
) -> tuple[Floats, Floats]:
    """For each input of one unit, the part of its coefficient that is drive, and the variance of
    the rest. A last entry has the part common to all inputs, and its variance."""
    n_inputs = group.n_units - 1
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
