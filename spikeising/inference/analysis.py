"""The whole analysis of a recording, as plain data."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spikeising.estimators.states import MAX_UNITS
from spikeising.inference.checks.heldout import HeldOut, check_held_out
from spikeising.inference.checks.scores import Comparison
from spikeising.inference.checks.simulation import Simulated
from spikeising.inference.checks.surrogates import surrogate_edges
from spikeising.inference.drive.covariates import sample_covariates
from spikeising.inference.drive.stimulus import repeated_rows
from spikeising.inference.final_model import fit_final_model
from spikeising.inference.layers.evidence import pair_indices, pair_values
from spikeising.inference.network import Data, Network, choose_edges, infer_network, regress
from spikeising.inference.refit import refit_edges
from spikeising.inference.regression import Regression
from spikeising.inference.settings import Settings
from spikeising.model.ising import Model
from spikeising.recording.duplicates import find_duplicates
from spikeising.recording.spikes import Recording, Source, Spans, Units
from spikeising.recording.spins import MIN_ONSETS, Bins, bin_spikes, reasons_to_exclude
from spikeising.recording.transitions import count_flips
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError
from spikeising.support.progress import step

STANDARD_ERRORS_OF_GAIN = 2


@dataclass(frozen=True)
class Binned:
    """A recording after binning. `units` and `n_spikes` cover every unit that was read, and `data`
    only those that are not excluded."""

    source: Source
    units: Units
    n_spikes: Ints
    spans: Spans
    data: Data
    covariates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Analysis:
    """Everything that a fit finds. Arrays over pairs are in the order of `pair_units`.

    `model` is thresholded and refitted. `same_bin` is the correlation that it leaves within a bin.
    `single_flips` is the paper's check. `surrogate_edges` has a count for each shuffled copy.
    """

    settings: Settings
    binned: Binned
    network: Network
    model: Model
    same_bin: Floats
    single_flips: Comparison
    simulated: Simulated
    held_out: HeldOut
    edges_without_drive: int | None
    surrogate_edges: Ints | None

    @classmethod
    def of(
        cls,
        binned: Binned,
        settings: Settings,
        threads: int | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Find the network, refit it and check it."""
        with step("Fitting the network"):
            network, regression = infer_network(binned.data, settings, threads)
        return cls._checked(binned, settings, network, regression, executor)

    def with_threshold(self, threshold: str | float, threads: int | None = None) -> Self:
        """Choose the edges again from the same estimates, and redo the refit and the checks."""
        settings, data = replace(self.settings, threshold=threshold), self.binned.data
        selection = choose_edges(self.network.evidence, data, settings)
        network = replace(self.network, selection=selection)
        return self._checked(self.binned, settings, network, regress(data, settings, threads), None)

    @classmethod
    def _checked(
        cls,
        binned: Binned,
        settings: Settings,
        network: Network,
        regression: Regression,
        executor: Executor | None,
    ) -> Self:
        data, threads = binned.data, regression.threads
        with step("Refitting and simulating"):
            weights = refit_edges(regression, network, settings.directed)
            final = fit_final_model(regression, weights, settings.seed)
        with step("Checking each half against the other"):
            held_out = check_held_out(data, settings, threads)
        without_drive = None
        if settings.drive == "auto":
            with step("Fitting without the drive term"):
                plain, _ = infer_network(data, replace(settings, drive="none"), threads)
            without_drive = int(plain.selection.edges.sum())
        return cls(
            settings,
            binned,
            network,
            final.model,
            pair_values(final.same_bin, settings.directed),
            final.single_flips,
            final.simulated,
            held_out,
            without_drive,
            surrogate_edges(data, settings, threads, executor) if settings.surrogates else None,
        )

    @cached_property
    def fitted(self) -> Ints:
        """The places of the fitted units among all that were read."""
        return np.flatnonzero([not reason for reason in self.binned.units.excluded])

    @cached_property
    def names(self) -> list[str]:
        """The fitted units, in the order of the model's rows."""
        return [self.binned.units.names[unit] for unit in self.fitted]

    @property
    def positions(self) -> Floats | None:
        """Of the fitted units."""
        positions = self.binned.units.positions
        return None if positions is None else positions[self.fitted]

    @property
    def pair_units(self) -> tuple[Ints, Ints]:
        """The model's rows for units a and b of each pair."""
        return pair_indices(self.model.n_units, self.settings.directed)

    @property
    def n_edges(self) -> int:
        return int(self.network.selection.edges.sum())

    @cached_property
    def n_single_flips(self) -> int:
        return int((count_flips(self.binned.data.spins, self.binned.data.rows) == 1).sum())

    @property
    def stimulus_controlled(self) -> bool:
        return bool(self.binned.spans.conditions) and self.settings.drive == "auto"

    @property
    def verdict(self) -> str:
        """One of "no-evidence", "predictive" and "beyond-stimulus"."""
        predicts = self.held_out.gain > STANDARD_ERRORS_OF_GAIN * self.held_out.gain_error
        if not (self.n_edges and predicts):
            return "no-evidence"
        return "beyond-stimulus" if self.stimulus_controlled else "predictive"


def bin_recording(
    recording: Recording,
    settings: Settings,
    covariates: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
) -> Binned:
    """Bin the spikes, leave out the units that cannot be fitted, and look for duplicates."""
    if covariates and settings.drive == "none":
        raise InputError(
            "Covariates are part of the drive term. Leave them out, or keep the drive."
        )
    bins = Bins.over(recording.spans, settings.bin_size)
    spins, n_spikes = bin_spikes(recording, bins)
    rows = repeated_rows(bins) if bins.conditions else bins.rows
    reasons = zip(recording.units.excluded, reasons_to_exclude(spins), strict=True)
    excluded = tuple(given or found for given, found in reasons)
    fitted = np.flatnonzero([not reason for reason in excluded])
    _require_network(len(fitted), recording)
    data = Data(
        spins.select(fitted),
        rows,
        sample_covariates(covariates, bins) if covariates else None,
        find_duplicates([recording.spikes[unit] for unit in fitted]),
    )
    units = replace(recording.units, excluded=excluded)
    return Binned(recording.source, units, n_spikes, recording.spans, data, tuple(covariates or ()))


def _require_network(n_usable: int, recording: Recording) -> None:
    found = f"{recording.source.name} has {n_usable:,} usable units of {len(recording.spikes):,}"
    if n_usable < 2:
        raise InputError(
            f"{found}, and a network needs two. A unit must turn on and off {MIN_ONSETS} times. "
            "Select more time or more units, and check the time unit and --bin."
        )
    if n_usable > MAX_UNITS:
        raise InputError(f"{found}, and the limit is {MAX_UNITS:,}. Use --units or --group.")
