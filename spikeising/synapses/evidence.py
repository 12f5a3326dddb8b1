"""The test of each pair: every kernel against the background, then one z for them all."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logsumexp

from spikeising.support.arrays import Floats, Ints
from spikeising.synapses._pursuit import unskew
from spikeising.synapses.background import COMPONENTS, NARROW, residuals
from spikeising.synapses.joint import PairFits
from spikeising.synapses.lags import DELAYS_MS, KERNELS, RISE_AND_DECAY_MS

# Narrow background comes from unrecorded common parents and chains. It is a few peaks in a few
# pairs, so its upper tail is far heavier than its variance suggests.
_BACKGROUND_SKEWNESS = 6.0

_DELAY_PRIOR = np.gradient(DELAYS_MS) / (DELAYS_MS + 5)
_DELAY_PRIOR /= _DELAY_PRIOR.sum()
_SHAPE = (2, len(RISE_AND_DECAY_MS), len(DELAYS_MS))
_PRIOR = np.broadcast_to(_DELAY_PRIOR / (_SHAPE[0] * _SHAPE[1]), _SHAPE).ravel()
# The values of z²/2 below which a pair teaches nothing of synapses, and at which it counts half.
_IGNORED, _EVEN_ODDS = 3.0, 5.5
_SIGN_PRIOR_PAIRS = 0.6
_MOST_CANDIDATES = 20_000


def score_kernels(fits: PairFits, variances: Floats) -> Floats:
    """The z of each kernel in each pair."""
    data = residuals(fits, keep_synapses=True)
    signals = KERNELS * data.scale[:, None]
    filters = signals @ data.precision(np.tensordot(variances, COMPONENTS, 1))
    information = np.einsum("pkl,pkl->pk", filters, signals)
    heights = np.einsum("pkl,pl->pk", filters, data.values) / information

    counts = data.scale**2
    counting_skew = (counts @ KERNELS.T**3) / (counts @ KERNELS.T**2) ** 1.5
    filters *= data.scale[:, None]
    narrow = np.tensordot(variances[NARROW], COMPONENTS[NARROW], 1)
    narrow_share = np.einsum("pkl,pkl->pk", filters @ narrow, filters) / information
    background_skew = _BACKGROUND_SKEWNESS * (heights > 0) * np.abs(narrow_share) ** 1.5
    z = unskew(heights * np.sqrt(information), counting_skew + background_skew)
    # The trough after a peak, or the rebound after a dip, is no synapse of the other sign.
    return np.where(z * _leading_sign(fits, data.scale) < 0, 0, z)


def learn_weights(z: Floats) -> Floats:
    """How common each sign, time course and delay is among this recording's clear synapses."""
    candidates = np.flatnonzero(np.maximum(z.max(axis=1), -z.min(axis=1)) ** 2 / 2 > _IGNORED)
    evidence = _evidence(z[np.random.default_rng(0).permutation(candidates)[:_MOST_CANDIDATES]])
    weights = _PRIOR
    for _ in range(5):
        found = _found(evidence + np.log(weights)).sum(axis=0).reshape(_SHAPE)
        delays = gaussian_filter1d(found.sum(axis=1), 1, axis=1) + 5 * _DELAY_PRIOR
        delays /= delays.sum(axis=1, keepdims=True)
        learned = (found.sum(axis=2, keepdims=True) + 0.5) * delays[:, None]
        weights = 0.9 * learned.ravel() / learned.sum() + 0.1 * _PRIOR
    return weights


def combine(z: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """One z and the most probable kernel for each target of one unit.

    The z is that of a single test with the same mean likelihood ratio, so the search over signs,
    delays and time courses is paid for. Each pair leans to the sign of the unit's other synapses.
    """
    weighted = _evidence(z) + np.log(weights)
    found = _found(weighted).reshape(len(z), 2, -1).sum(axis=2)
    shares = weights.reshape(2, -1).sum(axis=1)
    signs = found.sum(axis=0) - found + _SIGN_PRIOR_PAIRS * shares
    lean = signs / signs.sum(axis=1, keepdims=True) / shares
    weighted += np.repeat(np.log(lean), len(KERNELS), axis=1)

    size = np.sqrt(2 * np.maximum(logsumexp(weighted, axis=1), 0))
    agreeing = np.where(np.hstack([z >= 0, z <= 0]), weighted, -np.inf)
    inhibitory, kernel = np.divmod(agreeing.argmax(axis=1), len(KERNELS))
    return np.where(inhibitory, -size, size), kernel


def _leading_sign(fits: PairFits, scale: Floats) -> Floats:
    """The sign of the first large swing in each pair's fitted effect, or 0 if it has one sign."""
    effect = scale * np.expm1(fits.log_gain(fits.causal) / 2)
    large = np.abs(effect) >= 0.6 * np.abs(effect).max(axis=1, keepdims=True)
    heights = fits.heights * fits.causal
    mixed = (heights.min(axis=1, keepdims=True) < 0) & (heights.max(axis=1, keepdims=True) > 0)
    return mixed * np.sign(np.take_along_axis(effect, large.argmax(axis=1, keepdims=True), axis=1))


def _found(weighted: Floats) -> Floats:
    """The probability that each pair has a synapse, shared among the kernels."""
    total = logsumexp(weighted, axis=1, keepdims=True)
    return expit(total - _EVEN_ODDS) * (total > _IGNORED) * np.exp(weighted - total)


def _evidence(z: Floats) -> Floats:
    """Log likelihood ratios of the excitatory kernels, then of the inhibitory ones."""
    return np.hstack([np.maximum(z, 0), np.minimum(z, 0)]).astype(float) ** 2 / 2
