"""Model-free measures: rates, bursts and the spike time tiling coefficient (STTC)."""

from collections.abc import Sequence

import numpy as np

from spikeising.recording.grids import Grid
from spikeising.recording.screening import Screened, dithered
from spikeising.recording.spikes import TICKS_PER_SECOND, Recording, to_ticks
from spikeising.study.bursts import burst_measures
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

ACTIVE_HZ = 5 / 60
"""Five spikes a minute, the usual mark of an active electrode on a multi-well plate."""

TILE_SECONDS = 0.05
"""The tiling coefficient's usual window, to either side of a spike."""

_HARMLESS_STEP = to_ticks(0.011)

OF_SILENCE = dict.fromkeys(
    ["mean_rate_hz", "n_active_units", "bursts_per_minute", "electrode_bursts_per_minute"], 0.0
)
"""The measures of a well without spikes. It has no others."""


def screened_activity(screened: Screened) -> dict[str, float]:
    """`activity_measures` of all the recorded time, and the seconds too coarsely timed to test."""
    grids = [*screened.grids, *screened.grids_left_out]
    measures = activity_measures(screened.whole, screened.activity.n_spikes, grids)
    return measures | {"seconds_off_grid": screened.seconds_left_out}


def activity_measures(
    recording: Recording, n_spikes: Ints | None = None, grids: Sequence[Grid] = ()
) -> dict[str, float]:
    """Rates and bursts over all recorded time. They are zero if it is silent.

    `n_spikes` has each unit's count for the rates, if `recording` lacks the spikes of artefacts.
    `grids` are the stretches whose times are rounded.
    """
    kept = np.flatnonzero([not reason for reason in recording.units.excluded])
    spikes, seconds = [recording.spikes[unit] for unit in kept], recording.spans.seconds
    counts = np.array([len(ticks) for ticks in spikes]) if n_spikes is None else n_spikes[kept]
    rates = counts / seconds if len(kept) else np.zeros(1)
    spikes = [_off_the_grids(t, grids, recording.spans.bounds, n) for n, t in enumerate(spikes)]
    silent_seconds = seconds_in(recording.silences) - seconds_in(recording.rests)
    measures = {
        "seconds": seconds,
        "mean_rate_hz": rates.mean(),
        "n_active_units": np.count_nonzero(rates >= ACTIVE_HZ),
        **burst_measures(spikes, recording.spans, silent_seconds),
    }
    return {name: float(value) for name, value in measures.items()}


def _off_the_grids(ticks: Ints, grids: Sequence[Grid], bounds: Ints, seed: int) -> Ints:
    """Coarsely rounded times crowd into some bins, and would make bursts of independent units."""
    reach = np.zeros_like(ticks)
    for grid in grids:
        if grid.step > _HARMLESS_STEP:
            reach[slice(*np.searchsorted(ticks, [grid.start, grid.stop]))] = grid.step // 2
    return dithered(ticks, reach, bounds, seed) if reach.any() else ticks


def tiling_coefficients(
    spikes: Sequence[Ints], bounds: Ints, window: float = TILE_SECONDS
) -> Floats:
    """The spike time tiling coefficient (Cutts and Eglen, 2014) of every pair.

    Parameters
    ----------
    spikes : sequence of ndarray
        Each unit's sorted ticks, all within `bounds`.
    bounds : ndarray of int, shape (spans, 2)
        The time that was recorded, in ticks. A tile ends where its span does.
    window : float
        How far a tile reaches to either side of its spike, in seconds.

    Returns
    -------
    ndarray, shape (units, units)
        From -1 to 1. NaN for a unit without spikes.
    """
    counts, reach = np.array([len(ticks) for ticks in spikes]), int(to_ticks(window))
    pooled = np.concatenate(spikes)
    order = np.argsort(pooled, kind="stable")
    pooled, owners = pooled[order], np.repeat(np.arange(len(spikes), dtype=np.int32), counts)[order]
    near, tiled = np.zeros((len(spikes),) * 2), np.zeros((len(spikes), 1))
    for unit, ticks in enumerate(spikes):
        first, last = bounds[np.searchsorted(bounds[:, 0], ticks, side="right") - 1].T
        starts, stops = np.maximum(ticks - reach, first), np.minimum(ticks + reach + 1, last)
        starts[1:] = np.maximum(starts[1:], stops[:-1])
        tiled[unit] = (stops - starts).sum() / np.diff(bounds).sum()
        _count_owners(owners, *np.searchsorted(pooled, [starts, stops]), near[unit])
    with np.errstate(invalid="ignore"):
        near /= counts
        half = np.where(near * tiled == 1, 1, (near - tiled) / (1 - near * tiled))
    return (half + half.T) / 2


def seconds_in(bounds: Ints) -> float:
    """The total length of spans that are given in ticks."""
    return float(np.diff(bounds).sum() / TICKS_PER_SECOND)


@compiled
def _count_owners(owners: Ints, firsts: Ints, ends: Ints, counts: Floats) -> None:
    for tile in range(len(firsts)):
        for spike in range(firsts[tile], ends[tile]):
            counts[owners[spike]] += 1
