"""The peers of `spikeising synapses`. Each gives scores indexed [pre, post]."""

import logging

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import kl_div

from spikeising.recording.duplicates import MILLISECOND

LONGEST_LAG = 25


def tspe(recording):
    """Elephant's total spiking probability edges, with its defaults, on 1 ms bins."""
    import neo
    import quantities as pq
    from elephant.conversion import BinnedSpikeTrain
    from elephant.functional_connectivity import total_spiking_probability_edges

    logging.disable(logging.WARNING)
    stop = recording.spans.bounds.max() // MILLISECOND + 1
    trains = [
        neo.SpikeTrain(ticks // MILLISECOND + 0.5, units="ms", t_stop=stop)
        for ticks in recording.spikes
    ]
    binned = BinnedSpikeTrain(trains, bin_size=1 * pq.ms)
    return total_spiking_probability_edges(binned, max_delay=LONGEST_LAG)[0].T


def smoothed_correlogram(recording, sd=10, hollow=0.6):
    """The largest Poisson deviance at lags of 1 to 25 ms, from a hollow Gaussian baseline."""
    taps = np.exp(-0.5 * (np.arange(-3 * sd, 3 * sd + 1) / sd) ** 2)
    taps[3 * sd] *= 1 - hollow
    reach = LONGEST_LAG + 3 * sd
    bins = [ticks // MILLISECOND for ticks in recording.spikes]
    n = len(bins)
    units = np.repeat(np.arange(n), list(map(len, bins)))
    order = np.argsort(np.concatenate(bins))
    times, units = np.concatenate(bins)[order], units[order]
    scores = np.zeros((n, n))
    for pre, own in enumerate(bins):
        first, last = np.searchsorted(times, [own - reach, own + reach + 1])
        sizes = last - first
        near = np.arange(sizes.sum()) + np.repeat(last - sizes.cumsum(), sizes)
        counts = np.zeros((n, 2 * reach + 1))
        np.add.at(counts, (units[near], times[near] - np.repeat(own, sizes) + reach), 1)
        baseline = convolve1d(counts, taps / taps.sum())
        deviance = kl_div(counts, baseline)
        scores[pre] = deviance[:, reach + 1 : reach + 1 + LONGEST_LAG].max(axis=1)
    return scores


PEERS = {"tspe": tspe, "correlogram": smoothed_correlogram}
