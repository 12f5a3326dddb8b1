"""The time that is analysed: what was recorded, cut to what the user asked for."""

from dataclasses import dataclass

import numpy as np

from spikeising.io import limits
from spikeising.io.contents import Contents
from spikeising.io.options import ReadOptions
from spikeising.io.timing import intervals
from spikeising.io.timing.common_time import common_time
from spikeising.io.timing.coverage import Coverage
from spikeising.io.timing.schedule import Schedule, read_schedule
from spikeising.recording.spikes import TICKS_PER_SECOND as SECOND
from spikeising.recording.spikes import Spans
from spikeising.support import measures
from spikeising.support.arrays import Ints
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted

_FEWEST_IMPLIED_REPEATS = 10


@dataclass(frozen=True)
class ChosenSpans:
    """The spans, the reason for leaving out each unit or "", and what to tell the user."""

    spans: Spans
    excluded: list[str]
    notes: list[str]


def choose_spans(contents: Contents, coverage: Coverage, options: ReadOptions) -> ChosenSpans:
    """Cut the recorded time to the window, the epochs, the trials and the units' common time."""
    window = _window(options)
    _require_in_range(contents, window)
    epochs, trials = _schedules(contents, options)
    wanted = window
    for schedule in filter(None, (epochs, trials)):
        _require_same_clock(schedule, coverage.bounds)
        wanted = intervals.intersection(wanted, intervals.union(schedule.bounds))
    if trials:
        coverage = coverage.with_silences_of(trials.bounds)
    coverage = coverage.reaching(wanted)
    available = intervals.intersection(coverage.bounds, wanted)
    invalid = _invalid(contents)
    available = intervals.difference(available, invalid)
    bounds, excluded = common_time(contents.trains, available)
    if not len(bounds):
        raise InputError(_nothing_left(coverage.bounds))

    notes = [coverage.note]
    if len(invalid):
        notes.append(f"Left out the {counted(len(invalid), 'period')} listed in invalid_times.")
    if lost := intervals.length(available) - intervals.length(bounds):
        notes.append(f"Left out {lost / SECOND:,.2f} s in which some units were not observed.")
    if dropped := sum(map(bool, excluded)):
        notes.append(f"Left out {counted(dropped, 'unit')} observed for too little of the time.")
    loose = np.isin(bounds, coverage.loose)
    if not trials:
        zeros = np.zeros(len(bounds), dtype=np.int64)
        if epochs:
            notes.append(_share_note("epoch", epochs.bounds, bounds, coverage))
        return ChosenSpans(Spans(bounds, loose, zeros, zeros), excluded, notes)
    bounds, rows = intervals.overlaps(trials.bounds, bounds)
    used, numbers = np.unique(rows, return_inverse=True)
    conditions = tuple(trials.conditions[row] for row in used)
    notes.append(_share_note("trial", trials.bounds, bounds, coverage))
    if options.trials is None:
        notes.append("The trials are taken as repeats of a stimulus. If not: --epochs segments.")
    return ChosenSpans(
        Spans(bounds, loose, trials.bounds[rows, 0], numbers, conditions), excluded, notes
    )


def _invalid(contents: Contents) -> Ints:
    """The time that NWB's table `invalid_times` says must not be analysed."""
    table = contents.tables.get("invalid_times")
    bounds = np.empty((0, 2)) if table is None else table[["start", "stop"]].dropna()
    return intervals.union(intervals.ticks(bounds))


def _window(options: ReadOptions) -> Ints:
    start = -np.inf if options.start is None else measures.seconds(options.start, "--start")
    stop = np.inf if options.stop is None else measures.seconds(options.stop, "--stop")
    if stop <= start:
        raise InputError(f"--stop ({stop:g} s) must be later than --start ({start:g} s).")
    return intervals.ticks([[start, stop]])


def _require_in_range(contents: Contents, window: Ints) -> None:
    low, high = window[0] / SECOND
    for train in contents.trains:
        for time in train.times[[0, -1]] if len(train.times) else ():
            if time <= low == -limits.SECONDS or time >= high == limits.SECONDS:
                raise InputError(
                    f"unit {train.name} has a spike at {time:g} s, past the limit of "
                    f"{limits.SECONDS:g} s. Check the time unit, or leave it out with "
                    f"{'--stop' if time > 0 else '--start'}."
                )


def _schedules(contents: Contents, options: ReadOptions) -> tuple[Schedule | None, Schedule | None]:
    epochs, trials, condition = options.epochs, options.trials, options.condition
    implied = len(contents.tables.get(contents.repeats, ())) >= _FEWEST_IMPLIED_REPEATS
    if trials is None and epochs is None and implied:
        trials = contents.repeats
    if condition and trials is None and (epochs is None or "=" not in condition):
        raise InputError(
            "--condition COLUMN goes with --trials. With --epochs, say which rows to use, as in "
            f"--condition {condition.partition('=')[0]}=VALUE."
        )
    of_epochs = condition if trials is None else None
    return (
        None if epochs is None else read_schedule(epochs, "--epochs", contents.tables, of_epochs),
        None
        if trials is None
        else read_schedule(trials, "--trials", contents.tables, condition).as_trials(),
    )


def _nothing_left(recorded: Ints) -> str:
    if not len(recorded):
        return "it holds no time in which spikes were recorded. Check that this is the right file."
    start, stop = recorded.ravel()[[0, -1]] / SECOND
    return (
        f"none of the chosen time was recorded: the recording runs from {start:,.2f} to "
        f"{stop:,.2f} s. Check --start, --stop, --epochs and --trials, whose times are seconds on "
        "the recording's clock."
    )


def _require_same_clock(schedule: Schedule, recorded: Ints) -> None:
    middle = np.sort(schedule.bounds[:, 0])[len(schedule.bounds) // 2]
    if len(recorded) and middle / 20 > abs(recorded[-1, 1]):
        raise InputError(
            f"half of the epochs or trials start after {middle / SECOND:,.0f} s, and the recording "
            f"ends at {recorded[-1, 1] / SECOND:,.0f} s. Give their times in seconds."
        )


def _share_note(noun: str, listed: Ints, used: Ints, coverage: Coverage) -> str:
    kept, whole = intervals.length(used) / SECOND, intervals.length(coverage.bounds) / SECOND
    count = len(np.unique(intervals.overlaps(listed, used)[1]))
    missed = (
        f" ({len(listed) - count:,} more lie outside the usable time)"
        if count < len(listed)
        else ""
    )
    return (
        f"Only the time of {counted(count, noun)} is used{missed}: {kept:,.1f} s, which leaves out "
        f"{whole - kept:,.1f} s of the recording."
    )
