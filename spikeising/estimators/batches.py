"""Fitting units a few at a time, which is all that other folders need to know of vector lanes.

Every array of a batch has its units on the last axis.
"""

import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from spikeising.estimators import kernels
from spikeising.estimators.lanes import LANES
from spikeising.estimators.problem import Design, Targets, layout_of
from spikeising.estimators.solver import Penalty, Solution, independent_start, solve
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import thread_map

PerUnit = TypeVar("PerUnit", bound=tuple)


def in_batches(units: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield each batch of `units`, and the same filled up by repeating its last unit."""
    for first in range(0, len(units), LANES):
        batch = units[first : first + LANES]
        yield batch, np.pad(batch, (0, LANES - len(batch)), mode="edge")


def map_batches(
    work: Callable[[Ints], PerUnit], n_units: int, threads: int | None, description: str
) -> PerUnit:
    """Do `work` on every batch of units, and join the arrays that it returns.

    Parameters
    ----------
    work : callable
        Takes the numbers of a batch's units, and returns a named tuple of arrays with those units
        on the last axis. The last batch is filled up by repeating its last unit.
    n_units : int
        The number of units in all.
    threads : int or None
        How many batches run at once. None uses every core.
    description : str
        What the progress bar says.

    Returns
    -------
    named tuple
        Of the same kind, with one row for each unit on the first axis of every array.
    """
    batches = [full for _, full in in_batches(np.arange(n_units))]
    joined: list[Any] = []
    lock = threading.Lock()

    # Some arrays have a value for every bin, so a batch's own are dropped as soon as it is done.
    def work_and_store(units: Ints) -> None:
        done = work(units)
        with lock:
            if not joined:
                joined.append(_room_for(done, n_units))
        _store(done, joined[0], slice(units.min(), units.max() + 1))

    thread_map(work_and_store, batches, threads, description)
    return joined[0]


def _room_for(done: Any, n_units: int) -> Any:
    """Empty arrays like a batch's, in the same named tuples, with all units on the first axis."""
    if isinstance(done, tuple):
        return type(done)(*(_room_for(part, n_units) for part in done))
    return np.empty((n_units, *done.shape[:-1]), done.dtype)


def _store(done: Any, joined: Any, units: slice) -> None:
    if isinstance(done, tuple):
        for part, whole in zip(done, joined, strict=True):
            _store(part, whole, units)
    else:
        joined[units] = np.moveaxis(done, -1, 0)[: units.stop - units.start]


class Batch:
    """The regressions of a few units on one design. Coefficients are (layout.size, units).

    Parameters
    ----------
    design : Design
        The inputs and shared covariates.
    inputs : sparse array, shape (rows, inputs)
        The design's 0/1 matrix, by column.
    targets : Targets
        What the units did, and their own covariates.
    update_rate : float or None
        Gamma if it is known, or None if it is to be estimated.

    Attributes
    ----------
    layout : Layout
        The places of the coefficients.
    start : ndarray
        The coefficients of units without inputs or covariates.
    """

    def __init__(
        self, design: Design, inputs: sparse.csc_array, targets: Targets, update_rate: float | None
    ) -> None:
        self._design, self._inputs, self.targets = design, inputs, targets
        self.layout = layout_of(design, targets)
        self.start = independent_start(design, targets, update_rate)

    def solve(self, penalty: Penalty, start: Floats, screening: bool, tolerance: float) -> Solution:
        """Minimise the loss, on only those columns of the design that can matter."""
        used, design, targets = self._narrowed((penalty.free | (start != 0)).any(axis=1))
        ridge, centre = (np.broadcast_to(a, start.shape) for a in (penalty.ridge, penalty.centre))
        narrow = Penalty(penalty.free[used], ridge[used], centre[used], penalty.l1)
        solution = solve(
            design, targets, narrow, start[used], screening=screening, tolerance=tolerance
        )
        coefficients = start.copy()
        coefficients[used] = solution.coefficients
        return Solution(coefficients, solution.violation)

    def log_odds(self, coefficients: Floats) -> Floats:
        """Return the log-odds of being active after an update, (rows, units)."""
        used, design, targets = self._narrowed((coefficients != 0).any(axis=1))
        return kernels.predict(design, targets.own, np.ascontiguousarray(coefficients[used]))

    def flip_chances(self, coefficients: Floats) -> Floats:
        """Return the probability of a flip in each row, (rows, units)."""
        rates = np.exp(coefficients[self.layout.log_rate]).astype(np.float32)
        return rates / (1 + np.exp(self.targets.signs * self.log_odds(coefficients)))

    def information(self, coefficients: Floats, log_odds: Floats) -> Floats:
        """Return the likelihood's Fisher information, (units, size, size)."""
        information, _ = kernels.curvature(
            self._design,
            self.targets,
            log_odds,
            coefficients[[self.layout.log_rate]],
            np.zeros((1, LANES)),
            screening=False,
            with_pairs=True,
        )
        return information

    def likelihood_lost(self, coefficients: Floats, log_odds: Floats, removed: Floats) -> Floats:
        """Return the log-likelihood lost by taking `removed` off each input's weight alone."""
        log_rates = coefficients[[self.layout.log_rate]]
        return kernels.losses_without(self._design, self.targets, log_odds, log_rates, removed)

    def _narrowed(self, needed: Bools) -> tuple[Ints, Design, Targets]:
        """The places that remain, and the problem without most columns that are not `needed`."""
        layout, design, targets = self.layout, self._design, self.targets
        kept = np.ones(layout.size, dtype=bool)
        # Leaving columns out means copying the others, which only pays if many go.
        if needed[layout.inputs].sum() <= layout.n_inputs / 2:
            kept[layout.inputs] = needed[layout.inputs]
            design = design.with_columns(self._inputs[:, np.flatnonzero(kept[layout.inputs])])
        if needed[layout.shared].sum() < layout.n_shared / 2:
            kept[layout.shared] = needed[layout.shared]
            with_constant = np.append(True, kept[layout.shared])
            design = design._replace(shared=design.shared.compress(with_constant, axis=1))
        if needed[layout.own].sum() < layout.n_own / 2:
            kept[layout.own] = needed[layout.own]
            targets = targets._replace(own=targets.own.compress(kept[layout.own], axis=1))
        return np.flatnonzero(kept), design, targets
