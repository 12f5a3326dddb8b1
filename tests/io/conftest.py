from dataclasses import asdict

import numpy as np
import pytest

from spikeising import io

RATE = 20_000


@pytest.fixture(scope="session")
def samples():
    """Five units of unequal rates over 100 s, as sorted samples at 20 kHz."""
    rng = np.random.default_rng(0)
    return [
        np.sort(rng.choice(100 * RATE, count, replace=False)) for count in (400, 250, 600, 330, 500)
    ]


@pytest.fixture(scope="session")
def trains(samples):
    """The same in seconds."""
    return [unit / RATE for unit in samples]


@pytest.fixture(scope="session")
def listed(trains):
    """The same as times and ids from 10, in order of time."""
    times = np.concatenate(trains)
    ids = np.repeat(10 + np.arange(len(trains)), [len(train) for train in trains])
    order = np.argsort(times)
    return times[order], ids[order]


@pytest.fixture(scope="session")
def assert_same():
    """Assert that two recordings are equal in every part."""

    def check(first, second):
        np.testing.assert_equal(asdict(first), asdict(second))

    return check


@pytest.fixture(scope="session")
def reads_back(trains, assert_same):
    """Assert that a source gives those trains, under these names, and return the recording.

    It must give the same by way of `load`, which thus is tested on every format.
    """

    def check(source, names=None, expected=trains, **options):
        recording = io.read_recording(source, **options)
        assert len(recording.spikes) == len(expected)
        for ticks, seconds in zip(recording.spikes, expected, strict=True):
            np.testing.assert_array_equal(ticks, np.rint(np.asarray(seconds) * 1e9))
        if "bin_size" not in options:
            assert_same(io.read_recording(io.load(source, **options)), recording)
        if names is not None:
            assert recording.units.names == tuple(map(str, names))
        return recording

    return check
