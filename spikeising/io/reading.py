"""The steps from any input to a neo.Segment or a Recording."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spikeising.io import limits
from spikeising.io.arrays import binned
from spikeising.io.contents import Contents, Train
from spikeising.io.formats.registry import read_path
from spikeising.io.objects.containers import read_object
from spikeising.io.options import ReadOptions
from spikeising.io.timing import clock, intervals
from spikeising.io.timing.coverage import Coverage, find_coverage, observed_within, with_dropouts
from spikeising.io.timing.segments import join_segments
from spikeising.io.timing.spans import choose_spans
from spikeising.io.units import selection
from spikeising.recording.spikes import Recording, Units
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError
from spikeising.support.inputs import Inputs
from spikeising.support.phrases import counted, listing

if TYPE_CHECKING:
    import neo


def load(source: Any, **options: Any) -> "neo.Segment":
    """Read spike trains from a file, a sorter's folder or a Python object.

    The options are those of the command line, with underscores: `time_unit`, `sample_rate`,
    `group`, `units` and so on. Every group is returned unless `group` names one. What was assumed
    or left out is in `annotations["notes"]`, and the input's interval tables are the `epochs`.
    """
    from spikeising.io.objects.neo_objects import to_segment

    chosen = ReadOptions.of(options)
    if {"trials", "condition"} & set(chosen.given):
        raise InputError(
            "A segment does not keep trials. Give trials and condition to fit instead."
        )
    with naming(source):
        everything = read_contents(source, chosen)
        contents = select(everything, chosen)
        coverage = _coverage(everything, contents, chosen)
        contents = contents.noting(coverage.note)
        if {"start", "stop", "epochs"} & set(chosen.given):
            contents = _cut(contents, choose_spans(contents, coverage, chosen).spans.bounds)
        return to_segment(contents, coverage.bounds)


def read_recording(source: Any, *, bin_size: float | None = None, **options: Any) -> Recording:
    """Read one network, and the spans of time in which it was observed.

    `bin_size` is the bin in seconds, if the user stated one. A binned input is taken to have it.
    """
    chosen = ReadOptions.of(options)
    if isinstance(source, Recording):
        if chosen.given:
            raise InputError(
                f"A Recording is read already, so {listing(chosen.given)} cannot apply."
            )
        return source
    with naming(source):
        contents = read_contents(source, chosen, bin_size)
        binned.require_multiple(contents, bin_size)
        _require_one_network(select(contents, chosen))
        recording = to_recording(contents, chosen)
    paths = Inputs.of(source, *contents.files, options=options).paths
    return replace(recording, source=replace(recording.source, paths=paths))


def list_groups(source: Any, *, bin_size: float | None = None, **options: Any) -> list[str]:
    """The separate networks (wells) in an input, or [] if it is one network."""
    with naming(source):
        contents = read_contents(source, ReadOptions.of(options), bin_size)
    return contents.groups if contents.separate and len(contents.groups) > 1 else []


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the input's name before any message about it."""
    try:
        yield
    except InputError as error:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The input"
        raise error.about(name, name, Path(name).name) from error.__cause__


def read_contents(source: Any, options: ReadOptions, bin_size: float | None = None) -> Contents:
    """Every unit worth keeping, of every group, with one sorted train in seconds for each."""
    is_path = isinstance(source, str | os.PathLike)
    contents = (
        read_path(Path(source).expanduser(), options) if is_path else read_object(source, options)
    )
    contents = binned.with_bin_size(contents, options, bin_size)
    contents = join_segments(clock.in_seconds(contents, options))
    if not contents.trains:
        raise InputError("it holds no spike trains. Detect or sort the spikes first.")
    limits.require_at_most(len(contents.trains), limits.UNITS, "units")
    contents = selection.by_quality(contents, options.keep_mua)
    if not contents.trains:
        raise InputError("every cluster is labelled as noise. Check the curation.")
    return selection.with_distinct_names(selection.with_wells(contents))


def select(contents: Contents, options: ReadOptions) -> Contents:
    """The units that `group` and `units` ask for."""
    return selection.named(selection.in_group(contents, options.group), options.units)


def to_recording(everything: Contents, options: ReadOptions) -> Recording:
    """The chosen units' spikes within their spans."""
    contents = select(everything, options)
    coverage = _coverage(everything, contents, options)
    if not contents.separate:
        contents = with_dropouts(contents, coverage)
    choice = choose_spans(contents, coverage, options)
    trains = contents.trains
    ticks = (intervals.ticks(train.times) for train in trains)
    spikes = tuple(times[intervals.inside(times, choice.spans.bounds)] for times in ticks)
    outside = sum(len(train.times) for train in trains) - sum(map(len, spikes))
    note = f"Left out {counted(outside, 'spike')} outside the time used." if outside else ""
    units = Units(
        names=tuple(train.name for train in trains),
        excluded=tuple(choice.excluded),
        attributes=_attributes(trains),
        positions=_positions(trains),
    )
    return Recording(spikes, units, choice.spans, contents.noting(*choice.notes, note).source)


def _require_one_network(contents: Contents) -> None:
    if contents.separate and len(contents.groups) > 1:
        raise InputError(
            f"it holds {len(contents.groups)} separate networks, such as the wells of a plate: "
            f"{listing(contents.groups, 96)}. Choose one with --group, or fit each with "
            "`spikeising batch`."
        )


def _coverage(everything: Contents, contents: Contents, options: ReadOptions) -> Coverage:
    """Units that `--units` leaves out still show when the rig was on."""
    return find_coverage(everything, None if options.group is None else contents.trains[0].group)


def _attributes(trains: list[Train]) -> dict[str, tuple[str, ...]]:
    rows = [train.attributes | {"group": train.group} for train in trains]
    keys = dict.fromkeys(key for row in rows for key, value in row.items() if value)
    return {key: tuple(row.get(key, "") for row in rows) for key in sorted(keys)}


def _positions(trains: list[Train]) -> Floats | None:
    known = {n: t.position for n, t in enumerate(trains) if t.position is not None}
    sizes = {len(position) for position in known.values()}
    if sizes not in ({2}, {3}):
        return None
    positions = np.full((len(trains), sizes.pop()), np.nan)
    positions[list(known)] = list(known.values())
    positions = positions[:, np.isfinite(positions).any(axis=0)]
    # Writers fill a required field with one value for all.
    placed = positions[np.isfinite(positions).all(axis=1)]
    return positions if positions.shape[1] >= 2 and len(np.unique(placed, axis=0)) > 1 else None


def _cut(contents: Contents, bounds: Ints) -> Contents:
    trains = [
        observed_within(
            replace(t, times=t.times[intervals.inside(intervals.ticks(t.times), bounds)]), bounds
        )
        for t in contents.trains
    ]
    return replace(contents, trains=trains)
