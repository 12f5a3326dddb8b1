"""The paper's check (S5.3): lagged correlations over the single-flip samples."""

import numpy as np

from spikeising.inference.checks.scores import Comparison
from spikeising.recording.moments import correlations
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Floats, Ints

_UPDATES_PER_SAMPLE = 20


def check_single_flips(
    spins: Spins, rows: Ints, chances: Floats, rng: np.random.Generator
) -> Comparison:
    """Corr(sigma^0_i, sigma^1_j) in the single flips that start at `rows`, and in a simulation.

    The simulation updates each sample's own unit from its own state, which matches p(sigma^0) and
    p(I), and keeps the flips. `chances`, (2 models, samples), is the chance that such an update
    flips. A kept update ends in the recorded state, so the simulation only reweights the samples.
    """
    before, after = spins.activity[rows], spins.activity[rows + 1]
    flips = rng.binomial(_UPDATES_PER_SAMPLE, chances)
    return Comparison(*(correlations(before, after, weights) for weights in (None, *flips)))
