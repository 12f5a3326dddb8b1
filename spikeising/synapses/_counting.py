"""The compiled count of pairs of spikes by lag, in bins of 1 ms and of 0.1 ms."""

import numpy as np

from spikeising.recording.grids import MILLISECOND
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled
from spikeising.synapses.lags import FINE_PER_MS, REACH

_FINE_REACH = REACH * FINE_PER_MS


@compiled
def correlograms(ticks: Ints, units: Ints, n_units: int, post: Ints) -> tuple[Floats, Floats]:
    """The correlogram from each of several units to the train `post`.

    Parameters
    ----------
    ticks, units
        The spikes of those units in order of time, and the unit of each.

    Returns
    -------
    coarse
        (units, LAGS). Equal times are shared between the halves of lag zero.
    fine
        (units, FINE_LAGS). A pair is shared between the two nearest lags, so that the clock of
        the recording does not beat against the bins.
    """
    coarse = np.zeros((n_units, 2 * REACH + 2))
    fine = np.zeros((n_units, 2 * _FINE_REACH + 3))
    first = 0
    for tick in post:
        own_bin = tick // MILLISECOND
        while first < len(ticks) and ticks[first] < (own_bin - REACH - 1) * MILLISECOND:
            first += 1
        for index in range(first, len(ticks)):
            other, unit = ticks[index], units[index]
            lag = own_bin - other // MILLISECOND
            if lag < -REACH - 1:
                break
            if abs(lag) <= REACH:
                coarse[unit, lag + REACH + (tick > other)] += 0.5
                coarse[unit, lag + REACH + (tick >= other)] += 0.5
            place = (tick - other) * (FINE_PER_MS / MILLISECOND) + _FINE_REACH + 1
            if 0 <= place < 2 * _FINE_REACH + 2:
                below = int(place)
                fine[unit, below] += below + 1 - place
                fine[unit, below + 1] += place - below
    return coarse, fine[:, 1:-1]


def fine_correlogram(pre: Ints, post: Ints) -> Floats:
    """Pairs of spikes of two trains at each of FINE_LAGS."""
    return correlograms(pre, np.zeros(len(pre), np.int16), 1, post)[1][0]
