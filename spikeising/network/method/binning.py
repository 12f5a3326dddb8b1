"""From a screened recording to what a fit sees: binning, and leaving out unusable units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spikeising.network.method.data import Data
from spikeising.network.method.drive.covariates import sample_covariates
from spikeising.network.method.drive.stimulus import repeated_rows
from spikeising.network.method.settings import Settings
from spikeising.recording.duplicates import find_duplicates
from spikeising.recording.refractory import Refractoriness, check_refractoriness
from spikeising.recording.screening import Screened
from spikeising.recording.signals import Signal, within_signals
from spikeising.recording.spikes import Activity, Recording, Source, Spans, Units
from spikeising.recording.spins import MIN_ONSETS, Bins, bin_spikes, reasons_to_exclude
from spikeising.support.arrays import Ints
from spikeising.support.errors import InputError, TooQuietError, flag

MAX_UNITS = 2000
"""Memory grows with the square of the number of units, and time by up to its fourth power."""


@dataclass(frozen=True)
class Binned:
    """A recording after binning.

    Attributes
    ----------
    source, spans
        Where it came from, and the time that was used.
    units, n_spikes, refractoriness
        These cover every unit that was read.
    data
        This covers only the units that are not excluded.
    covariates
        The names of the user's covariates.
    seconds_off_grid
        The time that was left out because its spike times lie on a grid that does not suit the bin.
    n_artefacts
        The number of events on many channels at once that were left out.
    activity
        All spikes and time that were recorded, whereas `n_spikes` counts those in the bins.

    `refractoriness`, `seconds_off_grid` and `n_artefacts` are None if a saved result lacks them.
    """

    source: Source
    spans: Spans
    units: Units
    n_spikes: Ints
    refractoriness: Refractoriness | None
    data: Data
    covariates: tuple[str, ...]
    seconds_off_grid: float | None
    n_artefacts: int | None
    activity: Activity


def bin_recording(
    screened: Screened, settings: Settings, covariates: Sequence[Signal] = ()
) -> Binned:
    """Bin the spikes, leave out units that cannot be fitted, and look for duplicates."""
    if covariates and settings.drive == "none":
        raise InputError(
            "Covariates are part of the drive term. Leave them out, or keep the drive."
        )
    recording = within_signals(screened.recording, covariates, settings.bin_size)
    bins = Bins.over(recording.spans, settings.bin_size)
    spins, n_spikes = bin_spikes(recording, bins)
    rows = repeated_rows(bins) if bins.conditions else bins.rows
    reasons = zip(recording.units.excluded, reasons_to_exclude(spins), strict=True)
    excluded = tuple(given or found for given, found in reasons)
    fitted = np.flatnonzero([not reason for reason in excluded])
    _require_network(len(fitted), recording)
    spikes = tuple(bins.within(recording.spikes[unit]) for unit in fitted)
    data = Data(
        spins=spins.select(fitted),
        rows=rows,
        covariates=sample_covariates(covariates, bins) if covariates else (),
        duplicates=find_duplicates(spikes, grids=screened.grids),
        spikes=spikes,
        grid=screened.grid,
    )
    return Binned(
        source=recording.source,
        spans=recording.spans,
        units=replace(recording.units, excluded=excluded),
        n_spikes=n_spikes,
        refractoriness=check_refractoriness(recording.spikes, grids=screened.grids),
        data=data,
        covariates=tuple(signal.name for signal in covariates),
        seconds_off_grid=screened.seconds_left_out,
        n_artefacts=screened.n_artefacts,
        activity=screened.activity,
    )


def _require_network(n_usable: int, recording: Recording) -> None:
    found = f"{recording.source.name} has {n_usable:,} usable units of {len(recording.spikes):,}"
    if n_usable < 2:
        raise TooQuietError(
            f"{found}, and a network needs two. A unit must turn on and off {MIN_ONSETS} times. "
            f"Select more time or more units, and check the time unit and {flag('bin_size')}."
        )
    if n_usable > MAX_UNITS:
        raise InputError(
            f"{found}, and the limit is {MAX_UNITS:,}. Use {flag('units')} or {flag('group')}."
        )
