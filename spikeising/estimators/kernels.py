"""Compiled passes over the rows of a problem, for eight units at once.

A row is a starting state, which unit i left F times (`flips`) and kept S times (`stays`). With s
its starting spin (`signs`), A its field, u = sA and gamma its update rate:

    q = sigmoid(2u)             an update keeps the spin
    p = gamma (1 - q)           the unit flips
    R = F - S p / (1 - p)       has mean zero at the true parameters

The coefficients act on the log-odds 2A. In them, the derivative of D-RPLE is s q R, and that of
D-RISE is cosh(u) times as much. The derivative of the likelihood in log(gamma) is -R.

Coefficients are in the order of `Layout`: inputs, intercept, shared and own covariates, log(gamma).
"""

import numpy as np
from numba import njit

from spikeising.estimators.lanes import (
    LANES,
    add,
    double,
    exp,
    if_less,
    load,
    log,
    prefetch,
    single,
    store,
)
from spikeising.estimators.problem import RUN, Design, Targets
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

_compiled = compiled(error_model="numpy")

_LARGEST_LOG_ODDS = 60.0
_ONE, _FOUR = np.uint64(1), np.uint64(4)
# Rows are taken in runs that fit the caches. Sums in float32 are carried into float64 after each.
_TILE_ROWS = 32
_MIXED_RUN = 512
_LOSS_RUN = 2048
_SPARSE_RUN = 8192


@njit(inline="always")
def _field_weights(design: Design, own: Floats, coefficients: Floats) -> Floats:
    """The intercept and the covariates' weights, in float32."""
    intercept = len(design.column_starts) - 1
    stop = intercept + design.shared.shape[1] + own.shape[1]
    return coefficients[intercept:stop].astype(np.float32)


@njit(inline="always")
def _fill_log_odds(
    design: Design, own: Floats, coefficients: Floats, dense: Floats, rows: range, run: Floats
) -> None:
    """Covariates are noisy anyway, and take their coefficients in float32, from `dense`."""
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    for row in rows:
        shared, individual = single(0.0), single(0.0)
        for k in range(1, n_shared):
            shared += load(dense, k) * design.shared[row, k]
        for k in range(own.shape[1]):
            individual += load(dense, n_shared + k) * load(own, (row, k))
        store(run, row - rows.start, load(coefficients, n_sparse) + (shared + individual))
    for row in rows:
        total = load(run, row - rows.start)
        for entry in range(design.row_starts[row], design.row_starts[row + 1]):
            total += load(coefficients, design.columns[entry])
        total = if_less(total, -_LARGEST_LOG_ODDS, -_LARGEST_LOG_ODDS, total)
        store(run, row - rows.start, if_less(total, _LARGEST_LOG_ODDS, total, _LARGEST_LOG_ODDS))


@njit(inline="always")
def _chances(root: Floats, rate: Floats) -> tuple[Floats, Floats]:
    """q and p / (1 - p) from `root`, which is exp(u), with one division."""
    keeping = root * root
    slack = keeping + (1 - rate)
    inverse = 1 / ((keeping + 1) * slack)
    return keeping * slack * inverse, rate * (keeping + 1) * inverse


@_compiled
def gradient(
    design: Design, targets: Targets, coefficients: Floats, screening: bool, log_odds: Floats
) -> Floats:
    """The summed gradient of D-RISE (`screening`) or D-RPLE. Fills `log_odds`, (rows, LANES)."""
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    own, log_rate = targets.own, n_sparse + n_shared + targets.own.shape[1]
    total = np.zeros(coefficients.shape)
    rate = exp(load(coefficients, log_rate))
    # Short loops over a run of rows overlap in the processor, where one long loop would not.
    run = np.empty((RUN, LANES))
    dense = _field_weights(design, own, coefficients)
    sums = np.zeros_like(dense)
    for first in range(0, len(log_odds), RUN):
        rows = range(first, min(first + RUN, len(log_odds)))
        _fill_log_odds(design, own, coefficients, dense, rows, run)
        for row in rows:
            store(log_odds, row, load(run, row - first))
            store(run, row - first, exp(load(run, row - first) * (load(targets.signs, row) * 0.5)))
        for row in rows:
            root, sign = load(run, row - first), load(targets.signs, row)
            q, odds = _chances(root, rate)
            residual = load(targets.flips, row) - load(targets.stays, row) * odds
            add(total, log_rate, 0 - residual)
            slope = (root * 0.5 if screening else q) * sign * residual
            store(run, row - first, slope)
            add(total, n_sparse, slope)
        for entry in range(design.row_starts[first], design.row_starts[rows.stop]):
            add(total, design.columns[entry], load(run, design.places[entry]))
        for row in rows:
            short_slope = single(load(run, row - first))
            for k in range(1, n_shared):
                add(sums, k, short_slope * design.shared[row, k])
            for k in range(own.shape[1]):
                add(sums, n_shared + k, short_slope * load(own, (row, k)))
        for k in range(1, len(dense)):
            add(total, n_sparse + k, load(sums, k))
            store(sums, k, 0.0)
    return total


