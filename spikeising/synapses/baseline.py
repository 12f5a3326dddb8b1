"""What a unit's odds of a spike owe to its own last spike and to the population's activity."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import convolve1d

from spikeising.support.arrays import Floats, Ints
from spikeising.synapses._pursuit import fit_curves
from spikeising.synapses._windows import scale_by_age, sum_blocks, sum_by_age
from spikeising.synapses.lags import smooth_covariance, square_root
from spikeising.synapses.timeline import BLOCK, Timeline

_OLDEST = 4000
_AGE_STOPS = np.unique(np.r_[1:13, np.geomspace(12, _OLDEST, 45).round()])
_AGE_CLASSES = np.searchsorted(_AGE_STOPS, np.arange(1, _OLDEST + 1))

_SMOOTHINGS_MS = (8, 40)
_LEVELS = 64
_LEVEL_CURVES = square_root(4 * smooth_covariance(12, np.arange(_LEVELS, dtype=float)))


class OwnHistory:
    """A gain for each class of time since the unit's last spike: refractoriness and bursts."""

    def __init__(self, bins: Ints) -> None:
        intervals = np.diff(bins)
        classes = _AGE_CLASSES[intervals[intervals <= _OLDEST] - 1]
        self.bins = bins
        self.observed = np.bincount(classes, minlength=len(_AGE_STOPS))
        self.gain = np.ones(len(_AGE_STOPS))

    def refit(self, odds: Floats) -> None:
        """Fit the gain with all else held fixed, and update `odds`."""
        expected = np.bincount(_AGE_CLASSES, sum_by_age(odds, self.bins, _OLDEST)) / self.gain
        gain = (self.observed + 0.5) / (expected + 0.5)
        scale_by_age(odds, self.bins, (gain / self.gain)[_AGE_CLASSES].astype(np.float32))
        self.gain = gain


class Population:
    """The spikes of all units in each block of bins, at each smoothing."""

    def __init__(self, timeline: Timeline) -> None:
        counts = np.zeros(len(timeline.observed) // BLOCK, np.float32)
        for bins in timeline.bins:
            np.add.at(counts, bins // BLOCK, 1)
        self.filters = [_gaussian(width / BLOCK) for width in _SMOOTHINGS_MS]
        self.activities = [convolve1d(counts, taps, mode="wrap") for taps in self.filters]

    def levels_without(self, trains: Sequence[Ints]) -> list[Ints]:
        """The activity of the other units, in equal steps of its logarithm."""
        blocks = np.concatenate(trains) // BLOCK
        levels = []
        for taps, total in zip(self.filters, self.activities, strict=True):
            others = total.copy()
            for offset, tap in enumerate(taps, start=-(len(taps) // 2)):
                np.subtract.at(others, (blocks + offset) % len(others), tap)
            # The floor keeps the flanks of one lone spike from spanning many levels.
            height = np.log1p(np.maximum(others, 0) / max(others.mean(), 2 * taps.max()))
            levels.append(np.minimum(height * _LEVELS / 5, _LEVELS - 1).astype(np.uint8))
        return levels


class PopulationGain:
    """A smooth gain for each level of the others' activity, which need not be exponential in it."""

    def __init__(self, bins: Ints, levels: list[Ints]) -> None:
        self.levels = levels
        self.observed = [np.bincount(x[bins // BLOCK], minlength=_LEVELS) * 1.0 for x in levels]
        self.weights = np.zeros((len(levels), len(_LEVEL_CURVES)))

    def refit(self, odds: Floats) -> None:
        """Fit the gains with all else held fixed, and update `odds`."""
        sums = sum_blocks(odds, BLOCK)
        change = np.ones_like(sums)
        for level, observed, weights in zip(self.levels, self.observed, self.weights, strict=True):
            before = np.exp(weights @ _LEVEL_CURVES)
            expected = np.bincount(level, sums * change, _LEVELS) / before
            weights[:] = fit_curves(observed, expected, _LEVEL_CURVES, weights)
            change *= (np.exp(weights @ _LEVEL_CURVES) / before).astype(np.float32).take(level)
        odds *= np.repeat(change, BLOCK)


def _gaussian(width: float) -> Floats:
    reach = round(3.5 * width)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return (taps / taps.sum()).astype(np.float32)
