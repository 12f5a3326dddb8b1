"""Compiled ways to fill a batch's own covariates, (rows, covariates, units), from `first` on."""

import numpy as np

from spikeising.estimators.lanes import LANES, load, single, sqrt, store
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

TRACE_FLOOR = np.float32(1e-12)
"""Without a floor, a silent unit's trace decays into subnormal numbers, which are very slow."""


@compiled
def fill_from_tables(tables: Floats, keys: Ints, bins: Ints, own: Floats, first: int) -> None:
    """Look up each unit's `keys`, (bins, units), in its table: (units, keys, covariates)."""
    for index, row in enumerate(bins):
        for unit in range(LANES):
            key = np.uint32(keys[row, unit])
            for column in range(tables.shape[2]):
                own[index, np.uint32(first + column), unit] = tables[unit, key, column]


@compiled
def fill_root_traces(activity: Floats, kept: Floats, rows: Ints, own: Floats, first: int) -> None:
    """Write the roots of exponential averages of `activity` over the bins before each row.

    There is a covariate for each share that is `kept` from one bin to the next.
    """
    for column, share in enumerate(kept):
        trace, reached = single(0.0), 0
        for index, row in enumerate(rows):
            for past in range(reached, row):
                trace = trace * share + (load(activity, past) * (1 - share) + TRACE_FLOOR)
            reached = row
            # Times four, for a spread of about one at common rates.
            store(own, (index, first + column), 4 * sqrt(trace))
