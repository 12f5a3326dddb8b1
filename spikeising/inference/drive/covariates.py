"""Covariates of the user's own, such as running speed or the sine and cosine of a phase."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from spikeising.inference.data import Covariate
from spikeising.inference.drive.term import DriveTerm
from spikeising.recording.spikes import TICKS_PER_SECOND
from spikeising.recording.spins import Bins
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

_SLACK_SAMPLES = 2


class UserCovariate(DriveTerm):
    """A signal that the user measured."""

    measured = True

    def __init__(self, covariate: Covariate, training: Ints, name_is_taken: bool = False) -> None:
        self.name = self.description = covariate.name + " (covariate)" * name_is_taken
        values = covariate.values
        self.shared_columns = tuple(str(column) for column in range(values.shape[1]))
        self._values = values - values[training].mean(axis=0)
        spread = self._values[training].std(axis=0)
        self._values /= np.where(spread > 0, spread, np.inf)

    def shared(self, rows: Ints) -> Floats:
        """Return the standardised signal in the predicted bin."""
        return self._values[rows + 1]


def sample_covariates(
    signals: Mapping[str, tuple[ArrayLike, ArrayLike]], bins: Bins
) -> tuple[Covariate, ...]:
    """Each signal, a pair of times in seconds and values, at the centres of the bins."""
    centres = bins.starts / TICKS_PER_SECOND + bins.seconds / 2
    sampled = []
    for name, signal in signals.items():
        times, values = (np.asarray(part, dtype=float) for part in signal)
        if times.ndim != 1 or len(times) < 2 or values.shape[:1] != times.shape or values.ndim > 2:
            raise InputError(
                f"The covariate {name!r} has times of shape {times.shape} and values of shape "
                f"{values.shape}. Give one value, or one row of values, for each time."
            )
        if not (np.isfinite(values).all() and np.isfinite(times).all()):
            raise InputError(f"The covariate {name!r} has missing values. Drop or fill them.")
        if (np.diff(times) <= 0).any():
            raise InputError(f"The times of the covariate {name!r} do not rise. Sort them.")
        slack = _SLACK_SAMPLES * max(np.median(np.diff(times)), bins.seconds)
        if centres[0] < times[0] - slack or centres[-1] > times[-1] + slack:
            raise InputError(
                f"The covariate {name!r} covers {times[0]:g} to {times[-1]:g} s, and the recording "
                f"{centres[0]:g} to {centres[-1]:g} s. Give its times in seconds on the spikes' "
                "clock, or narrow the fit with start and stop."
            )
        columns = [np.interp(centres, times, part) for part in values.reshape(len(times), -1).T]
        sampled.append(Covariate(str(name), np.column_stack(columns)))
    return tuple(sampled)
