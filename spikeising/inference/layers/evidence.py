"""From the two directions of a pair to one estimate, interval and test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import false_discovery_control

from spikeising.inference.layers.leak import allow_for_leak
from spikeising.support.arrays import Bools, Floats, Ints

FALSE_DISCOVERY_RATE = 0.05
_HALF_INTERVAL = float(ndtri(0.975))


def pair_indices(n_units: int, directed: bool) -> tuple[Ints, Ints]:
    """Units a and b of every pair. A directed pair acts from a to b."""
    every = ~np.eye(n_units, dtype=bool)
    a, b = np.nonzero(every if directed else np.triu(every))
    return a, b


def pair_matrix(values: np.ndarray, n_units: int, directed: bool) -> np.ndarray:
    """One value for each pair as a matrix, with the inputs to a unit in its row."""
    a, b = pair_indices(n_units, directed)
    matrix = np.zeros((n_units, n_units), dtype=values.dtype)
    matrix[b, a] = values
    if not directed:
        matrix[a, b] = values
    return matrix


def pair_values(matrix: np.ndarray, directed: bool) -> Floats:
    """One value for each pair, from such a matrix: one direction, or the mean of both."""
    a, b = pair_indices(len(matrix), directed)
    return matrix[b, a] if directed else (matrix[b, a] + matrix[a, b]) / 2


@dataclass(frozen=True)
class Evidence:
    """For each pair: the penalised `coupling`, the `unshrunk` one with its standard `error`, and
    the test of no coupling. `opposed` pairs have significant directions of opposite sign.

    `leak` is the share of the drive's effect that the errors allow to have been missed.
    """

    coupling: Floats
    unshrunk: Floats
    error: Floats
    p: Floats
    q: Floats
    opposed: Bools
    leak: float

    @property
    def half_interval(self) -> Floats:
        """Half the width of the 95% interval."""
        return _HALF_INTERVAL * self.error

    @property
    def significant(self) -> Bools:
        return self.q <= FALSE_DISCOVERY_RATE


def weigh_pairs(
    coupling: Floats,
    unshrunk: Floats,
    error: Floats,
    z: Floats,
    explained: Floats,
    synchrony: Floats,
    directed: bool,
) -> Evidence:
    """Combine (units, units) matrices, whose rows hold the inputs to a unit.

    `explained` is the apparent coupling that the drive term took away. `synchrony` is the
    correlation of two units' activity within a bin. The two directions' errors are correlated by
    about its square, so they count for less than two tests.
    """
    one_way = (pair_values(matrix, directed=True) for matrix in (z, error, explained))
    p, q, wide_error, leak = _test(*one_way)
    opposed = np.zeros(len(p), dtype=bool)
    if not directed:
        sure_sign = np.sign(z) * pair_matrix(q <= FALSE_DISCOVERY_RATE, len(z), directed=True)
        opposed = pair_values(sure_sign * sure_sign.T, directed) < 0
        overlap = synchrony**2
        p, q, wide_error, leak = _test(
            pair_values(z * np.sqrt(2 / (1 + overlap)), directed),
            np.sqrt(pair_values(error**2 + overlap * error * error.T, directed) / 2),
            pair_values(explained, directed),
        )
    estimates = pair_values(coupling, directed), pair_values(unshrunk, directed)
    return Evidence(*estimates, wide_error, p, q, opposed, leak)


def _test(z: Floats, error: Floats, explained: Floats) -> tuple[Floats, Floats, Floats, float]:
    wide_error, leak = allow_for_leak(z, error, explained)
    p = 2 * ndtr(-np.abs(z) * error / wide_error)
    return p, false_discovery_control(p), wide_error, leak
