"""Bursts: functions of k, the number of other units that are active in a bin."""

import numpy as np
from numba import njit

from spikeising.estimators.lanes import LANES
from spikeising.support.arrays import Floats, Ints

N_SHAPES = 3


def burst_shapes(others: Ints, training: Ints) -> Floats:
    """For each unit, a table of k, sqrt(k) and log(1 + k): (units, largest k + 1, 3).

    `others` is k, (bins, units). Over the bins `training`, each shape is made orthogonal to those
    before it. The first is then k itself, centred, and its coefficient is a coupling common to all
    inputs. The other two are only the bend, and vanish where k takes too few values to have one.
    """
    k = np.arange(others.max() + 1.0)
    tables = []
    for counts in _histograms(others, training, len(k)):
        share = counts / counts.sum()
        shapes = [np.ones_like(k)]
        for shape in (k, np.sqrt(k), np.log1p(k)):
            for earlier in shapes:
                shape = shape - earlier * (share @ (shape * earlier)) / (share @ earlier**2 + 1e-30)
            shapes.append(shape if share @ shape**2 > 1e-12 else 0 * k)
        bends = [bend / max(np.sqrt(share @ bend**2), 0.01) for bend in shapes[2:]]
        seen = np.flatnonzero(counts)
        # Beyond the training bins' range a bend would grow without any data to hold it.
        within = np.clip(np.arange(len(k)), seen[0], seen[-1])
        tables.append(np.column_stack([shapes[1], *(bend[within] for bend in bends)]))
    return np.array(tables, dtype=np.float32)


@njit(cache=True, nogil=True)
def _histograms(others: Ints, bins: Ints, length: int) -> Ints:
    counts = np.zeros((LANES, length), np.int64)
    for row in bins:
        for unit in range(LANES):
            counts[unit, others[row, unit]] += 1
    return counts


@njit(cache=True, nogil=True)
def look_up(tables: Floats, others: Ints, bins: Ints, own: Floats, first: int) -> None:
    """Write the shapes of k in `bins` into `own`, (bins, covariates, LANES), from `first` on."""
    for index, row in enumerate(bins):
        for unit in range(LANES):
            k = np.uint32(others[row, unit])
            for shape in range(N_SHAPES):
                own[index, np.uint32(first + shape), unit] = tables[unit, k, shape]
