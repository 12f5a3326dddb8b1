"""All that a search for synapses finds, as plain data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE
from spikeising.recording.spikes import Source, Units
from spikeising.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class PairTests:
    """One entry for each ordered pair. `pre` and `post` index all the units that were read.

    `weight` is the number of spikes that one spike of pre adds to post, or takes from it.
    """

    pre: Ints
    post: Ints
    weight: Floats
    delay_ms: Floats
    peak_ms: Floats
    z: Floats
    shadowed: Bools
    duplicate: Bools

    @property
    def p(self) -> Floats:
        return 2 * ndtr(-np.abs(self.z))

    @property
    def q(self) -> Floats:
        return false_discovery_control(self.p)

    @property
    def edge(self) -> Bools:
        return self.q <= FALSE_DISCOVERY_RATE


@dataclass(frozen=True)
class Correlograms:
    """A row for each of the pairs numbered `pairs`, in pairs of spikes per ms of lag."""

    pairs: Ints
    lags_ms: Floats
    observed: Floats
    background: Floats
    fitted: Floats


@dataclass(frozen=True)
class SynapseAnalysis:
    """`narrow_background` is the sd, near zero lag, of unexplained log gain under 6 ms wide."""

    source: Source
    read_units: Units
    n_spikes: Ints
    seconds: float
    tests: PairTests
    curves: Correlograms
    narrow_background: float

    @property
    def tested(self) -> Ints:
        """The units that were not left out."""
        return np.unique(self.tests.pre)

    @property
    def clearest_first(self) -> Ints:
        """The rows of `curves`, in order of falling |z|."""
        return np.argsort(-np.abs(self.tests.z[self.curves.pairs]), kind="stable")
