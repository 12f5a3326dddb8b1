"""A shared rhythm: its phase, as the other units' spikes show it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from spikeising.inference.drive.rhythm_search import SharedRhythm
from spikeising.inference.drive.term import DriveTerm, FittedTerm
from spikeising.recording.spikes import TICKS_PER_SECOND
from spikeising.recording.spins import Bins
from spikeising.support.arrays import Floats, Ints

# The sd of the window in which spikes vote. A longer one would lose a rhythm that wanders.
_PERIODS = 0.8
# The covariates fade where the amplitude is under this share of its usual size.
_FADING = 0.5


_COLUMNS = ("cosine", "sine", "cosine of twice the phase", "sine of twice the phase")


class Rhythms(DriveTerm):
    """The cosine and sine of each rhythm's phase in the predicted bin, and of twice that phase.

    `selves`, (units, units), marks the units whose spikes must not vote on each unit's phase: the
    unit itself, and any that is the same cell.
    """

    name = "rhythm"

    def __init__(
        self,
        rhythms: Sequence[SharedRhythm],
        spikes: tuple[Ints, ...],
        bins: Bins,
        training: Ints,
        selves: sparse.csc_array,
    ) -> None:
        self._hertz = tuple(rhythm.hertz for rhythm in rhythms)
        self._phases = [_Phase(rhythm, spikes, bins, training, selves) for rhythm in rhythms]
        named = [f"{hertz:.0f} Hz" for hertz in self._hertz]
        kind = "a shared rhythm" if len(named) == 1 else "shared rhythms"
        self.description = f"{kind} at {' and '.join(named)}"
        self.own_columns = tuple(f"{hertz} {column}" for hertz in named for column in _COLUMNS)
        self.concurrent_columns = self.own_columns

    def fitted(self, weights: Floats) -> FittedTerm:
        """Return this term with its `weights` and its frequencies."""
        return replace(super().fitted(weights), hertz=self._hertz)

    def fill_own(self, units: Ints, activity: Floats, rows: Ints, own: Floats, first: int) -> None:
        """Write the phases that the other units give."""
        for rhythm in self._phases:
            phase = rhythm.without(units)[rows + 1]
            for values in (phase.real, phase.imag, (phase * phase).real, (phase * phase).imag):
                own[:, first] = values
                first += 1


class _Phase:
    """One rhythm's phase in each bin, as a complex number that fades with the amplitude."""

    def __init__(
        self,
        rhythm: SharedRhythm,
        spikes: tuple[Ints, ...],
        bins: Bins,
        training: Ints,
        selves: sparse.csc_array,
    ) -> None:
        self._hertz = rhythm.hertz
        self._width = _PERIODS / rhythm.hertz / bins.seconds
        self._carrier = self._turned(bins.starts + bins.width // 2)[:, None]
        self._selves = selves[rhythm.units].astype(np.float32)
        voters = [spikes[unit] for unit in rhythm.units]
        counts = [len(ticks) for ticks in voters]
        ticks = np.concatenate(voters)
        votes = np.repeat(rhythm.weights, counts) * self._turned(ticks).conj()
        places = bins.locate(ticks), np.repeat(np.arange(len(voters)), counts)
        self._votes = sparse.csc_array((votes, places), (len(bins), len(voters)), np.complex64)
        self._total = self._smoothed(self._votes.sum(axis=1)[:, None])
        self._floor = _FADING**2 * np.square(np.abs(self._total[training])).mean() + 1e-30

    def without(self, units: Ints) -> np.ndarray:
        """(bins, units), each from the votes of the other units."""
        others = self._total - self._smoothed((self._votes @ self._selves[:, units]).toarray())
        return others * (self._carrier / np.sqrt(np.square(np.abs(others)) + self._floor))

    def _turned(self, ticks: Ints) -> np.ndarray:
        return np.exp(2j * np.pi * self._hertz / TICKS_PER_SECOND * ticks).astype(np.complex64)

    def _smoothed(self, votes: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(votes, self._width, axis=0, mode="constant", truncate=3)
