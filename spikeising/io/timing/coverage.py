"""When the rig was recording, judged from what the input states and from all of its spikes.

Time taken for silence in which nothing was recorded is shared by every unit, and so couples them.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from spikeising.io.contents import Contents, Train
from spikeising.io.timing import intervals
from spikeising.recording.spikes import TICKS_PER_SECOND as SECOND
from spikeising.support.arrays import Bools, Ints
from spikeising.support.phrases import counted, listing

# The longest of n Poisson intervals is about ln(n) mean intervals. From n = 50 on, one more
# interval is three times as long as that about once in 20,000 tries.
_ENOUGH_INTERVALS = 50
_SLACK_RATIO = 3
# With fewer intervals the longest says little, so that much more silence is believed.
_SLACK_RATIO_OF_FEW = 10
# A pause is one of thousands of intervals, each of which could be long by chance, so it must stand
# out further than the silence at an end.
_PAUSE_RATIO = 5
# Inhibition and down states silence a dense population for up to a few hundred milliseconds.
_SHORTEST_PAUSE = SECOND // 2
# A network burst is over sooner than a trial, which lasts about a second or more.
_SHORTEST_TRIAL = 0.8 * SECOND
# Trials fill a good part of a session, whereas waves fill a few percent of it.
_MOST_PAUSE_PER_TRIAL = 5
# Bursts and waves last for seconds: firing that goes on for longer is a stretch of recording.
_LONGER_THAN_A_BURST = 30 * SECOND
# Young cultures and retinas rest for minutes, but not for half an hour.
_LONGER_THAN_A_REST = 1800 * SECOND
# Flashes and tones repeat within a few seconds, and five rests show that they repeat.
_LONGEST_REST_IN_A_PROTOCOL = 6 * SECOND
_RESTS_OF_A_PROTOCOL = 5
# A burst dies away, whereas a recording stops at full rate. Ten intervals measure a rate to a
# third, so a threefold drop is no chance.
_FADING_SPIKES = 10
_FADING_RATIO = 3
# So few spikes between pauses are glitches of the clock, and too few to fit anyway.
_STRAY_SPIKES = 10
# Stated ends are often rounded to a second, and detectors take a moment to settle.
_NEAR_A_STATED_END = 2 * SECOND
# Where no end is stated, zero is the start if a spike follows within a few bins.
_NEAR_ZERO = SECOND // 10
# A few neurons may well fall silent together. Ten that do have lost their probe.
_UNITS_OF_A_PROBE = 10


@dataclass(frozen=True)
class Coverage:
    """The time that was recorded, in ticks.

    Attributes
    ----------
    bounds : ndarray of shape (spans, 2)
    loose : ndarray of shape (ends,)
        The values in `bounds` that are only known from a first or last spike.
    slack : int
        The longest silence that is believable next to such an end.
    cut : ndarray of shape (periods, 2)
        The stated time that is taken as not recorded.
    """

    bounds: Ints
    loose: Ints
    slack: int
    cut: Ints

    def reaching(self, wanted: Ints) -> "Coverage":
        """With each loose end moved out to an end of `wanted`, if one is believably near.

        People ask for round times, which say nothing of when the recording began or ended. So its
        first and last end move by no more than such rounding.
        """
        starts, stops = self.bounds.T.copy()
        if len(wanted) and len(starts):
            reach = np.full(self.bounds.shape, self.slack)
            reach[0, 0] = reach[-1, 1] = min(self.slack, _NEAR_A_STATED_END)
            near = wanted[np.maximum(np.searchsorted(wanted[:, 0], starts, "right") - 1, 0), 0]
            moves = np.isin(starts, self.loose) & (near <= starts) & (starts - near <= reach[:, 0])
            moves[1:] &= near[1:] >= stops[:-1]
            starts[moves] = near[moves]
            near = wanted[np.minimum(np.searchsorted(wanted[:, 1], stops), len(wanted) - 1), 1]
            moves = np.isin(stops, self.loose) & (near >= stops) & (near - stops <= reach[:, 1])
            moves[:-1] &= near[:-1] <= starts[1:]
            stops[moves] = near[moves]
        loose = np.setdiff1d(self.loose, wanted)
        return replace(self, bounds=np.column_stack([starts, stops]), loose=loose)

    def with_silences_of(self, trials: Ints) -> "Coverage":
        """With the silences that recur in most trials, which are the response and no pause."""
        trials = trials[np.unique(intervals.overlaps(trials, self.bounds)[1])]
        silences, rows = intervals.overlaps(trials, intervals.difference(trials, self.bounds))
        lengths, longest = np.diff(silences)[:, 0], np.zeros(len(trials), dtype=np.int64)
        np.maximum.at(longest, rows, lengths)
        real = silences[lengths <= _recurring(longest)]
        # One tick more makes each overlap the time that it touches, and so merge with it.
        real += np.column_stack(
            [-1 * np.isin(real[:, 0], self.bounds), np.isin(real[:, 1], self.bounds)]
        )
        bounds = intervals.union(np.vstack([self.bounds, real]))
        return replace(self, bounds=bounds, cut=intervals.difference(self.cut, bounds))

    @property
    def note(self) -> str:
        """What to tell the user of the time that was cut."""
        where = listing((f"{a:,.2f} to {b:,.2f} s" for a, b in self.cut / SECOND), most=4)
        return where and (
            "Taken as not recorded, because the whole population is silent for far longer than "
            f"elsewhere: {counted(len(self.cut), 'period')} ({where})."
        )


def find_coverage(everything: Contents, group: str = "") -> Coverage:
    """The stated time, less the silences that are too long to be real.

    A `group` is judged with all that was recorded in its session, so that a quiet well has the time
    of its plate. Only a probe with enough units shows by itself that it dropped out.
    """
    if group in everything.coverage:
        return everything.coverage[group]
    own = [train for train in everything.trains if train.group == group] if group else []
    sessions = {train.session for train in own}
    together = [train for train in everything.trains if not own or train.session in sessions]
    session, spikes = replace(everything, trains=together), _pooled(together)
    whole = _believable(_stated(session, spikes), spikes, session)
    is_probe = not everything.separate and sum(len(t.times) > 0 for t in own) >= _UNITS_OF_A_PROBE
    return _of_group(everything, group, whole) if is_probe else whole


def coverage_by_group(everything: Contents, groups: list[str]) -> dict[str, Coverage]:
    """`find_coverage` for each of the groups, with each plate judged once."""
    sessions = {train.group: train.session for train in everything.trains}
    found: dict[str, Coverage] = {}
    plates: dict[str, Coverage] = {}
    for group in groups:
        plate = plates.get(sessions[group]) if everything.separate else None
        found[group] = plates[sessions[group]] = plate or find_coverage(everything, group)
    return found


def with_dropouts(contents: Contents, whole: Coverage) -> Contents:
    """Mark the units of a probe as unobserved where all of that probe falls silent."""
    sizes = Counter(train.group for train in contents.trains if len(train.times))
    large = [group for group, size in sizes.items() if size >= _UNITS_OF_A_PROBE and len(sizes) > 1]
    own = {group: _of_group(contents, group, whole).bounds for group in large}
    own = {g: b for g, b in own.items() if intervals.length(b) < intervals.length(whole.bounds)}
    trains = [
        observed_within(train, own[train.group]) if train.group in own else train
        for train in contents.trains
    ]
    return replace(contents, trains=trains)


def observed_within(train: Train, bounds: Ints) -> Train:
    """The train, with no time outside `bounds` counted as observed."""
    if train.observed is not None:
        bounds = intervals.intersection(bounds, intervals.union(intervals.ticks(train.observed)))
    return replace(train, observed=bounds / SECOND)


def _of_group(contents: Contents, group: str, whole: Coverage) -> Coverage:
    spikes = _pooled([train for train in contents.trains if train.group == group])
    own = _believable(whole.bounds, spikes, contents)
    cut = intervals.union(np.vstack([whole.cut, own.cut]))
    return replace(own, loose=np.r_[own.loose, whole.loose], cut=cut)


def _least_slack(contents: Contents) -> int:
    stated = contents.stop is not None or all(t.observed is not None for t in contents.trains)
    return _NEAR_A_STATED_END if stated else _NEAR_ZERO


def _pooled(trains: list[Train]) -> Ints:
    """The distinct ticks at which any unit fires."""
    spikes = np.concatenate([intervals.ticks(train.times) for train in trains])
    spikes.sort()
    return spikes[np.r_[True, spikes[1:] > spikes[:-1]][: len(spikes)]]


def _believable(stated: Ints, spikes: Ints, contents: Contents) -> Coverage:
    if not (inside := intervals.inside(spikes, stated)).all():
        spikes = spikes[inside]
    if not len(spikes):
        return Coverage(stated, np.empty(0, dtype=np.int64), 0, stated[:0])

    def homes(places: Ints) -> Ints:
        return np.searchsorted(stated[:, 0], spikes[places], side="right") - 1

    openers = np.searchsorted(spikes, stated[:, 0])
    apart = np.zeros(len(spikes) - 1, dtype=bool)
    apart[openers[(openers > 0) & (openers < len(spikes))] - 1] = True
    gaps = np.diff(spikes)
    gaps[apart] = 0
    pauses = gaps >= _shortest_pause(spikes, gaps, apart)
    # A file that states its length, or has a bin for every moment, vouches for a protocol's rests.
    is_continuous = contents.stop is not None or contents.bin_size
    if (
        is_continuous
        and pauses.sum() >= _RESTS_OF_A_PROTOCOL
        and np.median(gaps[pauses]) < _LONGEST_REST_IN_A_PROTOCOL
    ):
        pauses &= gaps > _recurring(gaps[pauses])
    firsts, lasts = _stretches(apart)
    margins = np.abs(stated[homes(firsts)] - np.column_stack([spikes[firsts], spikes[lasts]]))
    slack = max(
        _slack(gaps[~pauses & ~apart]), _recurring(margins.max(axis=1)), _least_slack(contents)
    )

    firsts, lasts = _stretches(pauses | apart)
    tight = np.column_stack([spikes[firsts], spikes[lasts] + 1])
    outer = stated[homes(firsts)]
    at_pause = np.column_stack([np.r_[False, pauses][firsts], np.r_[pauses, False][lasts]])
    cut = at_pause | (np.abs(outer - tight) > slack)
    bounds = np.where(cut, tight, outer)
    # Where the only statement is the first or last spike itself, the true end is unknown too.
    cut[0, 0] |= bounds[0, 0] == spikes[0] != 0
    cut[-1, 1] |= bounds[-1, 1] == spikes[-1] + 1
    stray = at_pause.any(axis=1) & (lasts - firsts < _STRAY_SPIKES)
    quiet = np.delete(stated, np.unique(homes(firsts)), axis=0)
    kept = intervals.union(np.vstack([bounds[~stray], quiet[np.diff(quiet)[:, 0] <= slack]]))
    return Coverage(kept, bounds[cut], slack, intervals.difference(stated, kept))


def _stated(contents: Contents, spikes: Ints) -> Ints:
    """The units' observed intervals, or else the stated span, widened to hold every spike."""
    own = {id(t.observed): t.observed for t in contents.trains if t.observed is not None}
    parts = [intervals.ticks(observed) for observed in own.values()]
    if any(train.observed is None for train in contents.trains):
        stated = intervals.ticks([contents.start or 0, contents.stop or contents.start or 0])
        start, stop = stated
        if len(spikes):
            start = min(start, spikes[0])
            stop = spikes[-1] + 1 if contents.stop is None else max(stop, spikes[-1] + 1)
        parts.append(np.array([[start, stop]]))
    bounds = intervals.union(np.vstack(parts))
    if len(bounds) and bounds[-1, 1] in spikes:
        bounds[-1, 1] += 1
    return bounds


