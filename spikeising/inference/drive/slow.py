"""Slow state: exponential averages of past activity, under a square root."""

from collections.abc import Iterator

import numpy as np
from numba import njit
from scipy.linalg import eigh

from spikeising.estimators.lanes import load, single, sqrt, store
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Floats, Ints

TIME_CONSTANTS = (3.0, 12.0, 50.0)
N_COMPONENTS = 3

_KEPT = np.exp(-1 / np.array(TIME_CONSTANTS)).astype(np.float32)
# Without a floor a silent unit's trace decays into subnormal numbers, which are very slow.
_FLOOR = np.float32(1e-12)
_BLOCK = 2048
_COMPONENT_SAMPLES = 20_000


def population_state(spins: Spins, training: Ints) -> Floats:
    """The leading principal components of all units' traces, (bins, components).

    A bin's traces end just before it: with the bin in them, they would take on part of its
    couplings. The components, and their standardisation, come from the bins `training` alone.
    """
    sampled = np.zeros(len(spins.bins), dtype=bool)
    sampled[training[:: 1 + len(training) // _COMPONENT_SAMPLES]] = True
    n_components = min(N_COMPONENTS, spins.n_units)
    leading = (spins.n_units - n_components, spins.n_units - 1)
    state = []
    for kept in _KEPT:
        sample = np.vstack([traces[sampled[bins]] for bins, traces in _all_traces(spins, kept)])
        mean = sample.mean(axis=0)
        sample -= mean
        variances, axes = eigh(sample.T @ sample / len(sample), subset_by_index=leading)
        axes = axes / np.sqrt(np.maximum(variances, 1e-6))
        state.append(np.vstack([traces @ axes for _, traces in _all_traces(spins, kept)]))
        state[-1] -= mean @ axes
    return np.hstack(state)


def _all_traces(spins: Spins, kept: float) -> Iterator[tuple[slice, Floats]]:
    trace = np.zeros(spins.n_units, np.float32)
    for first in range(0, len(spins.bins), _BLOCK):
        starts = spins.activity.indptr[first : first + _BLOCK + 1]
        yield slice(first, first + _BLOCK), _advance(trace, starts, spins.activity.indices, kept)


@njit(cache=True, nogil=True)
def _advance(trace: Floats, starts: Ints, active: Ints, kept: float) -> Floats:
    roots = np.empty((len(starts) - 1, len(trace)), np.float32)
    for row in range(len(roots)):
        for unit in range(len(trace)):
            roots[row, unit] = np.sqrt(trace[unit])
            trace[unit] = trace[unit] * kept + _FLOOR
        for unit in active[starts[row] : starts[row + 1]]:
            trace[unit] += 1 - kept
    return roots


@njit(cache=True, nogil=True)
def own_history(activity: Floats, rows: Ints, own: Floats, first: int) -> None:
    """Write eight units' own traces into `own`, (rows, covariates, LANES), from `first` on."""
    for k, kept in enumerate(_KEPT):
        trace, reached = single(0.0), 0
        for index, row in enumerate(rows):
            for past in range(reached, row):
                trace = trace * kept + (load(activity, past) * (1 - kept) + _FLOOR)
            reached = row
            # Times four, for a spread of about one at common rates.
            store(own, (index, first + k), 4 * sqrt(trace))
