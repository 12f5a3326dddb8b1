"""Spike times that start again from zero, in each trial or block.

Sorting them would lay the trials over one another, and what the stimulus does to every unit would
look like coupling.
"""

import numpy as np

from spikeising.io.contents import Train, as_float64
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError

# Times in no order step back half of the time, with a variance of a twelfth for each step. Fewer
# steps back than that, by four standard deviations, show that the order means something.
_DEVIATIONS = 4
# Blocks that are merely out of order, or sorted as text, change hands two or three times each.
_CHANGES_PER_RUN = 3
_FEWEST_CHANGES = 4


def refuse_restarts(trains: list[Train]) -> None:
    """Refuse trains of which most are rising runs that cover the same time.

    One unit's two runs may be two clusters that were merged, so a minority is left to be sorted.
    """
    times = [_finite(train) for train in trains]
    steps = [_without_longest_run(np.diff(own)) for own in times]
    back, count = (sum(map(np.count_nonzero, part)) for part in ([s < 0 for s in steps], steps))
    if not back or back >= count / 2 - _DEVIATIONS * np.sqrt(count / 12):
        return
    judged = [
        (t, own) for t, own in zip(trains, times, strict=True) if len(own) > 2 * _FEWEST_CHANGES
    ]
    restarting = [(train, own) for train, own in judged if _restarts(own)]
    if 2 * len(restarting) > len(judged):
        train, own = restarting[0]
        place = np.flatnonzero(np.diff(own) < 0)[0]
        raise InputError(
            "its spikes are not on one clock. The times restart within a unit, as they do when "
            f"each trial or block counts from zero: in unit {train.name}, {own[place]:g} is "
            f"followed by {own[place + 1]:g}. Add each trial's start to its times, or give a table "
            "with the columns unit, trial and time. If the times are on one clock, sort them."
        )


def _finite(train: Train) -> Floats:
    times = np.ravel(train.times)
    times = times.astype(np.float64) if times.dtype.kind == "f" else as_float64(times)
    return times[np.isfinite(times)]


def _without_longest_run(steps: Floats) -> Floats:
    """Leave out the longest rise, since sorted times with others added at random are no trials."""
    ends = np.r_[-1, np.flatnonzero(steps < 0), len(steps)]
    longest = np.argmax(np.diff(ends))
    return np.r_[steps[: ends[longest] + 1], steps[ends[longest + 1] :]]


def _restarts(times: Floats) -> bool:
    """Whether the times fall back to near their start, and the runs between are interleaved."""
    falls = np.diff(times) < 0
    if not falls.any():
        return False
    elapsed = times - times.min()
    # A simulator's threads write spikes slightly out of order, and fall back only a little.
    if np.median(elapsed[1:][falls] / elapsed[:-1][falls]) > 0.5:
        return False
    runs = np.r_[0, np.cumsum(falls)]
    changes = np.count_nonzero(np.diff(runs[np.argsort(times, kind="stable")]))
    enough = min(_CHANGES_PER_RUN * (runs[-1] + 1), len(times) / 2)
    return bool(changes >= max(enough, _FEWEST_CHANGES))