@njit(inline="always")
def _weight(
    targets: Targets, row: int, u: Floats, rate: Floats, caution: Floats, screening: bool
) -> tuple:
    """A row's curvature in the log-odds, its information on log(gamma), and its q.

    The curvature is the expected one, which is never negative. Far from the optimum that makes
    steps overshoot, because it underrates the rows with surprising flips. So D-RPLE takes the share
    `caution` from the squared gradient, and D-RISE the observed curvature where safely positive.
    """
    flips, stays = load(targets.flips, row), load(targets.stays, row)
    root = exp(u)
    q, odds = _chances(root, rate)
    information = (flips + stays) * odds
    if not screening:
        information += caution * (flips + stays * odds * odds - information)
        return q * q * information, information, q
    bend = 2 * root * root * odds / rate - 1
    observed = 0.25 * root * (flips + stays * odds * bend)
    return if_less(bend, 0.5, 0.5 * root * q * information, observed), information, q


@_compiled
def curvature(
    design: Design,
    targets: Targets,
    log_odds: Floats,
    log_rates: Floats,
    caution: Floats,
    screening: bool,
    with_pairs: bool,
) -> tuple[Floats, Floats]:
    """The curvature, (LANES, size, size), and the likelihood's information on log(gamma).

    log(gamma) enters as one more dense column: p changes by the same share for a step of 1 in it
    as for a step of -s/q in the log-odds. Unless `with_pairs`, the block of the sparse columns,
    which is most of the work in a large design, is left at zero.
    """
    n_sparse, n_shared = len(design.column_starts) - 1, design.shared.shape[1]
    n_own, n_rows = targets.own.shape[1], len(log_odds)
    n_dense = n_shared + n_own + 1
    rate = exp(load(log_rates, 0))
    # One triangle, with the dense columns first, and spare room for `_add_dense_products`.
    lower = np.zeros((n_dense + n_sparse + 1, n_dense + n_sparse + 3, LANES))
    dense = np.zeros((_MIXED_RUN, n_dense + 3, LANES), np.float32)
    weights = np.empty((n_rows, LANES), np.float32)
    on_rates = np.zeros((1, LANES))
    cursors = design.column_starts[:-1].copy()
    for first in range(0, n_rows, _MIXED_RUN):
        stop = min(first + _MIXED_RUN, n_rows)
        for row in range(first, stop):
            sign = load(targets.signs, row)
            u = double(load(log_odds, row)) * sign * 0.5
            weight, information, q = _weight(targets, row, u, rate, load(caution, 0), screening)
            add(on_rates, 0, information)
            store(weights, row, weight)
            store(dense, (row - first, n_dense - 1), (0 - sign) / single(q))
        for row in range(first, stop):
            for k in range(n_shared):
                store(dense, (row - first, k), design.shared[row, k])
            for k in range(n_own):
                store(dense, (row - first, n_shared + k), load(targets.own, (row, k)))
        for start in range(first, stop, _TILE_ROWS):
            tile = weights[start : min(start + _TILE_ROWS, stop)]
            _add_dense_products(dense[start - first :], tile, n_dense, lower)
        for column in range(n_sparse):
            rows = _take_rows(design, cursors, column, stop)
            for k in range(0, n_dense if len(rows) else 0, 4):
                a0 = a1 = a2 = a3 = single(0.0)
                for row in rows:
                    a, place = load(weights, row), row - first
                    a0, a1 = a0 + a * load(dense, (place, k)), a1 + a * load(dense, (place, k + 1))
                    a2 += a * load(dense, (place, k + 2))
                    a3 += a * load(dense, (place, k + 3))
                for offset, total in enumerate((a0, a1, a2, a3)):
                    add(lower, (n_dense + column, k + offset), total)
    if with_pairs:
        _add_sparse_products(design, weights, n_dense, lower)
    return _unfold(lower, n_dense), on_rates[0]


@njit(inline="always")
def _four(indices: Ints, first: int) -> tuple:
    """Read before any of them is used: a read that follows a write must wait for its address."""
    second = first + _ONE
    return indices[first], indices[second], indices[second + _ONE], indices[second + _ONE + _ONE]


