"""The curvature of the losses in `kernels`, whose letters are used here too.

log(gamma) enters as one more dense column: p changes by the same share for a step of 1 in it as for
a step of -s/q in the log-odds.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit

from spikeising.estimators.lanes import LANES, add, exp, if_less, load, prefetch, sqrt, store, zeros
from spikeising.estimators.problem import TILE, Columns, Design, Part, Targets
from spikeising.estimators.tiles import (
    add_at,
    add_by_input,
    chances,
    fill_log_odds,
    rows_in,
    update_rates,
)
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled
from spikeising.support.parallel import stop_if_cancelled

_compiled = compiled(error_model="numpy")

# So many rows of the dense columns fit the first cache, and so many tiles' inputs the second.
_DENSE_ROWS, _TILES_OF_PAIRS = 16, 16


class Curvature(NamedTuple):
    """The blocks of each unit's symmetric matrix. The dense columns are the field and log(gamma).

    Attributes
    ----------
    dense : ndarray, shape (LANES, dense, dense)
        Among the dense columns.
    mixed : ndarray, shape (LANES, dense, inputs)
        Between those and the inputs. Its first row, the intercept's, is also the inputs' diagonal.
    pairs : ndarray of float32, shape (LANES, inputs, inputs)
        The lower triangle among the inputs. It is empty if it was not asked for.
    on_rates : ndarray, shape (LANES,)
        The likelihood's information on log(gamma).
    """

    dense: Floats
    mixed: Floats
    pairs: Floats
    on_rates: Floats

    @property
    def diagonal(self) -> Floats:
        """The whole diagonal, in the order of the coefficients: (size, LANES)."""
        return np.vstack([self.mixed[:, 0].T, np.einsum("ukk->ku", self.dense)])


def measure_curvature(
    parts: Iterable[Part],
    columns: Columns,
    point: Floats,
    *,
    screening: bool = False,
    caution: Floats | float = 0.0,
    mixed: bool = True,
    pairs: bool = True,
    first_pair: int = 0,
    every: int = 1,
) -> Curvature:
    """Sum the curvature at `point`. By default it is the likelihood's Fisher information.

    The blocks `mixed` and `pairs`, which are most of the work in a large design, can be left out.
    Rows of `pairs` before `first_pair` stay zero.
    With `every` above 1, it is estimated from every so many tiles. `_weight` explains `caution`.
    """
    n_inputs, n_dense = len(columns.inputs), len(point) - len(columns.inputs)
    point, caution = point.astype(np.float32), np.full((1, LANES), caution, np.float32)
    dense, on_rates = np.zeros((n_dense, n_dense, LANES)), np.zeros((1, LANES))
    between = np.zeros((n_dense, n_inputs, LANES))
    triangle = np.zeros((n_inputs * (n_inputs + 1) // 2 * pairs, LANES), np.float32)
    n_rows = n_taken = 0
    for part in parts:
        stop_if_cancelled()
        firsts = np.arange(0, length := len(part.targets.signs), every * TILE)
        n_rows, n_taken = n_rows + length, n_taken + int(np.minimum(length - firsts, TILE).sum())
        sums = dense, between[: n_dense * mixed], on_rates
        weights = _add_curvature(part, columns, point, caution, screening, every, *sums)
        if pairs:
            _add_pairs(part.design, columns.inputs, weights, first_pair, triangle)
    for total in (dense, between, triangle, on_rates) if n_taken < n_rows else ():
        total *= n_rows / n_taken
    lower = np.tril(dense.transpose(2, 0, 1))
    return Curvature(
        lower + np.tril(lower, -1).swapaxes(1, 2),
        between.transpose(2, 0, 1),
        _by_lane(triangle, first_pair, n_inputs * pairs),
        on_rates[0],
    )


@njit(forceinline=True)
def _weight(
    targets: Targets, row: int, root: Floats, rates: tuple, caution: Floats, screening: bool
) -> tuple:
    """A row's curvature in the log-odds, its information on log(gamma), and its q.

    The curvature is the expected one, which is never negative. Far from the optimum that makes
    steps overshoot, because it underrates the rows with surprising flips. So D-RPLE takes the share
    `caution` from the squared gradient, and D-RISE the observed curvature where safely positive.
    """
    flips, stays = load(targets.flips, row), load(targets.stays, row)
    q, odds = chances(root, rates[0], rates[1])
    information = (flips + stays) * odds
    if not screening:
        information += caution * (flips + stays * odds * odds - information)
        return q * q * information, information, q
    bend = 2 * root * root * odds / rates[0] - 1
    observed = 0.25 * root * (flips + stays * odds * bend)
    return if_less(bend, 0.5, 0.5 * root * q * information, observed), information, q


@_compiled
def _add_curvature(
    part: Part,
    columns: Columns,
    point: Floats,
    caution: Floats,
    screening: bool,
    every: int,
    dense: Floats,
    mixed: Floats,
    on_rates: Floats,
) -> Floats:
    """Add to the lower triangle of `dense`, to `mixed` and to `on_rates`; return the weights."""
    (design, targets), n_dense, n_shared = part, len(dense), len(columns.shared)
    rates, run = update_rates(point), zeros(TILE + 1, np.float32)
    weights = np.zeros((len(targets.signs), LANES), np.float32)
    roots, on_log_rate = zeros(TILE, np.float32), zeros(TILE, np.float32)
    # The dense columns times the weight's root, with room for `_add_products` to hang over.
    room = n_dense + 3
    scaled = zeros(room * TILE, np.float32)
    products = zeros(room * room, np.float32).reshape(room, room, LANES)
    for tile in range(0, len(design.starts), every):
        first, count = rows_in(part, tile)
        fill_log_odds(part, columns, point, tile, run)
        for place in range(count):
            store(run, place, exp(load(run, place) * (load(targets.signs, first + place) * 0.5)))
        on_rate = load(run, TILE)
        for place in range(count):
            row, root = first + place, load(run, place)
            weight, information, q = _weight(targets, row, root, rates, load(caution, 0), screening)
            on_rate += information
            store(weights, row, weight)
            store(roots, place, sqrt(weight))
            store(on_log_rate, place, (0 - load(targets.signs, row)) / q)
        add(on_rates, 0, on_rate)
        for start in range(0, count, _DENSE_ROWS):
            length, at = min(_DENSE_ROWS, count - start), start * room
            for place in range(length):
                store(scaled, at + place, load(roots, start + place))
                last = load(roots, start + place) * load(on_log_rate, start + place)
                store(scaled, at + (n_dense - 1) * _DENSE_ROWS + place, last)
            for k in range(n_shared):
                for place in range(length):
                    value = load(design.shared, (columns.shared[k], first + start + place))
                    store(
                        scaled,
                        at + (1 + k) * _DENSE_ROWS + place,
                        value * load(roots, start + place),
                    )
            for k in range(len(columns.own)):
                for place in range(length):
                    prefetch(targets.own, (columns.own[k], first + start + place + TILE))
                    value = load(targets.own, (columns.own[k], first + start + place))
                    store(
                        scaled,
                        at + (1 + n_shared + k) * _DENSE_ROWS + place,
                        value * load(roots, start + place),
                    )
            _add_products(scaled, range(at, at + length), n_dense, products)
        for i in range(n_dense):
            for j in range(i + 1):
                add(dense, (i, j), load(products, (i, j)))
        products[:] = 0
        for k in range(len(mixed)):
            for place in range(count):
                at = (place // _DENSE_ROWS * room + k) * _DENSE_ROWS + place % _DENSE_ROWS
                store(run, place, load(scaled, at) * load(roots, place))
            add_by_input(design, columns.inputs, tile, run, mixed[k])
    return weights


@njit(forceinline=True)
def _add_products(scaled: Floats, places: range, n_dense: int, products: Floats) -> None:
    """Add the products of the dense columns, in blocks of 2 by 4 that stay in registers."""
    for i in range(0, n_dense, 2):
        for j in range(0, i + 2, 4):
            a0, a1 = load(products, (i, j)), load(products, (i, j + 1))
            a2, a3 = load(products, (i, j + 2)), load(products, (i, j + 3))
            b0, b1 = load(products, (i + 1, j)), load(products, (i + 1, j + 1))
            b2, b3 = load(products, (i + 1, j + 2)), load(products, (i + 1, j + 3))
            for place in places:
                left, right = i * _DENSE_ROWS + place, j * _DENSE_ROWS + place
                a, b = load(scaled, left), load(scaled, left + _DENSE_ROWS)
                x0, x1 = load(scaled, right), load(scaled, right + _DENSE_ROWS)
                x2, x3 = (
                    load(scaled, right + 2 * _DENSE_ROWS),
                    load(scaled, right + 3 * _DENSE_ROWS),
                )
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            for k, sums in ((0, (a0, b0)), (1, (a1, b1)), (2, (a2, b2)), (3, (a3, b3))):
                store(products, (i, j + k), sums[0])
                store(products, (i + 1, j + k), sums[1])


@_compiled
def _add_pairs(
    design: Design, inputs: Ints, weights: Floats, first_pair: int, triangle: Floats
) -> None:
    """Add the weights of the rows in which two inputs meet, one input's sums at a time."""
    sums = zeros(len(inputs) + 1, np.float32)
    for first in range(0, len(design.starts), _TILES_OF_PAIRS):
        tiles = range(first, min(first + _TILES_OF_PAIRS, len(design.starts)))
        column_starts, rows, row_starts, met = _by_column_and_row(design, inputs, tiles)
        ends = row_starts.copy()
        for entry in range(column_starts[first_pair]):
            ends[rows[entry]] += np.uint64(1)
        for k in range(first_pair, len(inputs)):
            for entry in range(column_starts[k], column_starts[k + 1]):
                row, later = rows[entry], rows[entry + np.uint64(4)]
                prefetch(weights, first * TILE + later)
                for line in range(3):
                    prefetch(met, row_starts[later] + 32 * line)
                weight = load(weights, first * TILE + row)
                ends[row] += np.uint64(1)
                # Going up to three inputs too far only touches sums that are not carried.
                add_at(sums, met, row_starts[row], ends[row], weight)
            for other in range(k + 1):
                add(triangle, k * (k + 1) // 2 + other, load(sums, other))
            sums[:] = 0


@njit
def _by_column_and_row(design: Design, inputs: Ints, tiles: range) -> tuple:
    """The rows of each of `inputs` in some tiles, and the inputs of each row, in rising order.

    The rows end with four spare ones, and each row's inputs with three.
    """
    room = design.starts[tiles.stop - 1, -1] - design.starts[tiles.start, 0]
    rows, column_starts = np.zeros(room + 5, np.uint16), np.zeros(len(inputs) + 1, np.uint64)
    n_entries = 0
    for k, column in enumerate(inputs):
        for tile in tiles:
            for entry in range(design.starts[tile, column], design.starts[tile, column + 1]):
                rows[n_entries] = (tile - tiles.start) * TILE + design.places[entry]
                n_entries += design.places[entry] < TILE
        column_starts[k + 1] = n_entries
    rows[n_entries] = 0
    row_starts = np.zeros(len(tiles) * TILE, np.uint64)
    for entry in range(n_entries):
        row_starts[rows[entry]] += np.uint64(1)
    total = np.uint64(0)
    for row, count in enumerate(row_starts):
        row_starts[row], total = total, total + count + np.uint64(3)
    met, ends = np.full(total, len(inputs), np.uint16), row_starts.copy()
    for k in range(len(inputs)):
        for entry in range(column_starts[k], column_starts[k + 1]):
            met[ends[rows[entry]]] = k
            ends[rows[entry]] += np.uint64(1)
    return column_starts, rows, row_starts, met


@_compiled
def _by_lane(triangle: Floats, first_row: int, size: int) -> Floats:
    lower = np.zeros((LANES, size, size), np.float32)
    for row in range(first_row, size):
        first = np.uint64(row * (row + 1) // 2)
        for lane in range(LANES):
            for column in range(np.uint64(row + 1)):
                lower[lane, row, column] = triangle[first + column, lane]
    return lower
