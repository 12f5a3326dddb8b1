"""The regression of each unit's next spin on all starting spins and on the drive."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spikeising.estimators.batches import Batch, PerUnit, map_batches
from spikeising.estimators.problem import Design, Targets
from spikeising.estimators.solver import Penalty, Solution
from spikeising.inference.drive.bursts import Bursts
from spikeising.inference.drive.terms import Drive
from spikeising.recording.spins import Spins
from spikeising.recording.transitions import count_flips, outcomes
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import count_cores

TOLERANCE = 0.03
"""The optimality violation at which a fit stops, in standard errors."""

COUPLING_RIDGE = 1 / 2.0**2
"""A prior of sd 2 on the log-odds keeps a coupling finite when two units never meet."""

_FIELD_TOLERANCE = 0.1
_DRIVE_RIDGE = 1.0
_INTERCEPT_RIDGE = 0.01
_WORKING_MEMORY = 8e9


@dataclass(frozen=True)
class Regression:
    """The transitions that start in the bins `rows`, as the solver takes them.

    `uncoupled` keeps the coefficients of the units without couplings, once they are known.
    """

    spins: Spins
    rows: Ints
    drive: Drive
    transitions: str
    threads: int | None
    uncoupled: Floats | None = None

    @cached_property
    def activity(self) -> Any:
        """The starting states, sparse by unit."""
        return self.spins.activity[self.rows].astype(np.float32).tocsc()

    @cached_property
    def design(self) -> Design:
        return Design.of(self.activity, self.drive.shared(self.rows))

    @cached_property
    def n_flips(self) -> Ints:
        return count_flips(self.spins, self.rows)

    def on_all(self, rows: Ints) -> "Regression":
        """The same covariates, with what they have learnt, on every transition of `rows`."""
        if rows is self.rows and self.transitions == "all":
            return self
        return replace(self, rows=rows, transitions="all", uncoupled=None)

    def map(self, work: Callable[["TargetUnits"], PerUnit], description: str) -> PerUnit:
        """Do `work` on all units, a batch at a time, and join the arrays that it returns.

        `work` returns a named tuple of arrays with the units last; the result has the units first.
        """
        n_units = self.spins.n_units
        per_thread = 800 * len(self.spins.bins) + 200 * n_units**2
        threads = min(count_cores(self.threads), 1 + int(_WORKING_MEMORY // per_thread))
        return map_batches(
            lambda units: work(TargetUnits(self, units)), n_units, threads, description
        )


class CommonCoupling(NamedTuple):
    """What is known of the coupling that all inputs of a unit have in common, which is drive."""

    value: Floats
    variance: Floats


class TargetUnits(Batch):
    """A batch of the units whose next spins a regression predicts.

    Coefficients are (layout.size, units) arrays on the scale of the log-odds.
    """

    def __init__(self, regression: Regression, units: Ints) -> None:
        self.regression, self.units = regression, units
        rows, drive = regression.rows, regression.drive
        activity = regression.spins.of_units(units)
        self.before, self.after = activity.take(rows, 0), activity.take(rows + 1, 0)
        flips, stays = outcomes(self.before, self.after, regression.n_flips, regression.transitions)
        targets = Targets.of(self.before, flips, stays, drive.own(units, activity, rows))
        self.hidden_updates = regression.transitions != "flips-only"
        update_rate = None if self.hidden_updates else 1.0
        super().__init__(regression.design, regression.activity, targets, update_rate)
        # Without drive these are empty, and whatever is done to them does nothing.
        self.common = drive.places(Bursts.name, "starting count")
        self.same_bin = drive.places(Bursts.name, "predicted")

    @property
    def every_input(self) -> Bools:
        """All inputs but the unit itself, (inputs, units)."""
        return np.arange(self.layout.n_inputs)[:, None] != self.units

    def penalty(self, inputs: Bools | bool, common: CommonCoupling | None = None) -> Penalty:
        """Return weak ridges, with the couplings from `inputs` free and the others held."""
        layout = self.layout
        free, ridge = np.ones(self.start.shape, dtype=bool), np.full(self.start.shape, _DRIVE_RIDGE)
        free[layout.inputs], free[layout.log_rate] = inputs, self.hidden_updates
        ridge[layout.inputs] = COUPLING_RIDGE
        ridge[[layout.intercept, layout.log_rate]] = _INTERCEPT_RIDGE
        centre = self.start.copy()
        if common is not None:
            centre[self.common], ridge[self.common] = common.value, 1 / common.variance
        return Penalty(free, ridge, centre)

    def fit(
        self, penalty: Penalty, start: Floats, screening: bool = False, tolerance: float = TOLERANCE
    ) -> Solution:
        """Maximise the likelihood, or with `screening` minimise D-RISE."""
        return self.solve(penalty, start, screening, tolerance)

    def fit_fields(self, start: Floats, same_bin: bool = True) -> Floats:
        """Fit all but the couplings, which stay as in `start`. Nothing here is tested, so the
        tolerance is wider."""
        penalty, start = self.penalty(inputs=False), start.copy()
        if not same_bin:
            penalty.free[self.same_bin], start[self.same_bin] = False, 0
        return self.fit(penalty, start, tolerance=_FIELD_TOLERANCE).coefficients

    def uncoupled(self) -> Floats:
        """The fit of the drive and fields alone."""
        if self.regression.uncoupled is not None:
            return self.regression.uncoupled[self.units].T.copy()
        return self.fit_fields(self.start)
