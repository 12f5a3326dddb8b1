"""The stimulus-locked response: what a unit did at the same moment of the other repeats."""

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from spikeising.inference.drive.term import DriveTerm
from spikeising.recording.spins import MIN_TRANSITIONS, Bins
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

MIN_REPEATS = 10
SMOOTHINGS = (0.0, 1.0, 3.0)

_ERA_SMOOTHING = 1.0
_MARGIN = 13
_BASELINE = 0.2


def _stacked(groups: Ints, offsets: Ints) -> Ints:
    """Places on a line where each group has a stretch, too far from the next to smooth into."""
    lengths = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(lengths, groups, offsets + 1 + _MARGIN)
    return (np.cumsum(lengths) - lengths)[groups] + offsets


def condition_of(bins: Bins) -> Ints:
    """The number of each bin's condition."""
    return np.unique(bins.conditions, return_inverse=True)[1][bins.trials[bins.run]]


def trials_by_condition(bins: Bins) -> list[Ints]:
    """For each condition, those of its trials that have bins, in the order of time."""
    trials = np.unique(bins.trials[bins.lengths > 0])
    conditions = np.array(bins.conditions)[trials]
    return [trials[conditions == condition] for condition in np.unique(conditions)]


def repeated_rows(bins: Bins) -> Ints:
    """The transitions at moments of a stimulus that enough repeats reach."""
    moments = _stacked(condition_of(bins), bins.offset)[bins.rows]
    rows = bins.rows[np.bincount(moments)[moments] >= MIN_REPEATS]
    if len(rows) < MIN_TRANSITIONS:
        most = max(map(len, trials_by_condition(bins)))
        raise InputError(
            f"Too few repeats: controlling a stimulus needs {MIN_REPEATS} trials of a condition "
            f"that cover the same moments. No condition has more than {most} trials, which "
            f"leaves {len(rows)} transitions to fit. Give more repeats, merge conditions that had "
            "the same stimulus, or pass these times as --epochs instead."
        )
    return rows


class Stimulus(DriveTerm):
    """Mean responses, taken from the bins `training` and never from a bin's own trial.

    Responses drift over a session, and units drift together, so beside the mean of all repeats
    there is that of the bin's own era: a stretch of consecutive repeats.
    """

    name = "stimulus"
    measured = True
    own_columns = (*(f"smoothed over {width:g} bins" for width in SMOOTHINGS), "nearby repeats")

    def __init__(self, bins: Bins, training: Ints) -> None:
        self.description = f"the stimulus ({len(bins.conditions):,} trials)"
        self._training = training
        trials, conditions = bins.trials[bins.run], condition_of(bins)
        self._own_trial = _Pool(trials, bins.offset, training)
        eras = _Pool(_eras(bins)[trials], bins.offset, training)
        repeats = _Pool(conditions, bins.offset, training)
        self._means = [(repeats, width) for width in SMOOTHINGS] + [(eras, _ERA_SMOOTHING)]
        self._counts = self._elsewhere(np.ones((len(bins), 1), np.float32), slice(None))

    def _elsewhere(self, values: Floats, bins: Ints | slice) -> Floats:
        """Sums over other trials, (bins, means, columns)."""
        here = {width: self._own_trial.sums(values, width, bins) for width in SMOOTHINGS}
        sums = [pool.sums(values, width, bins) - here[width] for pool, width in self._means]
        return np.maximum(np.stack(sums, axis=1), 0)

    def fill_own(self, units: Ints, activity: Floats, rows: Ints, own: Floats, first: int) -> None:
        """Write the mean responses in the predicted bin."""
        own[:, first : first + len(self.own_columns)] = self.response(activity, rows + 1)

    def response(self, activity: Floats, bins: Ints) -> Floats:
        """The log of each unit's response over its mean rate, (bins, columns, units)."""
        mean = (activity[self._training].sum(axis=0) + 1) / len(self._training)
        relative = (self._elsewhere(activity, bins) / mean + 0.01) / (self._counts[bins] + 0.01)
        return np.log(relative + _BASELINE)


class _Pool:
    """Adds up the training bins that have the same group and the same offset."""

    def __init__(self, groups: Ints, offsets: Ints, training: Ints) -> None:
        self._places = _stacked(groups, offsets)
        entries = np.ones(len(training), np.float32), (self._places[training], training)
        self._adding = sparse.csr_array(entries, (self._places.max() + 1, len(groups)))

    def sums(self, values: Floats, smoothing: float, bins: Ints | slice) -> Floats:
        sums = self._adding @ values
        if smoothing:
            sums = gaussian_filter1d(sums, smoothing, axis=0, mode="constant")
        return sums[self._places[bins]]


def _eras(bins: Bins) -> Ints:
    """For each trial, a number shared with about MIN_REPEATS neighbours of its condition."""
    eras = np.zeros(len(bins.conditions), dtype=np.int64)
    for trials in trials_by_condition(bins):
        n_eras = max(len(trials) // MIN_REPEATS, 1)
        eras[trials] = eras.max() + 1 + np.arange(len(trials)) * n_eras // len(trials)
    return eras
