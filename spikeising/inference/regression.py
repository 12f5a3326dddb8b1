"""The regression of each unit's next spin on all starting spins and on the drive."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from spikeising.estimators.batches import Batch, PerUnit, map_batches
from spikeising.estimators.problem import Design, Targets
from spikeising.estimators.solver import Penalty, Solution
from spikeising.inference.drive.bursts import Bursts
from spikeising.inference.drive.term import DriveTerm
from spikeising.inference.drive.terms import Drive
from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.recording.spins import Spins
from spikeising.recording.transitions import count_flips, outcomes
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import count_cores

TOLERANCE = 0.03
"""The optimality violation at which a fit stops, in standard errors."""

COUPLING_RIDGE = 1 / 2.0**2
"""A prior of sd 2 on the log-odds keeps a coupling finite when two units never meet."""

ROUGHLY = 0.5
"""The tolerance of a fit that is only a start, or whose coefficients are never tested."""

_FIELD_TOLERANCE = 0.1
_DRIVE_RIDGE = 1.0
_INTERCEPT_RIDGE = 0.01
_WORKING_MEMORY = 8e9


@dataclass(frozen=True)
class Regression:
    """The transitions that start in the bins `rows`, as the solver takes them.

    Once they are known, `uncoupled` keeps the coefficients of the units without couplings, and
    `common` the coupling that all inputs of each unit share and that is put down to drive.
    """

    spins: Spins
    rows: Ints
    drive: Drive
    transitions: str
    threads: int | None
    uncoupled: Floats | None = None
    common: Floats | None = None

    @cached_property
    def activity(self) -> Any:
        """The starting states, sparse by unit."""
        return self.spins.activity[self.rows].astype(np.float32).tocsc()

    @cached_property
    def mean_activity(self) -> Floats:
        """Each unit's share of active starting bins."""
        return np.diff(self.activity.indptr) / len(self.rows)

    @cached_property
    def design(self) -> Design:
        """The starting states and the shared covariates."""
        return Design.of(self.activity, self.drive.shared(self.rows))

    @cached_property
    def n_flips(self) -> Ints:
        """The number of units that flip in each transition."""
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
        # Without a term for bursts these are empty, and whatever is done to them does nothing.
        self.starting_count = drive.places(Bursts.name, "starting count")
        self.predicted_count = drive.places(Bursts.name, "predicted count")
        self._mean_inputs = (regression.mean_activity[:, None] * self.every_input).sum(axis=0)

    @property
    def every_input(self) -> Bools:
        """All inputs but the unit itself, (inputs, units)."""
        return np.arange(self.layout.n_inputs)[:, None] != self.units

    def penalty(self, inputs: Bools | bool) -> Penalty:
        """Return weak ridges, with the couplings from `inputs` free and the others held.

        The weight of the number of active units is held too, once the regression knows it.
        """
        layout = self.layout
        free, ridge = np.ones(self.start.shape, dtype=bool), np.full(self.start.shape, _DRIVE_RIDGE)
        free[layout.inputs], free[layout.log_rate] = inputs, self.hidden_updates
        free[self.starting_count] = self.regression.common is None
        ridge[layout.inputs] = COUPLING_RIDGE
        ridge[[layout.intercept, layout.log_rate]] = _INTERCEPT_RIDGE
        return Penalty(free, ridge, self.start.copy())

    def fit(
        self, penalty: Penalty, start: Floats, screening: bool = False, tolerance: float = TOLERANCE
    ) -> Solution:
        """Maximise the likelihood, or with `screening` minimise D-RISE."""
        return self.solve(penalty, start, screening, tolerance)

    def fit_fields(self, start: Floats) -> Floats:
        """Fit all but the couplings, which stay as in `start`."""
        return self.fit(self.penalty(inputs=False), start, tolerance=_FIELD_TOLERANCE).coefficients

    def fit_term(
        self, term: DriveTerm | None, inputs: Bools | bool, start: Floats, tolerance: float
    ) -> Floats:
        """Fit the `inputs` with one drive term alone, or with constant fields."""
        penalty = self.penalty(inputs)
        penalty.free[self.layout.covariates] = False
        if term is not None:
            penalty.free[self.regression.drive.places(term.name)] = True
            penalty.free[self.starting_count] = False
        return self.fit(penalty, start, tolerance=tolerance).coefficients

    def without_inputs(self) -> Floats:
        """Return the best start that is known for a fit with few inputs or none."""
        known, common = self.regression.uncoupled, self.regression.common
        start = self.start.copy() if known is None else known[self.units].T.copy()
        if common is not None:
            start[self.starting_count] = common[self.units] * LOG_ODDS_PER_COUPLING
        return start

    def with_common(self, coefficients: Floats, common: Floats) -> Floats:
        """Return the same model, with the coupling `common` on the number of active units.

        That number is the sum of the inputs, so the difference goes to them.
        """
        moved = coefficients.copy()
        moved[self.starting_count] = common * LOG_ODDS_PER_COUPLING
        difference = (coefficients - moved)[self.starting_count].sum(axis=0)
        moved[self.layout.inputs] += difference * self.every_input
        moved[self.layout.intercept] -= difference * self._mean_inputs
        return moved
