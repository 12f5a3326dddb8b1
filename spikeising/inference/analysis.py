"""The whole analysis of a recording, as plain data."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from spikeising.inference.binning import Binned
from spikeising.inference.checks.heldout import HeldOut, check_held_out
from spikeising.inference.checks.scores import Comparison
from spikeising.inference.checks.simulation import Simulated
from spikeising.inference.checks.surrogates import surrogate_edges
from spikeising.inference.drive.term import FittedTerm
from spikeising.inference.explanation import explain_pairs
from spikeising.inference.final_model import FinalModel, fit_final_model
from spikeising.inference.layers.evidence import pair_indices
from spikeising.inference.memory import halves_beside_the_whole, require_room
from spikeising.inference.network import (
    Network,
    choose_edges,
    count_without_drive,
    infer_network,
    regress,
)
from spikeising.inference.refit import refit_pairs
from spikeising.inference.regression import Regression
from spikeising.inference.settings import Settings
from spikeising.model.ising import Model
from spikeising.recording.electrodes import same_electrode
from spikeising.recording.transitions import count_flips
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import serial_blas, side_by_side
from spikeising.support.progress import step


class _Found(NamedTuple):
    """A network before its checks, with the regression behind its edges."""

    network: Network
    explained_by: Ints | None
    edges_without_drive: int | None
    regression: Regression


@dataclass(frozen=True)
class Analysis:
    """Everything that a fit finds. Arrays over pairs are in the order of `pair_units`.

    Attributes
    ----------
    settings, binned
        How the recording was fitted, and what was fitted.
    network
        The estimates and tests of every pair, in each layer.
    explained_by
        For each pair, the place in `terms` of the one that explains its functional coupling, or -1.
    model, terms
        The refitted model of the edges, and its drive terms.
    single_flips, simulated, held_out
        The paper's check, the check by simulation, and the checks on held-out time.
    edges_without_drive
        How many edges constant fields would give.
    surrogate_edges
        The number of edges in each shuffled copy.
    """

    settings: Settings
    binned: Binned
    network: Network
    explained_by: Ints | None
    model: Model
    terms: tuple[FittedTerm, ...] | None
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

        def find() -> _Found:
            with step("Fitting the network"):
                inferred = infer_network(binned.data, settings, threads, counting=True)
                network, regression = inferred.network, inferred.edges
                assert network.functional is not None
                explained_by = explain_pairs(
                    regression, network.functional.found, settings.directed
                )
            return _Found(network, explained_by, inferred.n_edges_without_drive, regression)

        return cls._checked(binned, settings, find, threads, executor)

    def with_threshold(self, threshold: str | float, threads: int | None = None) -> Self:
        """Choose the edges again from the same estimates, and redo the refit and the checks.

        Parameters
        ----------
        threshold : str or float
            "auto", "fdr", "gap", or a size of coupling. It applies to the edges alone.
        threads : int, optional
            The cores to use; by default all.

        Returns
        -------
        Result
            A new result. This one is unchanged.
        """
        settings, data = replace(self.settings, threshold=threshold), self.binned.data

        def find() -> _Found:
            selection = choose_edges(self.network.evidence, data, settings)
            network = replace(self.network, selection=selection)
            regression = replace(regress(data, settings, threads), common=network.common)
            without_drive = None
            if settings.drive == "auto":
                with step("Fitting without the drive terms"):
                    without_drive = count_without_drive(data, settings, threads)
            return _Found(network, self.explained_by, without_drive, regression)

        return self._checked(self.binned, settings, find, threads, None)

    @classmethod
    def _checked(
        cls,
        binned: Binned,
        settings: Settings,
        find: Callable[[], _Found],
        threads: int | None,
        executor: Executor | None,
    ) -> Self:
        data = binned.data
        require_room(data)
        n_beside = halves_beside_the_whole(data)

        def on_the_whole() -> tuple[Network, Ints | None, int | None, FinalModel]:
            network, explained_by, edges_without_drive, regression = find()
            with step("Refitting and simulating"):
                weights = refit_pairs(regression, network.selection.edges, settings.directed)
                final = fit_final_model(regression, weights, settings.seed)
            return network, explained_by, edges_without_drive, final

        def on_the_halves() -> HeldOut:
            with step("Checking each half against the other"):
                return check_held_out(data, settings, threads, at_once=n_beside == 2)

        if n_beside:
            whole, held_out = side_by_side([on_the_whole, on_the_halves], threads)
        else:
            with serial_blas():
                whole, held_out = on_the_whole(), on_the_halves()
        network, explained_by, edges_without_drive, final = whole
        copies = surrogate_edges(data, settings, threads, executor) if settings.surrogates else None
        return cls(
            settings=settings,
            binned=binned,
            network=network,
            explained_by=explained_by,
            model=final.model,
            terms=final.terms,
            single_flips=final.single_flips,
            simulated=final.simulated,
            held_out=held_out,
            edges_without_drive=edges_without_drive,
            surrogate_edges=copies,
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
    def n_pairs(self) -> int:
        """The number of pairs of fitted units; if directed, of directions."""
        return len(self.network.same_bin)

    @property
    def n_edges(self) -> int:
        """The number of pairs that are edges."""
        return int(self.network.selection.edges.sum())

    @cached_property
    def n_single_flips(self) -> int:
        """The number of transitions in which exactly one unit flips."""
        return int((count_flips(self.binned.data.spins, self.binned.data.rows) == 1).sum())

    @property
    def stimulus_controlled(self) -> bool:
        """Whether a stimulus's repeats were given and used."""
        return bool(self.binned.spans.conditions) and self.settings.drive == "auto"

    @cached_property
    def same_electrode(self) -> Bools | None:
        """For each pair, whether one electrode recorded both units. None if that is not known."""
        shared, (a, b) = same_electrode(self.binned.units), self.pair_units
        return None if shared is None else shared[self.fitted[a], self.fitted[b]]

    @property
    def has_first_checks(self) -> bool:
        """Whether the checks are those that were saved in format version 1."""
        return self.held_out.functional is None

    @property
    def verdict(self) -> str:
        """Of the edges: "no-evidence", "predictive" or "beyond-stimulus"."""
        edges, held_out = self.network.selection.edges, self.held_out
        recur = edges & (held_out.edges.all(axis=0) | self.has_first_checks)
        if not (recur.any() and held_out.is_clear):
            return "no-evidence"
        return "beyond-stimulus" if self.stimulus_controlled else "predictive"
