"""Checks of the spike times that come before any analysis: grids, frames and artefacts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spikeising.recording.artefacts import find_artefacts
from spikeising.recording.bin_edges import clear_edges, suitable_width, suits
from spikeising.recording.grids import MILLISECOND, Grid, find_grids, finely_timed, outside
from spikeising.recording.spikes import TICKS_PER_SECOND, Recording, Spans, to_ticks
from spikeising.recording.spins import MIN_ONSETS, MIN_TRANSITIONS
from spikeising.support.errors import InputError
from spikeising.support.phrases import counted

# Times that miss their grid by less than this were only rounded to whole ticks.
_EXACT = 10
_MOST_STRETCHES_NAMED = 3


@dataclass(frozen=True)
class Screened:
    """A recording that is fit to be binned, and what it took to make it so.

    Attributes
    ----------
    recording
        What remains. Its `source.notes` say what was left out, and why.
    grid
        The step, in seconds, of the coarsest grid that remains. It is 0 if there is none, or if it
        is finer than about 0.25 ms.
    grids
        The stretches that remain and whose times lie on a grid.
    seconds_left_out
        The time whose grid does not suit the bin.
    n_artefacts
        The number of events on many channels at once.
    n_artefact_spikes
        The number of spikes that were left out with them.
    """

    recording: Recording
    grid: float
    grids: list[Grid]
    seconds_left_out: float
    n_artefacts: int
    n_artefact_spikes: int


def screen(
    recording: Recording,
    bin_size: float,
    remedy: str | None = None,
    grids: list[Grid] | None = None,
) -> Screened:
    """Leave out the stretches whose grid does not suit the bin, and the spikes of artefacts.

    Parameters
    ----------
    recording
        The spikes as they were read.
    bin_size
        The bin that the analysis will use, in seconds.
    remedy
        The sentence that ends a refusal. By default it names a bin that suits the times.
    grids
        What `find_grids` gives for the recording, if that is known already.

    Returns
    -------
    Screened
        The cleaned recording, with the same units, and what was found.

    Raises
    ------
    InputError
        If too little time has a grid that suits the bin.
    """
    if not 1e-6 <= bin_size <= 1e6:
        raise InputError(f"The bin size is {bin_size:g} s. Give a positive one, such as 20ms.")
    width = int(to_ticks(bin_size))
    grids = find_grids(recording.spikes, recording.spans) if grids is None else grids
    unsuitable = [grid for grid in grids if not suits(grid.step, width)]
    kept = [grid for grid in grids if grid not in unsuitable]
    cleaned = _without(recording, unsuitable)
    if unsuitable and not _enough(cleaned, width):
        raise InputError(_refusal(recording, grids, width, remedy), [recording.source.name])
    notes = _notes_on_stretches(recording, unsuitable, width)

    spikes = list(cleaned.spikes)
    for grid in kept:
        # A beat is all that a grid much finer than the bin could make, and `suits` bounds that.
        if grid.scatter > _EXACT and not suits(grid.step, (width // grid.step + 0.5) * grid.step):
            spikes = clear_edges(spikes, cleaned.spans, grid, width)
    if moved := sum(int((a != b).sum()) for a, b in zip(spikes, cleaned.spikes, strict=True)):
        notes.append(
            f"Counted {counted(moved, 'spike')} in the next bin. The times lie on a grid, and "
            "rounding or jitter had put these just before the edge that their grid point is on."
        )

    artefacts = find_artefacts(finely_timed(spikes, kept))
    n_false = sum(map(len, artefacts.false_spikes))
    if n_false:
        spikes = [_less(*pair) for pair in zip(spikes, artefacts.false_spikes, strict=True)]
        reached = sum(len(false) > 0 for false in artefacts.false_spikes)
        notes.append(
            f"Left out {counted(len(artefacts.ticks), 'artefact')}, with {n_false:,} spikes of "
            f"{counted(reached, 'unit')}. In each, many units fired within about a millisecond, "
            "which is too precise for separate neurons."
        )

    source = replace(recording.source, notes=(*recording.source.notes, *notes))
    return Screened(
        replace(cleaned, spikes=tuple(spikes), source=source),
        grid=float(f"{max((grid.step for grid in kept), default=0) / TICKS_PER_SECOND:.6g}"),
        grids=kept,
        seconds_left_out=recording.spans.seconds - cleaned.spans.seconds,
        n_artefacts=len(artefacts.ticks) if n_false else 0,
        n_artefact_spikes=n_false,
    )


def _less(ticks: np.ndarray, false: np.ndarray) -> np.ndarray:
    """Sorted `ticks` without `false`. A time that is there twice goes as often as it is named."""
    repeats = np.arange(len(false)) - np.searchsorted(false, false)
    return np.delete(ticks, np.searchsorted(ticks, false) + repeats)


def _without(recording: Recording, grids: Sequence[Grid]) -> Recording:
    """The recording without these stretches. Each piece of a span keeps its trial and origin."""
    if not grids:
        return recording
    spans = recording.spans
    ends = [spans.bounds.min(), *(end for g in grids for end in (g.start, g.stop))]
    between = np.array([*ends, spans.bounds.max()]).reshape(-1, 2)
    pieces = [spans.bounds.clip(start, stop) for start, stop in between]
    rows = [np.flatnonzero(piece[:, 0] < piece[:, 1]) for piece in pieces]
    bounds = np.concatenate([piece[own] for piece, own in zip(pieces, rows, strict=True)])
    span = np.concatenate(rows)
    loose = spans.loose[span] & (bounds == spans.bounds[span])
    return replace(
        recording,
        spikes=tuple(outside(ticks, grids) for ticks in recording.spikes),
        spans=Spans(bounds, loose, spans.origins[span], spans.trials[span], spans.conditions),
    )


def _enough(recording: Recording, width: float) -> bool:
    """Whether there are the bins, and two units with the spikes, that an analysis needs."""
    transitions = (np.diff(recording.spans.bounds) // width - 1).clip(min=0).sum()
    usable = sum(
        not reason and len(np.unique(ticks // width)) >= MIN_ONSETS
        for ticks, reason in zip(recording.spikes, recording.units.excluded, strict=True)
    )
    return transitions >= MIN_TRANSITIONS and usable >= 2


def _in_ms(ticks: float) -> str:
    return f"{ticks / MILLISECOND:,.4g} ms" if ticks < 1e9 else f"{ticks / 1e9:.4g} s"


def _seconds_in(recording: Recording, grids: Sequence[Grid]) -> float:
    ticks = sum(np.diff(recording.spans.bounds.clip(g.start, g.stop)).sum() for g in grids)
    return float(ticks / TICKS_PER_SECOND)


def _notes_on_stretches(recording: Recording, grids: Sequence[Grid], width: int) -> list[str]:
    notes = []
    for step in dict.fromkeys(_in_ms(grid.step) for grid in grids):
        alike = [grid for grid in grids if _in_ms(grid.step) == step]
        times = [
            f"{grid.start / TICKS_PER_SECOND:,.1f} to {grid.stop / TICKS_PER_SECOND:,.1f} s"
            for grid in alike[:_MOST_STRETCHES_NAMED]
        ]
        more = f", and {len(alike) - len(times)} more" if len(alike) > len(times) else ""
        notes.append(
            f"Left out {_seconds_in(recording, alike):,.1f} s ({', '.join(times)}{more}), in which "
            f"the spike times lie on a grid of {step}. In bins of {_in_ms(width)}, that grid "
            "would make unrelated units look coupled."
        )
    return notes


def _refusal(recording: Recording, grids: Sequence[Grid], width: int, remedy: str | None) -> str:
    unsuitable = [grid for grid in grids if not suits(grid.step, width)]
    steps = " and ".join(dict.fromkeys(_in_ms(grid.step) for grid in unsuitable))
    rest = recording.spans.seconds - _seconds_in(recording, unsuitable)
    return (
        f"The spike times of {recording.source.name} lie on a grid of {steps}, as rounded times or "
        f"a camera's frames do. In bins of {_in_ms(width)}, that would make unrelated units look "
        "coupled"
        + (f", and the other {rest:,.1f} s hold too little to analyse. " if rest >= 0.05 else ". ")
        + (remedy or _name_a_bin(recording, grids, width))
    )


def _name_a_bin(recording: Recording, grids: Sequence[Grid], width: int) -> str:
    for other in sorted({suitable_width(grid, width) for grid in grids}):
        unsuitable = [grid for grid in grids if not suits(grid.step, other)]
        if not unsuitable or _enough(_without(recording, unsuitable), other):
            return f"Use --bin {other / MILLISECOND:.10g}ms, or give the times before rounding."
    return "No bin suits enough of it. Give the times before rounding."
