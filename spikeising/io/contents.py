"""What every reader returns."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spikeising.io.text.labels import natural_order
from spikeising.recording.spikes import Source
from spikeising.support.arrays import Floats


@dataclass(frozen=True)
class Train:
    """One unit's spikes, as the input has them.

    `observed` is (intervals, 2) on the clock of `times`, where the input says when this unit was
    recorded. A unit has one train for each `segment` ("trial" or "condition/trial"), until the
    segments are joined.
    """

    name: str
    times: NDArray[Any]
    group: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    position: Floats | None = None
    observed: Floats | None = None
    segment: str = ""


@dataclass(frozen=True)
class Contents:
    """The trains of one input, and what it says about them.

    `per_second` is the number of clock counts in a second, None if the input does not say.
    `certain` marks a clock that needs no check. `sample_rate` is a rate that the input mentions
    without saying that the times count samples. `start`, `stop` and the interval `tables` are in
    seconds. `separate` says that the groups are different networks. `repeats` names the table that
    holds trials by definition. A `binned` clock counts bins, whose size is `bin_size` once it is
    known. `files` are those that were read, where the input is more than one.
    """

    trains: list[Train]
    per_second: float | None = None
    certain: bool = False
    sample_rate: float | None = None
    start: float | None = None
    stop: float | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    separate: bool = False
    repeats: str = ""
    binned: bool = False
    bin_size: float | None = None
    files: tuple[Path, ...] = ()
    source: Source = field(default_factory=Source)

    def noting(self, *notes: str) -> "Contents":
        """The same, with more said of what was assumed or left out."""
        every = tuple(dict.fromkeys((*self.source.notes, *filter(None, notes))))
        return replace(self, source=replace(self.source, notes=every))

    @property
    def groups(self) -> list[str]:
        """The names of the groups, in natural order."""
        return sorted({train.group for train in self.trains} - {""}, key=natural_order)


def is_whole(values: NDArray[Any]) -> bool:
    """Whether every value that is not NaN is an integer."""
    return values.dtype.kind in "iub" or not np.any((values != np.rint(values)) & ~np.isnan(values))


def as_float64(times: NDArray[Any]) -> Floats:
    """Times in double precision, as they were meant."""
    if times.dtype == np.uint64:
        times = times.astype(np.int64)  # a negative sample that was stored without its sign
    if times.dtype == np.float32 and not is_whole(times):
        times = times.astype(str)  # 0.02 is meant, not 0.0199999996, which lies a bin earlier
    return times.astype(np.float64)
