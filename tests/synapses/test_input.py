from dataclasses import replace

import numpy as np
import pytest

from spikeising.io import write_mea
from spikeising.recording.spikes import Spans, to_ticks
from spikeising.support.errors import InputError
from spikeising.synapses import find_synapses


def on_grid(train, ms):
    return np.unique(np.round(train * 1e3 / ms)) * ms / 1e3


def test_coarse_times_are_refused_by_name(cells, tmp_path):
    write_mea(tmp_path / "coarse.h5", [on_grid(cells.poisson(), 2) for _ in "ab"], "ab")
    with pytest.raises(InputError, match=r"coarse\.h5 .*grid of 2 ms.*spikeising fit"):
        find_synapses(tmp_path / "coarse.h5")


@pytest.mark.parametrize("ms", [0.8, 1.0])
def test_a_fine_enough_grid_makes_no_edges_of_its_own(cells, edges_of, ms):
    a, busy, busier = cells.poisson(), cells.poisson(60), cells.poisson(80)
    trains = {"a": a, "b": cells.driven(a, 0.1, 3), "busy": busy, "busier": busier}
    recording = cells.recording(**{name: on_grid(train, ms) for name, train in trains.items()})
    assert set(edges_of(find_synapses(recording))) == {("a", "b")}


def test_only_the_epochs_count(cells, edges_of, tmp_path):
    a = cells.poisson()
    b = cells.driven(a[a % 2 < 0.9], 0.2, 3)
    write_mea(tmp_path / "two.h5", [a, b], "ab", span=(0, 601))
    found = []
    for offset in (0, 1):
        rows = "".join(f"{start},{start + 1}\n" for start in range(offset, 600, 2))
        (tmp_path / "epochs.csv").write_text(f"start,stop\n{rows}")
        result = find_synapses(tmp_path / "two.h5", epochs=tmp_path / "epochs.csv")
        assert result.summary["seconds"] == 300
        found.append(set(edges_of(result)))
    assert found == [{("a", "b")}, set()]


def test_clockwork_and_barely_active_units_give_finite_numbers(cells):
    clock, rare = np.arange(0, 600, 0.01), np.linspace(1, 2, 20)
    pairs = find_synapses(cells.recording(a=cells.poisson(), clock=clock, rare=rare)).pairs
    assert np.isfinite(pairs[["weight", "z", "p", "q"]]).all(axis=None)
    assert not pairs.edge.any()


def test_too_little_is_refused(cells):
    a = cells.poisson()
    with pytest.raises(InputError, match="fewer than two of its units have 20 spikes"):
        find_synapses(cells.recording(a=a, b=np.arange(19.0)))
    with pytest.raises(InputError, match="all one cell"):
        find_synapses(cells.recording(a=a, b=a))


def test_too_much_is_refused(cells):
    many = cells.recording(**{f"u{n}": cells.poisson(0.2) for n in range(1001)})
    with pytest.raises(InputError, match=r"1,001 active units.*`units`"):
        find_synapses(many)
    two = cells.recording(a=cells.poisson(), b=cells.poisson())
    with pytest.raises(InputError, match=r"limit for synapses is 24\..*`stop`"):
        find_synapses(replace(two, spans=Spans.between(to_ticks([0, 1e9]))))