@njit(inline="always")
def _take_rows(design: Design, cursors: Ints, column: int, stop: int) -> Ints:
    """The column's rows from its cursor up to the row `stop`, where the cursor then stays."""
    begin = end = cursors[column]
    while end < design.column_starts[column + 1] and design.rows[end] < stop:
        end += np.uint32(1)
    cursors[column] = end
    return design.rows[begin:end]


@njit
def _add_sparse_products(design: Design, weights: Floats, n_dense: int, lower: Floats) -> None:
    """Add the weights of the rows in which two columns meet, one column's sums at a time."""
    columns, row_starts = design.columns, design.row_starts
    cursors = design.column_starts[:-1].copy()
    sums = np.zeros((len(cursors), LANES), np.float32)
    for stop in range(_SPARSE_RUN, len(weights) + _SPARSE_RUN, _SPARSE_RUN):
        for column in range(len(cursors)):
            rows = _take_rows(design, cursors, column, stop)
            for index, row in enumerate(rows):
                later = rows[min(index + 3, len(rows) - 1)]
                prefetch(weights, later * LANES)
                for line in range(3):
                    prefetch(columns, row_starts[later] + 32 * line)
                weight = load(weights, row)
                entry, end = np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])
                # Going up to three entries too far only touches sums that are not carried.
                while entry + _FOUR <= end and columns[entry] <= column:
                    a, b, c, d = _four(columns, entry)
                    add(sums, a, weight)
                    add(sums, b, weight)
                    add(sums, c, weight)
                    add(sums, d, weight)
                    entry += _FOUR
                while entry < end and columns[entry] <= column:
                    add(sums, columns[entry], weight)
                    entry += _ONE
            for other in range(column + 1):
                add(lower, (n_dense + column, n_dense + other), load(sums, other))
            sums[:] = 0


@njit
def _add_dense_products(dense: Floats, weights: Floats, n_dense: int, lower: Floats) -> None:
    """Add the weighted products of the dense columns, in tiles of 2 by 4 that stay in registers.

    Both arrays have spare columns of zeros for the tiles that hang over.
    """
    for i in range(0, n_dense, 2):
        for j in range(0, i + 2, 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = single(0.0)
            for row in range(len(weights)):
                a = load(dense, (row, i)) * load(weights, row)
                b = load(dense, (row, i + 1)) * load(weights, row)
                x0, x1 = load(dense, (row, j)), load(dense, (row, j + 1))
                x2, x3 = load(dense, (row, j + 2)), load(dense, (row, j + 3))
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            for k, sums in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                add(lower, (i, j + k), sums[0])
                add(lower, (i + 1, j + k), sums[1])


@njit
def _unfold(lower: Floats, n_dense: int) -> Floats:
    """One symmetric matrix for each lane, with the dense columns moved to the end."""
    size = len(lower) - 1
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
    run = np.empty((RUN, LANES))
    dense = _field_weights(design, own, coefficients)
    for first in range(0, len(own), RUN):
        rows = range(first, min(first + RUN, len(own)))
        _fill_log_odds(design, own, coefficients, dense, rows, run)
        for row in rows:
            store(log_odds, row, load(run, row - first))
    return log_odds


@_compiled
def losses_without(
    design: Design, targets: Targets, log_odds: Floats, log_rates: Floats, removed: Floats
) -> Floats:
    """The log-likelihood that is lost when `removed[j]` is taken off sparse coefficient j alone.

    Each row must have been seen at most once. With e = exp(2u), a flip has the likelihood
    gamma / (1 + e), and a stay (e + 1 - gamma) / (1 + e).
    """
    idle = 1 - exp(load(log_rates, 0))
    factors = np.exp(removed)
    lost = np.zeros(removed.shape)
    keeping = np.empty((_LOSS_RUN, LANES))
    cursors = design.column_starts[:-1].copy()
    for first in range(0, len(log_odds), _LOSS_RUN):
        stop = min(first + _LOSS_RUN, len(log_odds))
        for row in range(first, stop):
            store(keeping, row - first, exp(double(load(log_odds, row)) * load(targets.signs, row)))
        for column in range(len(removed)):
            up, down = load(factors, column), 1 / load(factors, column)
            rows = _take_rows(design, cursors, column, stop)
            # One logarithm serves as many rows as cannot overflow their product.
            for start in range(0, len(rows), 5):
                above = below = double(1.0)
                for row in rows[start : start + 5]:
                    fitted, stays = load(keeping, row - first), load(targets.stays, row)
                    moved = fitted * if_less(load(targets.signs, row), 0, up, down)
                    moved = if_less(0, stays + load(targets.flips, row), moved, fitted)
                    above *= (moved + 1) * if_less(0, stays, fitted + idle, 1)
                    below *= (fitted + 1) * if_less(0, stays, moved + idle, 1)
                add(lost, column, log(above / below))
    return lost
