"""Simulated cultures whose couplings are known, to try a study on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spikeising.io import write_mea
from spikeising.model.dynamics import hidden_updates
from spikeising.model.ising import Model
from spikeising.model.planted import slow_drive, spike_times
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.support.output import write_csv
from spikeising.support.staging import staged

_SIDE, _PITCH, _BIN, _UPDATE_RATE = 5, 100.0, 0.02, 0.7
_TUNING_ROUNDS, _TUNING_BINS = 12, 3000


@dataclass(frozen=True)
class Culture:
    """Twenty-five cells on a square grid, 100 µm apart, in which neighbours excite each other.

    Parameters
    ----------
    coupling : float
        The mean J between neighbours. It varies by a tenth between cultures.
    inhibitory : float
        The share of those couplings that is negative instead.
    rate : float
        The typical cell's rate in Hz. It varies between cells and between cultures.
    detected : float
        The share of the spikes that is recorded.
    n_units : int
        How many of the cells are recorded.
    seconds : float
        The length of the recording.
    drive : float
        The strength of a slow input that all cells share, on the scale of the fields.
    """

    coupling: float = 0.2
    inhibitory: float = 0.0
    rate: float = 3.0
    detected: float = 1.0
    n_units: int = 16
    seconds: float = 300.0
    drive: float = 0.2

    def record(self, rng: np.random.Generator) -> tuple[list[Floats], Floats]:
        """Grow one such culture. Returns its units' spike times in seconds, and their positions."""
        places = np.argwhere(np.ones((_SIDE, _SIDE))) * _PITCH
        neighbours = np.linalg.norm(places[:, None] - places, axis=2) == _PITCH
        couplings = np.triu(neighbours * rng.uniform(0.5, 1.5, neighbours.shape))
        couplings *= np.where(rng.random(couplings.shape) < self.inhibitory, -1, 1)
        couplings = (couplings + couplings.T) * self.coupling * rng.lognormal(0, 0.1)
        rates = self.rate * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.3, len(places))
        n_bins = round(self.seconds / _BIN)
        drive = slow_drive(n_bins, len(places), 1, rng, strength=self.drive)
        wanted = 2 * np.minimum(rates * _BIN, 0.5) - 1
        fields = np.arctanh(wanted) - couplings @ wanted
        for attempt in range(_TUNING_ROUNDS):
            model = Model.of(couplings, fields, _UPDATE_RATE)
            some = drive[rng.integers(n_bins, size=_TUNING_BINS)]
            local = model.local_fields(hidden_updates(model, _TUNING_BINS, rng, some)) + some
            reached = np.arctanh(0.9999 * np.tanh(local).mean(axis=0))
            fields = fields + (np.arctanh(wanted) - reached) / (2 + attempt / 3)
        spins = hidden_updates(Model.of(couplings, fields, _UPDATE_RATE), n_bins, rng, drive)
        units = np.sort(rng.choice(len(places), self.n_units, replace=False))
        trains = spike_times(spins[:, units], _BIN, rng)
        return [times[rng.random(len(times)) < self.detected] for times in trains], places[units]


def write_study(
    folder: str | Path, groups: dict[str, Culture], n_each: int = 6, seed: int = 0
) -> Path:
    """Simulate groups of cultures, and write their recordings with a sheet.

    Parameters
    ----------
    folder : str or Path
        It is made if need be. No file in it is replaced.
    groups : dict of str to Culture
        Each group's kind of culture, by the name that it gets in the sheet's column `group`.
    n_each : int, default 6
        The number of cultures in a group.
    seed : int, default 0
        The same seed gives the same spikes.

    Returns
    -------
    Path
        The sheet, for `compare_groups`.

    Examples
    --------
    >>> write_study("cultures", {"WT": Culture(seconds=10)}, n_each=1).as_posix()
    'cultures/sheet.csv'
    """
    if n_each < 1 or not groups:
        raise InputError("A study needs a group, and one or more cultures in each.")
    rng = np.random.default_rng(seed)
    rows: list[dict[str, str]] = []
    with staged(Path(folder), tracked=False) as stage:
        for group, culture in groups.items():
            for _ in range(n_each):
                name, (trains, places) = f"culture{len(rows) + 1}.h5", culture.record(rng)
                names = [f"u{unit}" for unit in range(len(trains))]
                write_mea(stage / name, trains, names, (0, culture.seconds), places)
                rows.append({"recording": name, "group": group})
        write_csv(pd.DataFrame(rows), stage / "sheet.csv")
    return Path(folder) / "sheet.csv"
