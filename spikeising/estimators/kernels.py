"""Compiled passes over the rows of a problem, for eight units at once.

A row is a starting state, which unit i left F times (`flips`) and kept S times (`stays`). With s
its starting spin (`signs`), A its field, u = sA and gamma its update rate:

    q = sigmoid(2u)             an update keeps the spin
    p = gamma (1 - q)           the unit flips
    R = F - S p / (1 - p)       has mean zero at the true parameters

The coefficients act on the log-odds 2A. In them, the derivative of D-RPLE is s q R, and that of
D-RISE is cosh(u) times as much. The derivative of the likelihood in log(gamma) is -R.

Coefficients are ordered: sparse columns, shared covariates, own covariates, log(gamma).
"""

import numpy as np
from numba import njit

from spikeising.arrays import Floats
from spikeising.estimators.lanes import LANES, add, double, exp, if_less, load, log, single, store
from spikeising.estimators.problem import Design, Targets

_compiled = njit(cache=True, nogil=True, error_model="numpy")

_LARGEST_LOG_ODDS = 40.0
# Curvature is summed in float32 over this many rows at most, then carried into float64.
_DENSE_RUN = 256
_SPARSE_RUN = 4096


@njit(inline="always")
def _log_odds(design: Design, own: Floats, coefficients: Floats, row: int) -> Floats:
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    total = double(0.0)
    for entry in range(design.row_starts[row], design.row_starts[row + 1]):
        total += load(coefficients, design.columns[entry])
    for k in range(n_shared):
        total += load(coefficients, n_sparse + k) * design.shared[row, k]
    for k in range(own.shape[1]):
        total += load(coefficients, n_sparse + n_shared + k) * load(own, (row, k))
    total = if_less(total, -_LARGEST_LOG_ODDS, -_LARGEST_LOG_ODDS, total)
    return if_less(total, _LARGEST_LOG_ODDS, total, _LARGEST_LOG_ODDS)


@njit(inline="always")
def _chances(u: Floats, rate: Floats) -> tuple[Floats, Floats, Floats]:
    """exp(u), q and p / (1 - p), with one division."""
    root = exp(u)
    keeping = root * root
    slack = keeping + (1 - rate)
    inverse = 1 / ((keeping + 1) * slack)
    return root, keeping * slack * inverse, rate * (keeping + 1) * inverse


@_compiled
def gradient(
    design: Design, targets: Targets, coefficients: Floats, screening: bool, log_odds: Floats
) -> Floats:
    """The summed gradient of D-RISE (`screening`) or D-RPLE. Fills `log_odds`, (rows, LANES)."""
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    own, last = targets.own, len(coefficients) - 1
    total = np.zeros(coefficients.shape)
    rate = exp(load(coefficients, last))
    # Short loops over a run of rows overlap in the processor, where one long loop would not.
    run = np.empty((_DENSE_RUN, LANES))
    for first in range(0, len(log_odds), _DENSE_RUN):
        rows = range(first, min(first + _DENSE_RUN, len(log_odds)))
        for row in rows:
            store(run, row - first, _log_odds(design, own, coefficients, row))
        for row in rows:
            value, sign = load(run, row - first), load(targets.signs, row)
            store(log_odds, row, value)
            root, q, odds = _chances(value * sign * 0.5, rate)
            residual = load(targets.flips, row) - load(targets.stays, row) * odds
            add(total, last, 0 - residual)
            store(run, row - first, (root * 0.5 if screening else q) * sign * residual)
        for row in rows:
            slope = load(run, row - first)
            for entry in range(design.row_starts[row], design.row_starts[row + 1]):
                add(total, design.columns[entry], slope)
            for k in range(n_shared):
                add(total, n_sparse + k, slope * design.shared[row, k])
            for k in range(own.shape[1]):
                add(total, n_sparse + n_shared + k, slope * load(own, (row, k)))
    return total


@njit(inline="always")
def _weight(targets: Targets, row: int, u: Floats, rate: Floats, screening: bool) -> tuple:
    """A row's curvature in the log-odds, its information on log(gamma), and its q.

    The curvature is the expected one, which is never negative. D-RISE takes the observed one where
    that is safely positive, since a few surprising flips can carry most of it.
    """
    flips, stays = load(targets.flips, row), load(targets.stays, row)
    root, q, odds = _chances(u, rate)
    information = (flips + stays) * odds
    if not screening:
        return q * q * information, information, q
    bend = 2 * root * root * odds / rate - 1
    observed = 0.25 * root * (flips + stays * odds * bend)
    return if_less(bend, 0.5, 0.5 * root * q * information, observed), information, q


