"""A recording past the reader: integer spike times and the spans in which they count."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spikeising.support.arrays import Bools, Floats, Ints

TICKS_PER_SECOND = 10**9


def to_ticks(seconds: ArrayLike) -> Ints:
    """Round to whole nanoseconds, after which every comparison with a bin edge is exact."""
    return np.rint(np.asarray(seconds, dtype=np.float64) * TICKS_PER_SECOND).astype(np.int64)


@dataclass(frozen=True)
class Source:
    """Where a recording came from, and what its reader assumed or left out.

    `labels` holds what the input says of the whole recording, as text: its genotype, its age, or
    its well's treatment. `paths` are the files and folders that were read, so that nothing is
    written over them; they are not saved with a result.
    """

    name: str = "spike trains"
    format: str = "python"
    checksum: str = ""
    notes: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    paths: tuple[Path, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Units:
    """What the input says of each unit.

    `excluded` holds the reason for leaving a unit out, or "". `attributes` has one text per unit
    under each key (electrode, region, quality). `positions` is (units, 2 or 3), NaN if unknown,
    and `position_unit` is what they are measured in, or "" if the input does not say.
    """

    names: tuple[str, ...]
    excluded: tuple[str, ...]
    attributes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    positions: Floats | None = None
    position_unit: str = ""


@dataclass(frozen=True)
class Spans:
    """The time that is analysed: sorted, disjoint, half-open spans of ticks.

    `bounds` is (spans, 2). `loose` has the same shape and marks the ends that are only known from
    the first or last spike; the bin that holds such an end is kept, other partial bins are not.
    Bin edges count from `origins`: zero, or the start of the span's trial. `trials` gives each
    span's trial as an index into `conditions`, which is empty when there are no repeats.
    """

    bounds: Ints
    loose: Bools
    origins: Ints
    trials: Ints
    conditions: tuple[str, ...] = ()

    @classmethod
    def between(cls, bounds: ArrayLike) -> "Spans":
        """Spans with stated ends, in ticks, and no trials."""
        ticks = np.asarray(bounds, dtype=np.int64).reshape(-1, 2)
        zeros = np.zeros(len(ticks), dtype=np.int64)
        return cls(ticks, np.zeros(ticks.shape, dtype=bool), zeros, zeros)

    @property
    def seconds(self) -> float:
        """The total duration."""
        return float(np.diff(self.bounds).sum() / TICKS_PER_SECOND)


@dataclass(frozen=True)
class Recording:
    """One network's spikes: for each unit, its sorted int64 ticks inside `spans`."""

    spikes: tuple[Ints, ...]
    units: Units
    spans: Spans
    source: Source = field(default_factory=Source)
