"""Telling a unit's couplings from the drive that looks like one coupling to all of its inputs.

The number of active units is the sum of the inputs, so the data give only b_j = coupling_j + c.
Two things say where c is. Most couplings are zero, so most b_j lie at c: with many units this
decides, like a median. And drive also shows within the predicted bin, so c should lie between zero
and that effect: with a handful of units this decides. The posterior of c weighs the two.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from spikeising.inference.layers.mixture import log_density
from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.support.arrays import Floats

_TAIL_DEGREES = 3
_POINTS = np.linspace(-1, 1, 41)


class Posterior(NamedTuple):
    """The mean and variance of c: for each input without its own say, and last with all."""

    mean: Floats
    variance: Floats


def locate_common(estimates: Floats, variances: Floats, guess: float, spread: float) -> Posterior:
    """The posterior of c from independent `estimates` b_j and a heavy-tailed prior at `guess`."""
    precision = 1 / variances
    median = np.quantile(estimates, 0.5, weights=precision, method="inverted_cdf")
    reach = np.abs(estimates - guess).max() + 3 * np.sqrt(variances.min())
    widths = [10 / np.sqrt(precision.sum()), 5 * spread, reach]
    grid = np.unique(np.outer(_POINTS, widths) + np.array([median, guess, guess]))

    couplings = (estimates[:, None] - grid) / LOG_ODDS_PER_COUPLING
    likelihood = log_density(couplings, variances[:, None] / LOG_ODDS_PER_COUPLING**2)
    prior = -(_TAIL_DEGREES + 1) / 2 * np.log1p(((grid - guess) / spread) ** 2 / _TAIL_DEGREES)
    everything = likelihood.sum(axis=0) + prior + np.log(np.gradient(grid))
    weights = softmax(np.vstack([everything - likelihood, everything]), axis=1)
    mean = weights @ grid
    return Posterior(mean, (weights * (grid - mean[:, None]) ** 2).sum(axis=1))
