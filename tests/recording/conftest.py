import numpy as np
import pytest

from spikeising.recording.spikes import Recording, Spans, Units, to_ticks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def poisson(rng):
    """Makes independent trains, in seconds."""

    def make(n_units=12, seconds=300, hertz=6):
        return [np.sort(rng.uniform(0, seconds, round(seconds * hertz))) for _ in range(n_units)]

    return make


@pytest.fixture
def recorded():
    """Makes a recording of trains in seconds."""

    def make(trains, spans=None):
        spikes = [np.sort(to_ticks(train[train >= 0])) for train in trains]
        spans = spans or Spans.between([0, max(t[-1] for t in spikes if len(t)) + 1])
        ends = spans.bounds.ravel()
        spikes = [t[np.searchsorted(ends, t, side="right") % 2 == 1] for t in spikes]
        names = tuple(f"u{unit}" for unit in range(len(trains)))
        return Recording(tuple(spikes), Units(names, ("",) * len(names)), spans)

    return make
