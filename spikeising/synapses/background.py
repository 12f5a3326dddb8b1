"""How far correlograms stray from the joint model without a synapse, learned from all pairs.

A pair's log gain is taken as a Gaussian process: a sum of components, from flat to 3 ms wide,
whose variances are the same for the whole recording.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from spikeising.support.arrays import Bools, Floats
from spikeising.synapses._pursuit import SHAPE_SD
from spikeising.synapses.fine import FineStructure
from spikeising.synapses.joint import PairFits
from spikeising.synapses.lags import (
    LAGS,
    SAME_BIN,
    SHAPES,
    WHOLE_LAGS,
    WIDTHS,
    find_shadows,
    peak,
    shadow,
    smooth_covariance,
    square_root,
)
from spikeising.synapses.rivals import learn_odds
from spikeising.synapses.rows import Rows


def _near_zero(length: float, reach: float) -> Floats:
    return smooth_covariance(length) * np.outer(peak(reach), peak(reach))


_BROAD = [*map(smooth_covariance, (np.inf, 24, 12)), _near_zero(12, 15)]
_NARROW = [*map(smooth_covariance, (6, 3)), _near_zero(6, 15), _near_zero(3, 10)]
_CENTRAL = [np.outer(shape, shape) for shape in (SAME_BIN, shadow(1), peak(1), peak(2))]
_COMPONENTS = np.array(_BROAD + _NARROW + _CENTRAL)
_NARROW_COMPONENTS = slice(len(_BROAD), len(_BROAD) + len(_NARROW))

_PAIRS_TO_LEARN_FROM = 400
_PRIOR_VARIANCE, _PRIOR_PAIRS = 0.04**2, 0.5

# Standard deviations of the joint model's own errors, as fractions of what it predicts: of the
# height of the broad bump and its time in ms, of the height of all sharp detail, and of that
# detail lag by lag. The last is far larger beside a sorter's dip: the spikes lost there are
# missing from the units' histories too, so that bursts echo the dip in ways the model cannot know.
_HEIGHT_SD, _SHIFT_SD, _DETAIL_SD, _LOCAL_SD, _SHADOWED_SD = 0.3, 1.0, 1.0, 0.35, 2.0
# A peak in the other direction has troughs and lobes that are known to about this share of its log
# gain, fading over so many ms. Synchrony's flanks are less well known, and end sooner.
_LOBE_SD, _LOBE_MS, _SYNCHRONY_SD, _SYNCHRONY_MS = 0.15, 5.0, 0.5, 4.0
# Such a peak also has slighter, wider lobes, from the slow rise and fall of both units' firing.
_WIDE_LOBE_SD = 0.04

_APART = np.abs(np.subtract.outer(WHOLE_LAGS, WHOLE_LAGS))
# Short of 1, so that the matrix can be inverted for a train that is exactly periodic.
_CROWDING = 0.95 * np.sqrt(np.outer(WIDTHS, WIDTHS)) * (_APART > 0)
_FADING = np.exp(-_APART / _LOBE_MS)
_LOCAL, _WIDE, _WIDE_LOBES = smooth_covariance(1.5), smooth_covariance(4), peak(15)


@dataclass(frozen=True)
class Background:
    """The usual background of a recording, as each component's variance, and its rivals' odds."""

    variances: Floats
    rival_odds: Floats

    @cached_property
    def covariance(self) -> Floats:
        """That of the log gain, (LAGS, LAGS)."""
        return np.tensordot(self.variances, _COMPONENTS, 1)

    @cached_property
    def curves(self) -> Floats:
        """The `square_root` of `covariance`."""
        return square_root(self.covariance)

    @cached_property
    def narrow_curves(self) -> Floats:
        """The same for the components under 6 ms wide, which can pass for a synapse."""
        narrow = _NARROW_COMPONENTS
        return square_root(np.tensordot(self.variances[narrow], _COMPONENTS[narrow], 1), 1e-5)

    @property
    def roughness(self) -> float:
        """The sd of those components near zero lag."""
        return float(np.sqrt(self.variances[_NARROW_COMPONENTS].sum()))


@dataclass(frozen=True)
class Residuals(Rows):
    """Correlograms in units of their counting noise, one row for each pair.

    values ~ Normal(scale · (background + synapse), crowding⁻¹ + doubt)

    `scale` is the root of the counts that are fitted without the synapse. `crowding` says how a
    burst of pre's spikes counts each spike of post at several lags, and `blurred` is the values
    times it. `doubt` holds the shapes that are not in question, and the joint model's errors.
    """

    scale: Floats
    blurred: Floats
    crowding: Floats
    doubt: Floats

    def without(self, hidden: Bools) -> "Residuals":
        """With nothing known of the `hidden` lags, (pairs, LAGS)."""
        unknown = (hidden * (10 * self.scale) ** 2)[:, None] * np.eye(len(LAGS))
        return replace(self, doubt=self.doubt + unknown)

    def weighed(self, background: Floats) -> tuple[Floats, Floats]:
        """The information and the score of a further log gain, given the background's covariance.

        They are (pairs, LAGS, LAGS) and (pairs, LAGS). A curve k has z = k·score / √(k·info·k).
        """
        scales = _outer(self.scale)
        # (C⁻¹ + D)⁻¹ = (1 + C D)⁻¹ C, which takes one solution in place of two.
        covariance = scales * background
        covariance += self.doubt
        system = self.crowding @ covariance
        system += np.eye(len(LAGS))
        solved = np.linalg.solve(system, np.dstack([self.crowding, self.blurred]))
        return solved[..., :-1] * scales, solved[..., -1] * self.scale


def residuals(fits: PairFits, fine: FineStructure, keep_synapses: bool) -> Residuals:
    """Linearise about the fit. Shapes that could be the pair's synapse stay in, if asked."""
    in_question = fits.causal & keep_synapses
    synapse, others = fits.log_gain(in_question), fits.log_gain(~in_question)
    counts = fits.expected * np.exp(fits.smooth + others) + 1e-9
    scale = np.sqrt(counts)

    crowding = fits.overlap[:, _APART] * _CROWDING + np.eye(len(LAGS))
    misfit = (fits.observed - counts * np.exp(synapse)) / scale
    blurred = misfit + np.einsum("pkl,pl->pk", crowding, scale * (fits.smooth + np.expm1(synapse)))

    free = SHAPE_SD * SHAPES[fits.shapes] * ((fits.shapes >= 0) & ~in_question)[..., None]
    doubt = free.mT @ free + _model_errors(fits, fine, others)
    return Residuals(scale, blurred, crowding, _outer(scale) * doubt)


