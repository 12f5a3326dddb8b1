import numpy as np
import pytest

from spikeising.recording.spikes import Recording, Spans, Units, to_ticks


class Cells:
    """Poisson cells that relay one another's spikes. Times are in seconds."""

    seconds = 600

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def poisson(self, rate=5):
        return np.sort(self.rng.uniform(0, self.seconds, self.rng.poisson(rate * self.seconds)))

    def relayed(self, pre, probability, delay_ms, jitter_ms=0.3):
        kept = pre[self.rng.random(len(pre)) < probability]
        return kept + self.rng.normal(delay_ms, jitter_ms, len(kept)) / 1e3

    def driven(self, pre, probability, delay_ms, jitter_ms=0.3):
        added = self.relayed(pre, probability, delay_ms, jitter_ms)
        return np.sort(np.concatenate([self.poisson(), added]))

    def bursting(self, train):
        followers = self.relayed(train, 0.5, 4.5, 0.6)
        return np.sort(np.concatenate([train, followers, self.relayed(followers, 0.5, 4.5, 0.6)]))

    @staticmethod
    def silenced(train, by, start_ms, stop_ms):
        early, late = np.searchsorted(by, [train - stop_ms / 1e3, train - start_ms / 1e3])
        return train[early == late]

    def recording(self, **trains):
        inside = [train[(train >= 0) & (train < self.seconds)] for train in trains.values()]
        units = Units(tuple(trains), ("",) * len(trains))
        spans = Spans.between(to_ticks([0, self.seconds]))
        return Recording(tuple(map(to_ticks, inside)), units, spans)


@pytest.fixture
def cells():
    return Cells(0)


@pytest.fixture(scope="session")
def edges_of():
    return lambda result: {(e.pre, e.post): e for e in result.pairs.query("edge").itertuples()}


@pytest.fixture(scope="session")
def awkward():
    """Two synapses, a silent unit, and names that are markup, formulas and broken mathtext."""
    cells = Cells(1)
    first, second = cells.poisson(), cells.poisson(10)
    trains = {
        "<script>alert(1)</script>": first,
        "silent": np.array([1.0]),
        "=1+1": cells.driven(first, 0.1, 3),
        "$x^$": second,
        "Zelle-ä 7": cells.silenced(cells.poisson(10), second, 2, 6),
    }
    return cells.recording(**trains)