@_compiled
def curvature(
    design: Design, targets: Targets, log_odds: Floats, log_rates: Floats, screening: bool
) -> tuple[Floats, Floats]:
    """The curvature, (LANES, size, size), and the likelihood's information on log(gamma).

    log(gamma) enters as one more dense column: p changes by the same share for a step of 1 in it
    as for a step of -s/q in the log-odds.
    """
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    n_own, n_rows = targets.own.shape[1], len(log_odds)
    n_dense = n_shared + n_own + 1
    size = n_sparse + n_dense
    rate = exp(load(log_rates, 0))
    # Dense columns come first here, so that all that pairs with a sparse column lies before it.
    lower = np.zeros((size, size, LANES))
    on_rates = np.zeros((1, LANES))
    weights = np.empty((_SPARSE_RUN, LANES), np.float32)
    weighted = np.empty((_SPARSE_RUN, n_dense, LANES), np.float32)
    dense = np.empty((n_dense, LANES), np.float32)
    dense_sums = np.zeros((n_dense, n_dense, LANES), np.float32)
    sums = np.zeros((size, LANES), np.float32)
    sparse_sums = sums[n_dense:]
    cursors = design.column_starts[:-1].copy()
    for first in range(0, n_rows, _SPARSE_RUN):
        stop = min(first + _SPARSE_RUN, n_rows)
        for row in range(first, stop):
            sign = load(targets.signs, row)
            u = double(load(log_odds, row)) * sign * 0.5
            weight, information, q = _weight(targets, row, u, rate, screening)
            add(on_rates, 0, information)
            store(weights, row - first, weight)
            store(weighted, (row - first, n_dense - 1), (0 - sign) / single(q))
        for row in range(first, stop):
            for k in range(n_shared):
                store(dense, k, design.shared[row, k])
            for k in range(n_own):
                store(dense, n_shared + k, load(targets.own, (row, k)))
            store(dense, n_dense - 1, load(weighted, (row - first, n_dense - 1)))
            for k in range(n_dense):
                product = load(dense, k) * load(weights, row - first)
                store(weighted, (row - first, k), product)
                for other in range(k + 1):
                    add(dense_sums, (k, other), product * load(dense, other))
            if (row + 1) % _DENSE_RUN == 0 or row + 1 == stop:
                for k in range(n_dense):
                    _carry(dense_sums[k], lower, k)
        for column in range(n_sparse):
            cursor = cursors[column]
            while cursor < design.column_starts[column + 1] and design.rows[cursor] < stop:
                row = design.rows[cursor]
                for k in range(n_dense):
                    add(sums, k, load(weighted, (row - first, k)))
                row_weight = load(weights, row - first)
                entry = design.row_starts[row]
                while design.columns[entry] != column:
                    add(sparse_sums, design.columns[entry], row_weight)
                    entry += 1
                add(sparse_sums, column, row_weight)
                cursor += 1
            if cursor > cursors[column]:
                _carry(sums, lower, n_dense + column)
                cursors[column] = cursor
    return _unfold(lower, n_dense), on_rates[0]


@njit(inline="always")
def _carry(sums: Floats, lower: Floats, row: int) -> None:
    for column in range(row + 1):
        add(lower, (row, column), load(sums, column))
        store(sums, column, 0.0)


@njit
def _unfold(lower: Floats, n_dense: int) -> Floats:
    """One symmetric matrix for each lane, with the dense columns moved to the end."""
    size = len(lower)
    place = np.array([k - n_dense if k >= n_dense else k + size - n_dense for k in range(size)])
    full = np.empty((LANES, size, size))
    for first in range(0, size, 8):
        for column in range(min(first + 8, size)):
            for row in range(max(first, column), min(first + 8, size)):
                for lane in range(LANES):
                    full[lane, place[row], place[column]] = lower[row, column, lane]
                    full[lane, place[column], place[row]] = lower[row, column, lane]
    return full


@_compiled
def predict(design: Design, own: Floats, coefficients: Floats) -> Floats:
    """The log-odds of +1 after an update, (rows, LANES)."""
    log_odds = np.empty((len(own), LANES), np.float32)
    for row in range(len(own)):
        store(log_odds, row, _log_odds(design, own, coefficients, row))
    return log_odds


@_compiled
def losses_without(
    design: Design, targets: Targets, log_odds: Floats, log_rates: Floats, removed: Floats
) -> Floats:
    """The log-likelihood that is lost when `removed[j]` is taken off sparse coefficient j alone.

    Each row must have been seen at most once. With e = exp(2u), a flip has the likelihood
    gamma / (1 + e), and a stay (e + 1 - gamma) / (1 + e).
    """
    n_sparse, n_rows = len(removed), len(log_odds)
    idle = 1 - exp(load(log_rates, 0))
    lost = np.zeros(removed.shape)
    keeping = np.empty((_SPARSE_RUN, LANES))
    cursors = design.column_starts[:-1].copy()
    for first in range(0, n_rows, _SPARSE_RUN):
        stop = min(first + _SPARSE_RUN, n_rows)
        for row in range(first, stop):
            store(keeping, row - first, exp(double(load(log_odds, row)) * load(targets.signs, row)))
        for column in range(n_sparse):
            up = exp(load(removed, column))
            down = 1 / up
            cursor, ratio = cursors[column], double(1.0)
            while cursor < design.column_starts[column + 1] and design.rows[cursor] < stop:
                row = design.rows[cursor]
                fitted = load(keeping, row - first)
                stays = load(targets.stays, row)
                moved = fitted * if_less(load(targets.signs, row), 0, up, down)
                moved = if_less(0, stays + load(targets.flips, row), moved, fitted)
                above = (moved + 1) * if_less(0, stays, fitted + idle, 1)
                ratio *= above / ((fitted + 1) * if_less(0, stays, moved + idle, 1))
                cursor += 1
                if cursor % 8 == 0:
                    add(lost, column, log(ratio))
                    ratio = double(1.0)
            add(lost, column, log(ratio))
            cursors[column] = cursor
    return lost
