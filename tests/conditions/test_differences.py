from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import spikeising as si
from spikeising.conditions.differences import compare
from spikeising.model import dynamics, planted
from spikeising.plots import plot_differences

SAMPLE = Path(__file__).parents[2] / "sample_data" / "recording.h5"


@pytest.fixture(scope="module")
def halves():
    return si.fit(SAMPLE, stop=300, threads=1), si.fit(SAMPLE, start=300, threads=1)


def test_an_unchanged_network_shows_no_change_and_honest_intervals(halves):
    table = compare(*halves)
    assert table.changed.sum() == 0
    assert 0.9 < ((table.ci_low < 0) & (table.ci_high > 0)).mean() < 0.995


@pytest.mark.parametrize("directed", [False, True])
def test_a_change_is_found_by_name_whatever_the_order_of_the_units(directed):
    rng = np.random.default_rng(0)
    before, after = np.zeros((2, 8, 8))
    before[4, 5] = before[5, 4] = after[4, 5] = after[5, 4] = 0.4
    after[1, 0], after[0, 1] = 0.4, 0.4 * (not directed)
    fits = []
    for inputs, order in ((before, slice(0, 7)), (after, slice(None, None, -1))):
        spins = dynamics.hidden_updates(si.Model.of(inputs, -0.7, 0.8), 15_000, rng)
        trains = list(zip("abcdefgh", planted.spike_times(spins, 0.02, rng), strict=True))
        fits.append(si.fit(dict(trains[order]), directed=directed, threads=1))
    table = compare(*fits)
    change = table.loc[table.p.idxmin()]
    assert change.changed and table.changed.sum() <= 2
    assert len(table) == (42 if directed else 21)
    assert (change.unit_a, change.unit_b) == ("a", "b")
    assert change.difference == pytest.approx(0.4, abs=0.07)
    ax = plot_differences(table, most=5, ax=Figure().subplots())
    assert ax.get_yticklabels()[-1].get_text() == "a, b"


def test_fits_that_cannot_be_compared_are_refused(halves):
    first, second = halves
    with pytest.raises(si.InputError, match="share 300 s"):
        compare(first, first)
    with pytest.raises(si.InputError, match="differ in bin_size"):
        compare(first, replace(second, settings=replace(second.settings, bin_size=0.01)))
    units = replace(second.binned.units, names=tuple(map(str, range(20))))
    with pytest.raises(si.InputError, match="in common"):
        compare(first, replace(second, binned=replace(second.binned, units=units)))
