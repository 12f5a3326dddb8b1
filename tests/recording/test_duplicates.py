import numpy as np
import pytest

from spikeising.recording.duplicates import find_duplicates
from spikeising.recording.spikes import to_ticks


def found(*trains):
    pairs = find_duplicates([to_ticks(np.sort(train)) for train in trains])
    return None if pairs is None else np.argwhere(np.triu(pairs)).tolist()


@pytest.mark.parametrize("share", [1.0, 0.15])
def test_a_cell_counted_twice_is_found(share):
    rng = np.random.default_rng(0)
    cell, other, rest = rng.uniform(0, 600, (3, 3000))
    n = int(3000 * share)
    assert found(cell, other, np.append(cell[:n] + rng.normal(3e-4, 1e-4, n), rest[n:])) == [[0, 2]]


def test_a_bursting_cell_counted_twice_is_found():
    cell = (np.random.default_rng(0).uniform(0, 600, (500, 1)) + np.arange(4) * 0.004).ravel()
    assert found(cell, cell + 1e-4) == [[0, 1]]


@pytest.mark.parametrize("width", [0.02, 0.003])
def test_bursting_together_is_no_duplicate(width):
    rng = np.random.default_rng(1)
    bursts = rng.uniform(0, 600, (300, 1))
    assert found(*((bursts + rng.normal(0, width, (300, 3))).ravel() for _ in range(4))) == []


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_coarse_times_are_not_tested(dtype):
    trains = (np.random.default_rng(2).integers(0, 30_000, (3, 3000)) * 0.02 + 0.01).astype(dtype)
    assert found(*trains) is None


def test_a_duplicate_is_found_in_the_stretch_whose_times_allow_it(poisson):
    cell, other, third = poisson(3, hertz=20)
    trains = [np.where(t < 60, t.round(3), t.round(2)) for t in (cell, other, third, cell[::2])]
    assert found(*trains) == [[0, 3]]
