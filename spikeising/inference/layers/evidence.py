"""What is kept of each pair's tests, and the order in which pairs are listed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from spikeising.support.arrays import Bools, Floats, Ints

FALSE_DISCOVERY_RATE = 0.05
HALF_INTERVAL = float(ndtri(0.975))


def pair_indices(n_units: int, directed: bool) -> tuple[Ints, Ints]:
    """Units a and b of every pair. A directed pair acts from a to b."""
    a, b = np.nonzero(_listed(n_units, directed))
    return a, b


def pair_matrix(values: np.ndarray, n_units: int, directed: bool) -> np.ndarray:
    """One value for each pair as a matrix, with the inputs to a unit in its row."""
    listed, matrix = _listed(n_units, directed), np.zeros((n_units, n_units), dtype=values.dtype)
    matrix.T[listed] = values
    if not directed:
        matrix[listed] = values
    return matrix


def pair_values(matrix: np.ndarray, directed: bool) -> Floats:
    """One value for each pair, from such a matrix: one direction, or the mean of both."""
    listed = _listed(len(matrix), directed)
    return matrix.T[listed] if directed else (matrix.T[listed] + matrix[listed]) / 2


def _listed(n_units: int, directed: bool) -> Bools:
    return ~(np.eye if directed else np.tri)(n_units, dtype=bool)


@dataclass(frozen=True)
class PairLayer:
    """One answer for every pair. Sizes are on the scale of J.

    Attributes
    ----------
    value, error
        The estimate and its standard error.
    low, high
        Its 95% interval.
    p, q
        The test against zero, and its false-discovery rate.
    found
        Whether the pair is in the layer.
    """

    value: Floats
    error: Floats
    low: Floats
    high: Floats
    p: Floats
    q: Floats
    found: Bools


@dataclass(frozen=True)
class Evidence:
    """The evidence for an edge, for every pair.

    Attributes
    ----------
    coupling
        The D-RISE or D-RPLE estimate.
    unshrunk, error, low, high
        The estimate without the L1 penalty, its standard error and its 95% interval.
    p, q
        The test for an edge, and its false-discovery rate.
    opposed
        Whether both directions are significant, with opposite signs.
    leak
        The allowance for missed drive that a result of format version 1 was tested with.
    """

    coupling: Floats
    unshrunk: Floats
    error: Floats
    low: Floats
    high: Floats
    p: Floats
    q: Floats
    opposed: Bools
    leak: float | None = None

    @property
    def half_interval(self) -> Floats:
        """The longer half of the 95% interval."""
        return HALF_INTERVAL * self.error

    @property
    def significant(self) -> Bools:
        """Whether q is at most the false-discovery rate."""
        return self.q <= FALSE_DISCOVERY_RATE
