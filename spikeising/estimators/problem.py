"""What the solver is given: one design for all units, and targets for eight of them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from spikeising.arrays import Floats, Ints
from spikeising.estimators.lanes import LANES


class Design(NamedTuple):
    """A 0/1 matrix, by rows and by columns, and dense `shared` covariates with the constant first.

    Indices are unsigned, which spares the kernels Numba's check for negative ones.
    """

    row_starts: Ints
    columns: Ints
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
            by_column.indptr.astype(np.uint32),
            by_column.indices.astype(np.uint32),
            np.ascontiguousarray(shared, dtype=np.float32),
        )

    @property
    def n_sparse(self) -> int:
        return len(self.column_starts) - 1


class Targets(NamedTuple):
    """What eight units did in each row, as float32 (rows, LANES).

    `signs` is the starting spin, and `flips` and `stays` count the outcomes, so they are also the
    row weights. `own` holds covariates that differ between units, (rows, covariates, LANES).
    """

    signs: Floats
    flips: Floats
    stays: Floats
    own: Floats

    @classmethod
    def of(
        cls, active: np.ndarray, flips: np.ndarray, stays: np.ndarray, own: Floats | None = None
    ) -> "Targets":
        signs = np.ascontiguousarray(active, dtype=np.float32) * 2 - 1
        own = np.empty((len(signs), 0, LANES), np.float32) if own is None else own
        return cls(signs, *(np.ascontiguousarray(a, dtype=np.float32) for a in (flips, stays, own)))


def lane_groups(units: Ints) -> Ints:
    """Units in rows of LANES. The last row is filled up by repeating the last unit."""
    return np.pad(units, (0, -len(units) % LANES), mode="edge").reshape(-1, LANES)


def ungroup(parts: list[np.ndarray], n_units: int) -> np.ndarray:
    """Join the groups' arrays, with lanes on the last axis, into one with a row for each unit."""
    return np.concatenate([np.moveaxis(part, -1, 0) for part in parts])[:n_units]
