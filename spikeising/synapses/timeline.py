"""Spikes on one clock of 1 ms bins, with the spans laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spikeising.recording.duplicates import MILLISECOND, time_grid
from spikeising.recording.spikes import Spans
from spikeising.support.arrays import Bools, Ints
from spikeising.support.errors import InputError
from spikeising.synapses.lags import REACH

BLOCK = 8
MOST_HOURS = 24


@dataclass(frozen=True)
class Timeline:
    """Each unit's spikes, at most one to a bin, as `ticks` and as `bins`.

    `observed` marks the bins inside a span. Spans are further apart than any lag, and the number
    of bins is a multiple of BLOCK.
    """

    ticks: tuple[Ints, ...]
    bins: tuple[Ints, ...]
    observed: Bools


def lay_out(spikes: Sequence[Ints], spans: Spans) -> Timeline:
    """Bin the spikes, or refuse times that cannot show a synapse."""
    grid = time_grid(spikes)
    if grid > 1.1 * MILLISECOND:
        raise InputError(
            f"its spike times lie on a grid of {grid / MILLISECOND:.3g} ms, and synapses need "
            "1 ms or finer. Give the times before binning, check --time-unit and --sample-rate, "
            "or use `spikeising fit` for slower couplings."
        )
    first, last = spans.bounds[:, 0] // MILLISECOND, (spans.bounds[:, 1] - 1) // MILLISECOND
    lengths = last - first + 1
    stops = np.cumsum(lengths + 2 * REACH)
    if stops[-1] - 2 * REACH > MOST_HOURS * 3_600_000:
        raise InputError(
            f"it lasts {stops[-1] / 3.6e6:,.1f} hours, and the limit for synapses is {MOST_HOURS}. "
            "Check --time-unit, or choose a part with --start and --stop."
        )
    starts = stops - lengths
    observed = np.zeros((stops[-1] // BLOCK + REACH) * BLOCK, dtype=bool)
    for start, stop in zip(starts, stops, strict=True):
        observed[start:stop] = True

    rng = np.random.default_rng(0)
    ticks = []
    for times in spikes:
        span = np.searchsorted(spans.bounds[:, 0], times, side="right") - 1
        # Times on a grid would comb the correlogram, or fill only one half of lag zero.
        spread = MILLISECOND if np.ptp(times % MILLISECOND) == 0 else grid or 1
        moved = times + (starts - first)[span] * MILLISECOND + rng.integers(spread, size=len(span))
        moved = np.minimum(moved, stops[span] * MILLISECOND - 1)
        ticks.append(moved[np.unique(moved // MILLISECOND, return_index=True)[1]])
    return Timeline(tuple(ticks), tuple(times // MILLISECOND for times in ticks), observed)
