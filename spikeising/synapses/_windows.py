"""Compiled passes over the bins around spikes.

`odds` holds the receiving unit's odds of a spike in every bin, and P = odds / (1 + odds). For a
train with spikes in bins t_s, and lags l from -REACH to REACH:

    expected(l) = Σ_s P[t_s + l]
    overlap(d)  = Σ_{s, r: t_s - t_r = d} √(w_s w_r) / Σ_s w_s,   w_s = Σ_l P[t_s + l]

The Hessian of the likelihood in the train's log gain is then close to
√expected(l) · overlap(|l - l'|) · √expected(l'), with overlap(0) = 1.
"""

import numpy as np

from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled


@compiled(error_model="numpy")
def _probability(odds: np.float32) -> np.float32:
    return odds / (np.float32(1) + odds)


# A loop that also writes has two versions, chosen by where its arrays lie in memory. Reordering
# is allowed only here, or the last digits would change from run to run.
@compiled(fastmath={"reassoc"})
def _total(values: Floats) -> np.float32:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index]
    return total


@compiled
def correlogram(pre: Ints, post: Ints, bin_ticks: int, reach: int) -> Floats:
    """Counts of pairs of spikes by lag. Equal times are shared between the halves of lag zero."""
    counts = np.zeros(2 * reach + 2)
    first = 0
    for tick in pre:
        start = (tick // bin_ticks - reach) * bin_ticks
        while first < len(post) and post[first] < start:
            first += 1
        for other in post[first:]:
            if other - start >= (2 * reach + 1) * bin_ticks:
                break
            lag = (other - start) // bin_ticks
            counts[lag + (other > tick)] += 0.5
            counts[lag + (other >= tick)] += 0.5
    return counts


@compiled
def sum_around(odds: Floats, bins: Ints, reach: int) -> tuple[Floats, Floats]:
    """expected and overlap."""
    size = 2 * reach + 1
    expected, overlap, roots = np.zeros(size), np.zeros(size), np.empty(len(bins))
    window = np.empty(size, np.float32)
    # Single precision is twice as fast, and exact enough for a batch of spikes.
    for first in range(0, len(bins), 1024):
        batch = np.zeros(size, np.float32)
        for spike in range(first, min(first + 1024, len(bins))):
            start = np.uint64(bins[spike] - reach)
            for lag in range(np.uint64(size)):
                window[lag] = _probability(odds[start + lag])
                batch[lag] += window[lag]
            roots[spike] = _total(window)
        expected += batch
    roots = np.sqrt(roots)
    for spike in range(len(bins)):
        earlier = spike
        while earlier >= 0 and bins[spike] - bins[earlier] < size:
            overlap[bins[spike] - bins[earlier]] += roots[spike] * roots[earlier]
            earlier -= 1
    return expected, overlap / max(overlap[0], 1e-30)


@compiled
def scale_around(odds: Floats, bins: Ints, gain: Floats) -> None:
    """Multiply the odds around each spike by `gain`, which is centred on it."""
    for start in bins - len(gain) // 2:
        for lag in range(np.uint64(len(gain))):
            odds[np.uint64(start) + lag] *= gain[lag]


@compiled
def sum_by_age(odds: Floats, bins: Ints, oldest: int) -> Floats:
    """P summed by the time since the last spike, from 1 bin to `oldest`."""
    sums = np.zeros(oldest)
    for spike in range(len(bins)):
        window = _until_next(odds, bins, spike, oldest)
        for age in range(len(window)):
            sums[age] += _probability(window[age])
    return sums


@compiled
def scale_by_age(odds: Floats, bins: Ints, gain: Floats) -> None:
    """Multiply the odds by the gain for the time since the last spike."""
    for spike in range(len(bins)):
        window = _until_next(odds, bins, spike, len(gain))
        for age in range(len(window)):
            window[age] *= gain[age]


@compiled
def _until_next(odds: Floats, bins: Ints, spike: int, oldest: int) -> Floats:
    last = bins[spike + 1] if spike + 1 < len(bins) else len(odds)
    return odds[bins[spike] + 1 : min(last, bins[spike] + oldest) + 1]


@compiled
def sum_blocks(odds: Floats, block: int) -> Floats:
    """P summed over consecutive blocks of bins."""
    sums = np.zeros(len(odds) // block, np.float32)
    for index in range(len(sums)):
        for offset in range(block):
            sums[index] += _probability(odds[index * block + offset])
    return sums
