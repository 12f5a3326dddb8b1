"""What the solver is given: one design for all units, and targets for eight of them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from spikeising.estimators.lanes import LANES, add, load
from spikeising.estimators.layout import Layout
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

RUN = 64
"""The gradient takes this many rows at a time."""


class Design(NamedTuple):
    """A 0/1 matrix, by rows and by columns, and dense `shared` covariates with the constant first.

    `places` holds each entry's row within its run, so that a pass needs no branch for each row.
    Indices are unsigned, which spares the kernels Numba's check for negative ones.
    """

    row_starts: Ints
    columns: Ints
    places: Ints
    column_starts: Ints
    rows: Ints
    shared: Floats

    @classmethod
    def of(cls, activity: sparse.sparray, covariates: Floats | None = None) -> "Design":
        """From the activity, (rows, units), and covariates other than the constant."""
        by_row = sparse.csr_array(activity)
        by_row.sort_indices()
        by_column = by_row.tocsc()
        constant = np.ones((by_row.shape[0], 1), np.float32)
        shared = constant if covariates is None else np.hstack([constant, covariates])
        return cls(
            by_row.indptr.astype(np.uint32),
            by_row.indices.astype(np.uint16),
            np.repeat((np.arange(by_row.shape[0]) % RUN).astype(np.uint8), np.diff(by_row.indptr)),
            by_column.indptr.astype(np.uint32),
            by_column.indices.astype(np.uint32),
            np.ascontiguousarray(shared, dtype=np.float32),
        )

    def with_columns(self, activity: sparse.sparray) -> "Design":
        """The same dense covariates beside another 0/1 matrix."""
        return Design.of(activity)._replace(shared=self.shared)

    @property
    def n_sparse(self) -> int:
        """The number of 0/1 columns."""
        return len(self.column_starts) - 1

    @property
    def steps_per_curvature(self) -> float:
        """About how many steps cost as much as a curvature, whose work is in pairs of entries."""
        entries = np.diff(self.row_starts).astype(float)
        return float(entries @ entries / (8 * entries.sum() + 1))


class Targets(NamedTuple):
    """What eight units did in each row, as float32 (rows, LANES).

    `signs` is the starting spin, and `flips` and `stays` count the outcomes, so they are also the
    row weights. `own` holds covariates that differ between units, (rows, covariates, LANES).
    `totals`, (4, LANES), sums the flips and the stays from -1, and then those from +1.
    """

    signs: Floats
    flips: Floats
    stays: Floats
    own: Floats
    totals: Floats

    @classmethod
    def of(
        cls, active: np.ndarray, flips: np.ndarray, stays: np.ndarray, own: Floats | None = None
    ) -> "Targets":
        """From the 0/1 starting states, the counts of outcomes, and any own covariates."""
        signs = np.ascontiguousarray(active, dtype=np.float32) * 2 - 1
        own = np.empty((len(signs), 0, LANES), np.float32) if own is None else own
        flips, stays = (np.ascontiguousarray(a, dtype=np.float32) for a in (flips, stays))
        return cls(signs, flips, stays, own, _totals(signs, flips, stays))


@compiled
def _totals(signs: Floats, flips: Floats, stays: Floats) -> Floats:
    totals = np.zeros((4, LANES))
    for row in range(len(signs)):
        active = (load(signs, row) + 1) * 0.5
        for k, counts in enumerate((load(flips, row), load(stays, row))):
            add(totals, k, counts * (1 - active))
            add(totals, k + 2, counts * active)
    return totals


def layout_of(design: Design, targets: Targets) -> Layout:
    """Return the places of the coefficients of a regression of `targets` on `design`."""
    return Layout(design.n_sparse, design.shared.shape[1] - 1, targets.own.shape[1])
