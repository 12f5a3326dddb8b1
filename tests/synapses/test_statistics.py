"""Known truth. Each confound comes with a control, in which the same signal must be an edge."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spikeising.synapses import find_synapses
from spikeising.synapses.simulate import Circuit, simulate


@pytest.mark.parametrize("delay_ms", [0.7, 4, 19.5])
def test_direction_size_and_delay(cells, edges_of, delay_ms):
    a = cells.poisson()
    recording = cells.recording(a=a, b=cells.driven(a, 0.1, delay_ms, 0.15), c=cells.poisson())
    edges = edges_of(find_synapses(recording))
    assert set(edges) == {("a", "b")}
    edge = edges["a", "b"]
    assert edge.status == "excitatory"
    assert edge.weight == pytest.approx(0.1, rel=0.2)
    assert edge.delay_ms == pytest.approx(delay_ms, abs=1)
    assert edge.peak_ms == pytest.approx(delay_ms, abs=0.6)


def test_chains_and_common_parents_are_edges_only_if_a_link_is_unrecorded(cells, edges_of):
    a, parent = cells.poisson(), cells.poisson()
    b = cells.driven(a, 0.4, 3)
    ends = {
        "a": a,
        "c": cells.driven(b, 0.4, 4),
        "early": cells.driven(parent, 0.4, 2),
        "late": cells.driven(parent, 0.4, 7),
    }
    whole = edges_of(find_synapses(cells.recording(**ends, b=b, parent=parent)))
    assert set(whole) == {("a", "b"), ("b", "c"), ("parent", "early"), ("parent", "late")}
    assert set(edges_of(find_synapses(cells.recording(**ends)))) == {("a", "c"), ("early", "late")}


def test_bursts_do_not_echo_a_synapse_backwards(cells, edges_of):
    a = cells.bursting(cells.poisson())
    b = cells.bursting(cells.driven(a, 0.15, 2))
    edges = edges_of(find_synapses(cells.recording(a=a, b=b, c=cells.bursting(cells.poisson()))))
    assert {pair: edge.status for pair, edge in edges.items()} == {("a", "b"): "excitatory"}


def test_a_sorters_dip_is_no_edge_but_a_one_sided_dip_is(cells, edges_of):
    a, b, c, d = (cells.bursting(cells.poisson(10)) for _ in range(4))
    recording = cells.recording(
        a=cells.silenced(a, b, 0, 1.5),
        b=cells.silenced(b, a, 0, 1.5),
        c=c,
        d=cells.silenced(d, c, 0.5, 3),
    )
    result = find_synapses(recording)
    assert {pair: e.status for pair, e in edges_of(result).items()} == {("c", "d"): "inhibitory"}
    assert set(result.pairs.query("zero_lag_dip").pre) == {"a", "b"}


def test_a_synapse_shows_beside_a_sorters_dip(cells, edges_of):
    a = cells.poisson(15)
    b = np.sort(np.concatenate([cells.driven(a, 0.08, 2), cells.poisson(10)]))
    recording = cells.recording(a=cells.silenced(a, b, 0, 0.8), b=cells.silenced(b, a, 0, 0.8))
    edges = edges_of(find_synapses(recording))
    assert set(edges) == {("a", "b")}
    assert edges["a", "b"].zero_lag_dip


@pytest.mark.parametrize(("lag_ms", "expected"), [(0, set()), (4, {("a", "b")})])
def test_synchrony_is_no_edge(cells, edges_of, lag_ms, expected):
    hidden = cells.poisson()
    a, b = cells.driven(hidden, 0.25, 5, 0.8), cells.driven(hidden, 0.25, 5 + lag_ms, 0.8)
    assert set(edges_of(find_synapses(cells.recording(a=a, b=b)))) == expected


def test_a_cell_counted_twice_is_flagged_and_hides_no_input(cells, edges_of):
    a = cells.poisson()
    b = cells.driven(a, 0.1, 3)
    copy = np.sort(cells.relayed(b, 0.8, 0.1, 0.05))
    result = find_synapses(cells.recording(a=a, b=b, copy=copy))
    assert set(edges_of(result)) == {("a", "b"), ("a", "copy")}
    flagged = result.pairs.query("status == 'duplicate'")
    assert list(flagged.pre) == ["b", "copy"]
    assert (flagged.p == 1).all()


def test_p_values_of_independent_cells_are_not_too_small(cells):
    trains = {f"u{n}": cells.poisson(rate) for n, rate in enumerate(np.geomspace(0.2, 15, 24))}
    pairs = find_synapses(cells.recording(**trains)).pairs
    assert not pairs.edge.any()
    assert 0.005 < (pairs.p < 0.05).mean() < 0.07
    assert (pairs.p < 0.01).mean() < 0.02


def test_integrate_and_fire_network_under_common_input():
    circuit = Circuit(n_units=14, seconds=900, strength=0.12, density=0.15, drive=0.8)
    truth = simulate(circuit, seed=3)
    result = find_synapses(truth.recording, threads=1)
    tests = result.tests
    weights = truth.weights[tests.pre, tests.post]
    found = tests.edge & (weights != 0)
    assert np.corrcoef(tests.edge, weights != 0)[0, 1] > 0.8
    assert set(np.sign(weights[found])) == {-1, 1}
    assert (np.sign(tests.weight[found]) == np.sign(weights[found])).all()
    assert np.median(np.abs(tests.delay_ms - truth.delays_ms[tests.pre, tests.post])[found]) < 1

    on_three = find_synapses(truth.recording, threads=3)
    pd.testing.assert_frame_equal(on_three.pairs, result.pairs, check_exact=True)

    null = simulate(replace(circuit, density=0), seed=3).recording
    assert find_synapses(null).summary["n_edges"] <= 1
    # The shared input is strong: against a flat baseline, the pair would be far beyond chance.
    a, b = null.spikes[:2]
    within_20_ms = (np.searchsorted(b, a + 20_000_000) - np.searchsorted(b, a)).sum()
    chance = len(a) * len(b) * 0.02 / circuit.seconds
    assert within_20_ms > chance + 10 * np.sqrt(chance)


def test_public_network(public_data):
    pairs = find_synapses(public_data / "synapses" / "spycon_tiny.h5").pairs.set_index(
        ["pre", "post"]
    )
    truth = pd.read_csv(
        public_data / "synapses" / "spycon_tiny_truth.csv", index_col=["pre", "post"]
    )
    assert np.corrcoef(pairs.edge, pairs.index.isin(truth.index))[0, 1] >= 0.65
