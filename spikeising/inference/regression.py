"""The regression of each unit's next spin on all starting spins and on the drive."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from spikeising.estimators import kernels
from spikeising.estimators.problem import Design, Targets, lane_groups, ungroup
from spikeising.estimators.solver import Penalty, Solution, independent_start, solve
from spikeising.inference.drive.terms import PREDICTED_BURST, STARTING_BURST, Drive
from spikeising.recording.spins import Spins
from spikeising.recording.transitions import count_flips, outcomes
from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.parallel import count_cores, thread_map

TOLERANCE = 0.03
"""The optimality violation at which a fit stops, in standard errors."""

COUPLING_RIDGE = 1 / 2.0**2
"""A prior of sd 2 on the log-odds keeps a coupling finite when two units never meet."""

_FIELD_TOLERANCE = 0.1
_DRIVE_RIDGE = 1.0
_INTERCEPT_RIDGE = 0.01
_WORKING_MEMORY = 8e9

Parts = TypeVar("Parts", bound=tuple)


@dataclass(frozen=True)
class Regression:
    """The transitions that start in the bins `rows`, as the solver takes them.

    `uncoupled` keeps the coefficients of the units without couplings, once they are known.
    """

    spins: Spins
    rows: Ints
    drive: Drive | None
    transitions: str
    threads: int | None
    uncoupled: Floats | None = None

    @cached_property
    def activity(self) -> Any:
        """The starting states, sparse by unit."""
        return self.spins.activity[self.rows].astype(np.float32).tocsc()

    @cached_property
    def design(self) -> Design:
        return Design.of(self.activity, self.drive.shared(self.rows) if self.drive else None)

    @cached_property
    def n_flips(self) -> Ints:
        return count_flips(self.spins, self.rows)

    def on_all(self, rows: Ints) -> "Regression":
        """The same covariates, with what they have learnt, on every transition of `rows`."""
        if rows is self.rows and self.transitions == "all":
            return self
        return replace(self, rows=rows, transitions="all", uncoupled=None)

    def map(self, work: Callable[["Group"], Parts], description: str) -> Parts:
        """Do `work` on all units, eight at a time, and join the arrays that it returns.

        `work` returns a named tuple of arrays with the lanes last; the result has the units first.
        """
        n_units = self.spins.n_units
        per_thread = 800 * len(self.spins.bins) + 200 * n_units**2
        threads = min(count_cores(self.threads), 1 + int(_WORKING_MEMORY // per_thread))
        groups = list(lane_groups(np.arange(n_units)))
        done = thread_map(lambda units: work(Group(self, units)), groups, threads, description)
        return type(done[0])(*(ungroup(list(parts), n_units) for parts in zip(*done, strict=True)))


class Common(NamedTuple):
    """What is known of the coupling that all inputs of a unit have in common, which is drive."""

    value: Floats
    variance: Floats


class Group:
    """Eight units of a regression. Coefficients are (size, LANES) arrays on the log-odds scale."""

    def __init__(self, regression: Regression, units: Ints) -> None:
        self.regression, self.units = regression, units
        rows, drive = regression.rows, regression.drive
        activity = regression.spins.of_units(units)
        self.before, self.after = activity.take(rows, 0), activity.take(rows + 1, 0)
        flips, stays = outcomes(self.before, self.after, regression.n_flips, regression.transitions)
        own = drive.own(units, activity, rows) if drive else None
        self.targets = Targets.of(self.before, flips, stays, own)
        self.n_units = regression.spins.n_units
        self.hidden_updates = regression.transitions != "flips-only"
        self.start = independent_start(
            regression.design, self.targets, None if self.hidden_updates else 1.0
        )
        first_own = self.n_units + regression.design.shared.shape[1]
        positions = np.arange(first_own, len(self.start) - 1)
        # Without drive these are empty, and whatever is done to them does nothing.
        self.common = positions[STARTING_BURST][:1]
        self.same_bin = positions[PREDICTED_BURST]

    @property
    def every_input(self) -> Bools:
        """(units, LANES): all but the unit itself."""
        return np.arange(self.n_units)[:, None] != self.units

    def penalty(self, inputs: Bools | bool, common: Common | None = None) -> Penalty:
        """Weak ridges, with the couplings from `inputs` free and the others held."""
        free, ridge = np.ones(self.start.shape, dtype=bool), np.full(self.start.shape, _DRIVE_RIDGE)
        free[: self.n_units], free[-1] = inputs, self.hidden_updates
        ridge[: self.n_units], ridge[[self.n_units, -1]] = COUPLING_RIDGE, _INTERCEPT_RIDGE
        centre = self.start.copy()
        if common is not None:
            centre[self.common], ridge[self.common] = common.value, 1 / common.variance
        return Penalty(free, ridge, centre)

    def fit(
        self, penalty: Penalty, start: Floats, screening: bool = False, tolerance: float = TOLERANCE
    ) -> Solution:
        """Solve, on only those columns of the design that can matter."""
        used, design = self._narrowed((penalty.free | (start != 0)).any(axis=1))
        ridge, centre = (np.broadcast_to(a, start.shape) for a in (penalty.ridge, penalty.centre))
        narrow = Penalty(penalty.free[used], ridge[used], centre[used], penalty.l1)
        solution = solve(
            design, self.targets, narrow, start[used], screening=screening, tolerance=tolerance
        )
        coefficients = start.copy()
        coefficients[used] = solution.coefficients
        return Solution(coefficients, solution.violation)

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

    def log_odds(self, coefficients: Floats) -> Floats:
        """Of +1 after an update, (rows, LANES)."""
        used, design = self._narrowed((coefficients != 0).any(axis=1))
        return kernels.predict(design, self.targets.own, np.ascontiguousarray(coefficients[used]))

    def flip_chances(self, coefficients: Floats) -> Floats:
        """The probability of a flip in each row, (rows, LANES)."""
        rates = np.exp(coefficients[-1]).astype(np.float32)
        return rates / (1 + np.exp(self.targets.signs * self.log_odds(coefficients)))

    def residuals(self, coefficients: Floats) -> Floats:
        """The predicted bin's activity less its expectation; zero in rows that do not count."""
        seen = self.targets.flips + self.targets.stays
        return self.targets.signs * (seen * self.flip_chances(coefficients) - self.targets.flips)

    def _narrowed(self, needed: Bools) -> tuple[Ints, Design]:
        columns = np.flatnonzero(needed[: self.n_units])
        if len(columns) > self.n_units / 2:
            return np.arange(len(needed)), self.regression.design
        design = self.regression.design.with_columns(self.regression.activity[:, columns])
        return np.append(columns, np.arange(self.n_units, len(needed))), design
