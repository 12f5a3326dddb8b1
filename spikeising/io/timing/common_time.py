"""The time that units share, where the input says that they were observed at different times."""

from collections import defaultdict

import numpy as np

from spikeising.io import limits
from spikeising.io.contents import Train
from spikeising.io.timing import intervals
from spikeising.support.arrays import Ints


def common_time(trains: list[Train], bounds: Ints) -> tuple[Ints, list[str]]:
    """The part of `bounds` in which all kept units were observed, and why others are left out.

    Units are taken from the longest observed down, as far as gives the most pairs times seconds.
    """
    alike: dict[bytes, list[int]] = defaultdict(list)
    for number, train in enumerate(trains):
        alike[_observed(train, bounds).tobytes()].append(number)
    seen = {key: np.frombuffer(key, dtype=np.int64).reshape(-1, 2) for key in alike}

    best, best_worth = bounds, 0
    shared, count = bounds, 0
    for key in sorted(seen, key=lambda key: -intervals.length(seen[key])):
        more = count + sum(len(trains[number].times) > 0 for number in alike[key])
        narrower = intervals.intersection(shared, seen[key])
        worth = more**2 * intervals.length(narrower)
        halves = 2 * intervals.length(narrower) < intervals.length(shared)
        if more == count or (halves and worth <= best_worth):
            continue
        shared, count = narrower, more
        if worth > best_worth:
            best, best_worth = shared, worth

    reasons = [""] * len(trains)
    for key, numbers in alike.items():
        covered, needed = (
            intervals.length(intervals.intersection(best, seen[key])),
            intervals.length(best),
        )
        for number in numbers if covered < needed else ():
            reasons[number] = f"observed for only {100 * covered // needed}% of the time"
    return best, reasons


def _observed(train: Train, bounds: Ints) -> Ints:
    if train.observed is None or not len(bounds):
        return bounds
    own = intervals.union(intervals.ticks(train.observed))
    times = intervals.ticks(train.times)
    if len(times) and len(train.observed) == 1:
        # An end that is merely the unit's first or last spike says nothing, if its silence from
        # there on is like its others.
        own = intervals.ticks(train.observed)
        usual = 3.0 * np.diff(times).max() if len(times) > 20 else np.inf
        if own[0, 0] == times[0] and times[0] - bounds[0, 0] <= usual:
            own[0, 0] = intervals.ticks(-limits.SECONDS)
        if own[0, 1] == times[-1] and bounds[-1, 1] - times[-1] <= usual:
            own[0, 1] = intervals.ticks(limits.SECONDS)
    if len(own) and own[-1, 1] == bounds[-1, 1] - 1:
        own[-1, 1] += 1  # as the coverage did, for a spike at the very end
    return intervals.intersection(bounds, intervals.union(own))
