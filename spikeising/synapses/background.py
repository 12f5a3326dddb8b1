"""How far correlograms stray from the joint model without a synapse, learned from all pairs.

A pair's log gain is taken as a Gaussian process: a sum of COMPONENTS, from flat to 3 ms wide,
whose variances are the same for the whole recording.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from spikeising.support.arrays import Floats
from spikeising.synapses._pursuit import SHAPE_SD
from spikeising.synapses.joint import PairFits
from spikeising.synapses.lags import (
    LAGS,
    SAME_BIN,
    SHAPES,
    WHOLE_LAGS,
    WIDTHS,
    peak,
    shadow,
    smooth_covariance,
)


def _near_zero(length: float, reach: float) -> Floats:
    return smooth_covariance(length) * np.outer(peak(reach), peak(reach))


_BROAD = [*map(smooth_covariance, (np.inf, 24, 12)), _near_zero(12, 15)]
_NARROW = [*map(smooth_covariance, (6, 3)), _near_zero(6, 15), _near_zero(3, 10)]
_CENTRAL = [np.outer(shape, shape) for shape in (SAME_BIN, shadow(1), peak(1), peak(2))]
COMPONENTS = np.array(_BROAD + _NARROW + _CENTRAL)
NARROW = slice(len(_BROAD), len(_BROAD) + len(_NARROW))

_PAIRS_TO_LEARN_FROM = 400
_PRIOR_VARIANCE, _PRIOR_PAIRS = 0.04**2, 0.5

# Standard deviations of the joint model's own errors, as fractions of what it predicts: of the
# height of the broad bump and its time in ms, of the height of all sharp detail, and of that
# detail lag by lag. The last is far larger beside a sorter's dip: the spikes lost there are
# missing from the units' histories too, so that bursts echo the dip in ways the model cannot know.
_HEIGHT_SD, _SHIFT_SD, _DETAIL_SD, _LOCAL_SD, _SHADOWED_SD = 0.3, 1.0, 1.0, 0.5, 2.0

_APART = np.abs(np.subtract.outer(WHOLE_LAGS, WHOLE_LAGS))
# Short of 1, so that the matrix can be inverted for a train that is exactly periodic.
_CROWDING = 0.95 * np.sqrt(np.outer(WIDTHS, WIDTHS)) * (_APART > 0)
_LOCAL = smooth_covariance(1.5)


@dataclass(frozen=True)
class Residuals:
    """Correlograms in units of their counting noise, one row for each pair.

    values ~ Normal(scale · (background + synapse), covariance), with `scale` the root of the
    counts that are fitted without the synapse. `covariance` holds counting noise, the shapes that
    are not in question, and the joint model's errors.
    """

    scale: Floats
    values: Floats
    covariance: Floats

    def precision(self, background: Floats) -> Floats:
        """The inverse covariance of `values` once the background is added to it."""
        return np.linalg.inv(self.covariance + _outer(self.scale) * background)


def residuals(fits: PairFits, keep_synapses: bool) -> Residuals:
    """Linearise about the fit. Shapes that could be the pair's synapse stay in, if asked."""
    in_question = fits.causal & keep_synapses
    synapse, others = fits.log_gain(in_question), fits.log_gain(~in_question)
    counts = fits.expected * np.exp(fits.smooth + others) + 1e-9
    scale = np.sqrt(counts)

    # A burst of pre's spikes counts each spike of post at several lags: undo that blur.
    noise = np.linalg.inv(fits.overlap[:, _APART] * _CROWDING + np.eye(len(LAGS)))
    misfit = (fits.observed - counts * np.exp(synapse)) / scale
    values = np.einsum("pkl,pl->pk", noise, misfit) + scale * (fits.smooth + np.expm1(synapse))

    free = SHAPE_SD * SHAPES[fits.shapes] * ((fits.shapes >= 0) & ~in_question)[..., None]
    doubt = free.mT @ free + _model_errors(fits)
    return Residuals(scale, values, noise + _outer(scale) * doubt)


def _model_errors(fits: PairFits) -> Floats:
    density = fits.expected.astype(float) / WIDTHS
    density += 1e-3 * density.mean(axis=1, keepdims=True) + 1e-9
    broad = np.log(gaussian_filter1d(density, 4, axis=1))
    # Smoothing the remainder once more takes the curvature of a wide bump out of the detail.
    broad += gaussian_filter1d(np.log(density) - broad, 4, axis=1)
    detail = np.log(density) - broad
    broad -= broad.mean(axis=1, keepdims=True)
    curves = np.stack(
        [_HEIGHT_SD * broad, _SHIFT_SD * np.gradient(broad, axis=1), _DETAIL_SD * detail], axis=1
    )
    local = np.expm1(maximum_filter1d(np.abs(detail), 7))
    local *= np.where(fits.shadowed, _SHADOWED_SD, _LOCAL_SD)[:, None]
    return curves.mT @ curves + _outer(local) * _LOCAL


def learn_variances(fits: PairFits) -> Floats:
    """The variance of each of COMPONENTS, by a fixed point of the marginal likelihood.

    A weak prior decides where there are too few pairs or spikes to tell.
    """
    rows = np.random.default_rng(0).permutation(len(fits))[:_PAIRS_TO_LEARN_FROM]
    sample = residuals(fits[rows], keep_synapses=False)
    variances = np.full(len(COMPONENTS), _PRIOR_VARIANCE)
    for _ in range(12):
        precision = sample.precision(np.tensordot(variances, COMPONENTS, 1))
        scores = np.einsum("pkl,pl->pk", precision, sample.values) * sample.scale
        seen = np.tensordot(COMPONENTS, scores.T @ scores)
        foreseen = np.tensordot(COMPONENTS, (precision * _outer(sample.scale)).sum(axis=0))
        variances = (variances**2 * seen + _PRIOR_PAIRS * _PRIOR_VARIANCE) / (
            variances * foreseen + _PRIOR_PAIRS
        )
    return variances


def _outer(rows: Floats) -> Floats:
    return rows[:, :, None] * rows[:, None, :]