def _model_errors(fits: PairFits, fine: FineStructure, others: Floats) -> Floats:
    density = fits.expected.astype(float) / WIDTHS
    density += 1e-3 * density.mean(axis=1, keepdims=True) + 1e-9
    broad = np.log(gaussian_filter1d(density, 4, axis=1))
    # Smoothing the remainder once more takes the curvature of a wide bump out of the detail.
    broad += gaussian_filter1d(np.log(density) - broad, 4, axis=1)
    detail = np.log(density) - broad
    broad -= broad.mean(axis=1, keepdims=True)
    # A pair whose level before zero is off, as when a unit drifts away, is not held to the usual.
    level = np.repeat(fits.smooth[:, LAGS < 0].mean(axis=1, keepdims=True), len(LAGS), axis=1)
    shift = _SHIFT_SD * np.gradient(broad, axis=1)
    curves = np.stack([level, _HEIGHT_SD * broad, shift, _DETAIL_SD * detail], axis=1)
    local = np.expm1(maximum_filter1d(np.abs(detail), 7))
    local *= np.where(find_shadows(fits.observed) >= 0, _SHADOWED_SD, _LOCAL_SD)[:, None]
    lobes = np.zeros_like(local)
    rises = np.maximum(others + detail * (detail > 0.2), 0) * (LAGS < 3)
    for row in np.flatnonzero(rises.any(axis=1)):
        lobes[row] = _LOBE_SD * (rises[row] * _FADING).max(axis=1)
    synchrony = fine.synchronous * np.log1p(fine.synchrony_height)
    lobes += _SYNCHRONY_SD * synchrony[:, None] * np.exp(-np.abs(LAGS) / _SYNCHRONY_MS)
    wide = _WIDE_LOBE_SD * rises.max(axis=1, keepdims=True) * _WIDE_LOBES
    return curves.mT @ curves + _outer(np.hypot(local, lobes)) * _LOCAL + _outer(wide) * _WIDE


def learn_background(fits: PairFits, fine: FineStructure) -> Background:
    """The variance of each component, by a fixed point of the marginal likelihood.

    A weak prior decides where there are too few pairs or spikes to tell.
    """
    rows = np.random.default_rng(0).permutation(len(fits))[:_PAIRS_TO_LEARN_FROM]
    sample = residuals(fits[rows], fine[rows], keep_synapses=False)
    variances = np.full(len(_COMPONENTS), _PRIOR_VARIANCE)
    for _ in range(12):
        information, scores = sample.weighed(np.tensordot(variances, _COMPONENTS, 1))
        seen = np.tensordot(_COMPONENTS, scores.T @ scores)
        foreseen = np.tensordot(_COMPONENTS, information.sum(axis=0))
        variances = (variances**2 * seen + _PRIOR_PAIRS * _PRIOR_VARIANCE) / (
            variances * foreseen + _PRIOR_PAIRS
        )
    return Background(variances, learn_odds(information, scores))


def _outer(rows: Floats) -> Floats:
    return rows[:, :, None] * rows[:, None, :]
