"""Compiled sums of a batch's series times every input's surprises, some rows earlier."""

from typing import NamedTuple

import numpy as np
from numba import njit

from spikeising.estimators.lanes import LANES, add, load, single, store, zeros
from spikeising.estimators.problem import TILE, Design
from spikeising.estimators.tiles import entries, four
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

SURPRISE_SCALE = 2**15 - 1
"""Surprises lie between -1 and 1. Times this, they are kept as int16, (inputs, rows)."""

SURPRISE, SQUARE, POOLED, POOLED_SQUARE = range(4)
"""What is taken of an input: its surprise, the sum of a few up to that one, and their squares."""

_INPUTS_AT_ONCE = 8


class Product(NamedTuple):
    """One of the series, times one `form` of an input's surprises, `lag` rows earlier."""

    series: int
    form: int
    lag: int


@compiled
def sum_products(series: tuple, surprises: Ints, first: int, products: Ints, pool: int) -> Floats:
    """Sum each of `products` over a part's rows: (products, inputs, LANES).

    Each of `series` is (rows, LANES), and starts at row `first` of the `surprises`. `products` has
    a row for each `Product`, and `pool` surprises make a pooled one.
    """
    n_inputs, n_rows, reach = len(surprises), len(series[0]), products[:, 2].max() + pool - 1
    totals = np.zeros((len(products), n_inputs + _INPUTS_AT_ONCE, LANES), np.float32)
    runs = zeros(len(series) * TILE, np.float32).reshape(len(series), TILE, LANES)
    forms = np.zeros((4, _INPUTS_AT_ONCE, TILE + reach), np.float32)
    for start in range(0, n_rows, TILE):
        count = min(TILE, n_rows - start)
        for k, values in enumerate(series):
            for place in range(count):
                store(runs, (k, place), load(values, start + place))
        for block in range(0, n_inputs, _INPUTS_AT_ONCE):
            for k in range(min(_INPUTS_AT_ONCE, n_inputs - block)):
                _read(surprises, block + k, first + start - reach, reach + count, forms[0, k])
            _derive_forms(forms.reshape(4, -1), pool)
            for k in range(len(products)):
                run, form = runs[products[k, 0]], forms[products[k, 1]]
                _add_products(run, count, form, reach - products[k, 2], totals[k], block)
    return totals[:, :n_inputs]


@njit(forceinline=True)
def _read(surprises: Ints, column: int, first: int, count: int, values: Floats) -> None:
    """Read `count` of an input's surprises, from the row `first`. Those before row 0 are zero."""
    for place in range(-first):
        values[place] = 0
    # Unsigned, so that no check for a negative index slows the loop.
    skipped, known = np.uint64(max(-first, 0)), np.uint64(max(first, 0))
    for place in range(np.uint64(count) - skipped):
        values[skipped + place] = surprises[column, known + place] * np.float32(1 / SURPRISE_SCALE)


@njit
def _derive_forms(forms: Floats, pool: int) -> None:
    """The first few pooled sums of each input reach into the one before, and are never used."""
    values, pooled = forms[SURPRISE], forms[POOLED, pool - 1 :]
    pooled[:] = 0
    for shift in range(pool):
        earlier = values[shift:]
        for place in range(len(pooled)):
            pooled[place] += earlier[place]
    for form, square in ((SURPRISE, SQUARE), (POOLED, POOLED_SQUARE)):
        values, squares = forms[form], forms[square]
        for place in range(len(values)):
            squares[place] = values[place] * values[place]


@njit
def _add_products(
    run: Floats, count: int, source: Floats, offset: int, totals: Floats, block: int
) -> None:
    a = b = c = d = e = f = g = h = single(0.0)
    for place in range(count):
        value, at = load(run, place), place + offset
        a, b = a + value * load(source, (0, at)), b + value * load(source, (1, at))
        c, d = c + value * load(source, (2, at)), d + value * load(source, (3, at))
        e, f = e + value * load(source, (4, at)), f + value * load(source, (5, at))
        g, h = g + value * load(source, (6, at)), h + value * load(source, (7, at))
    for k, total in enumerate((a, b, c, d, e, f, g, h)):
        add(totals, block + k, total)


@compiled
def sum_where_active(design: Design, values: Floats, surprises: Ints, first: int) -> Floats:
    """Sum `values` times an input's surprise one row earlier, where it is 1: (inputs, LANES)."""
    totals, run = np.zeros((len(surprises), LANES)), zeros(TILE + 1, np.float32)
    last = np.zeros(TILE + 1, np.float32)
    for tile in range(len(design.starts)):
        start, count = tile * TILE, min(TILE, len(values) - tile * TILE)
        for place in range(count):
            store(run, place, load(values, start + place))
        for column in range(np.uint32(len(surprises))):
            _read(surprises, column, first + start - 1, count, last)
            total = single(0.0)
            for entry in entries(design, tile, column):
                a, b, c, d = four(design.places, entry)
                total += load(run, a) * last[a] + load(run, b) * last[b]
                total += load(run, c) * last[c] + load(run, d) * last[d]
            add(totals, column, total)
    return totals