def _stretches(breaks: Bools) -> tuple[Ints, Ints]:
    """The first and last spike of each run between the intervals marked as breaks."""
    places = np.flatnonzero(breaks)
    return np.r_[0, places + 1], np.r_[places, len(breaks)]


def _shortest_pause(spikes: Ints, gaps: Ints, apart: Bools) -> float:
    """The length from which a silence is a pause in the recording; infinite if none is.

    Real silences come in all lengths, whereas pauses stand clear of every other interval. So do
    the silences between clean bursts or waves, but bursts are brief, or fade before they end.
    """
    is_long = gaps >= _SHORTEST_PAUSE
    longest = np.append(np.sort(gaps[is_long])[::-1], gaps.max(where=~is_long, initial=0))
    clear = longest[:-1] // _PAUSE_RATIO > longest[1:]
    for rank in np.flatnonzero(clear[: max(np.count_nonzero(gaps) - _ENOUGH_INTERVALS, 0)])[::-1]:
        pauses = gaps >= longest[rank]
        firsts, lasts = _stretches(pauses | apart)
        firing = np.median(np.repeat(spikes[lasts] - spikes[firsts], lasts - firsts + 1))
        sustained = firing >= _SHORTEST_TRIAL and (
            rank < 2 or firing >= longest[rank // 2] / _MOST_PAUSE_PER_TRIAL
        )
        beyond_doubt = firing >= _LONGER_THAN_A_BURST or longest[rank] >= _LONGER_THAN_A_REST
        if beyond_doubt or (sustained and not _fades(spikes, pauses)):
            return longest[rank]
    return np.inf


def _fades(spikes: Ints, pauses: Bools) -> bool:
    """Whether the last ten spikes before a pause tend to be far slower than any other ten."""
    tens = spikes[_FADING_SPIKES:] - spikes[:-_FADING_SPIKES]
    last = tens[:-1][pauses[_FADING_SPIKES:]]
    return bool(len(last) and np.median(last) > _FADING_RATIO * np.median(tens))


def _slack(gaps: Ints) -> int:
    """The longest silence at an end that is believable, given the population's other silences."""
    longest = float(gaps.max(initial=0))
    slack = (
        _SLACK_RATIO * longest
        if len(gaps) >= _ENOUGH_INTERVALS
        else _SLACK_RATIO_OF_FEW * max(longest, SECOND)
    )
    return int(min(slack, 2.0**62))


def _recurring(silences: Ints) -> int:
    """The longest silence that is like those of most trials or segments, given one for each."""
    usual = int(np.median(silences)) if len(silences) >= 3 else 0
    return 2 * usual if usual < _LONGER_THAN_A_BURST else 0
