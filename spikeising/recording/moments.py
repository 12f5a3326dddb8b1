"""Correlations of 0/1 activity, which are also those of the spins."""

import numpy as np
from scipy import sparse

from spikeising.support.arrays import Floats

# So many dense values fit the processor's cache.
_VALUES_AT_ONCE = 500_000


def correlations(
    left: sparse.sparray, right: sparse.sparray, weights: Floats | None = None
) -> Floats:
    """The correlation of each column of `left` with each of `right`; zero for a constant one."""
    left, right = sparse.csr_array(left), sparse.csr_array(right)
    weights = np.ones(left.shape[0]) if weights is None else weights
    together = np.zeros((left.shape[1], right.shape[1]))
    block = max(_VALUES_AT_ONCE // right.shape[1], 1024)
    for first in range(0, len(weights), block):
        rows = slice(first, first + block)
        dense = right[rows].toarray() * weights[rows, None].astype(np.float32)
        together += left[rows].T @ dense
    total = max(weights.sum(), 1)
    return from_means(together / total, left.T @ weights / total, right.T @ weights / total)


def from_means(together: Floats, left: Floats, right: Floats) -> Floats:
    """Correlations from the mean products of 0/1 variables and their own means."""
    spread = np.sqrt(np.maximum(np.outer(left * (1 - left), right * (1 - right)), 0))
    return (together - np.outer(left, right)) / np.where(spread > 1e-12, spread, np.inf)
