"""Correlations of 0/1 activity, which are also those of the spins."""

import numpy as np
from scipy import sparse

from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled


def correlations(
    left: sparse.sparray, right: sparse.sparray, weights: Floats | None = None
) -> Floats:
    """The correlation of each column of `left` with each of `right`; zero for a constant one.

    Every stored entry counts as a 1.
    """
    left, right = sparse.csc_array(left), sparse.csr_array(right)
    weights = np.ones(left.shape[0]) if weights is None else np.asarray(weights, dtype=float)
    together = np.zeros((left.shape[1], right.shape[1]))
    _add_meetings(left.indptr, left.indices, right.indptr, right.indices, weights, together)
    total = max(weights.sum(), 1)
    return from_means(together / total, left.T @ weights / total, right.T @ weights / total)


@compiled
def _add_meetings(
    column_starts: Ints, rows: Ints, row_starts: Ints, columns: Ints, weights: Floats, sums: Floats
) -> None:
    """Add up the weights of the rows in which a column on the left meets one on the right."""
    for left in range(len(sums)):
        for row in rows[column_starts[left] : column_starts[left + 1]]:
            weight = weights[row]
            # Unsigned, so that no check for a negative index slows the loop.
            for entry in range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])):
                sums[left, np.uint32(columns[entry])] += weight


def from_means(together: Floats, left: Floats, right: Floats) -> Floats:
    """Correlations from the mean products of 0/1 variables and their own means."""
    spread = np.sqrt(np.maximum(np.outer(left * (1 - left), right * (1 - right)), 0))
    return (together - np.outer(left, right)) / np.where(spread > 1e-12, spread, np.inf)
