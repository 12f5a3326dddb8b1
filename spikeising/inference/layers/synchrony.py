"""The test for synchrony: an effect within a bin, beyond the population and the later lags."""

import numpy as np

from spikeising.inference.drive.bursts import LEAST_POPULATION
from spikeising.inference.lags import LagEffects
from spikeising.inference.layers import controls
from spikeising.inference.layers.edges import NextBin
from spikeising.inference.layers.estimates import Tested, with_tests
from spikeising.inference.layers.evidence import pair_values
from spikeising.support.arrays import Bools, Floats

# Drive that lasts a few bins, such as a switch of state, is up to this much larger at lag 0.
_LAG_0_OVER_LAG_1 = 1.25
# One unit in a thousand passes this by chance.
_IN_STEP_ERRORS = 3.0


def weigh_synchrony(lags: LagEffects, next_bin: NextBin) -> Tested:
    """Test every undirected pair. `next_bin` must be of undirected pairs too.

    What the population shares is taken off. If most units are synchronous, that would make the
    others look negative, so the pair must also show the same sign before anything is taken off.
    """
    n_units = len(next_bin.matrices.value)
    given_population = lags.same_bin.of_pairs(False, overlap=1.0)
    pairs = controls.centred(given_population, n_units)
    # Shared drive shows in both directions at lag 1, where a synapse spills into only one.
    at_lag_1 = controls.one_direction(
        next_bin.matrices, next_bin.pairs, np.sign(pairs.value), stronger=False
    )
    also = (
        lags.same_bin_in_all.of_pairs(False, overlap=1.0),
        given_population,
        controls.beyond(pairs, at_lag_1.scaled(_LAG_0_OVER_LAG_1), pairs.strong),
        controls.beyond(pairs, lags.at(2).of_pairs(False)),
    )
    widening = pair_values(controls.drive_allowance(lags), directed=False)
    return with_tests(pairs.widened(widening), *(test.widened(widening).z for test in also))


def in_step_with_population(lags: LagEffects, excess: Floats, variance: Floats) -> Bools:
    """Return which units are synchronous with most of the others.

    `excess` is each unit's coupling to the number of active units at lag 0, less that at lag 1, and
    has this `variance`. A few strong partners raise that mean too, but not the median.
    """
    n_units = len(excess)
    if n_units < LEAST_POPULATION:
        return np.zeros(n_units, dtype=bool)
    others = ~np.eye(n_units, dtype=bool)
    left, in_all = (
        np.median(effects.value[others].reshape(n_units, -1), axis=1)
        for effects in (lags.same_bin, lags.same_bin_in_all)
    )
    typical = np.minimum(excess + np.minimum(left, 0), in_all)
    # The median's variance is pi / 2 times the mean's.
    return typical > _IN_STEP_ERRORS * np.sqrt(variance * np.pi / 2)
