import tracemalloc

import numpy as np
import pytest
from scipy import stats

from spikeising.model.ising import Model
from spikeising.paper.graphs import paper_graph
from spikeising.paper.sampling import Sampler
from spikeising.paper.states import all_states, state_numbers
from spikeising.support.errors import InputError

COUPLINGS = np.array([[0, 0.8, -0.3], [0.8, 0, 0.5], [-0.3, 0.5, 0]])
MODEL = Model.of(COUPLINGS, np.array([0.1, -0.25, 0.35]))
SPINS = all_states(3)
ALIGNMENT = SPINS * (MODEL.fields + SPINS @ COUPLINGS)
FLIP = {
    "glauber": (1 - np.tanh(ALIGNMENT)) / 2,
    "metropolis": np.minimum(1, np.exp(-2 * ALIGNMENT)),
}


def boltzmann(model):
    weights = np.exp([s @ model.couplings @ s / 2 + s @ model.fields for s in SPINS])
    return weights / weights.sum()


def test_states_are_numbered_by_their_bits():
    assert SPINS[6].tolist() == [-1, 1, 1]
    assert state_numbers(SPINS).tolist() == list(range(8))


def test_independent_samples_follow_boltzmann():
    spins, counts = Sampler(MODEL).independent(10**6, np.random.default_rng(0))
    assert np.array_equal(spins, SPINS)
    assert stats.chisquare(counts, 10**6 * boltzmann(MODEL)).pvalue > 0.01
    warmer = Model.of(0.98 * COUPLINGS, MODEL.fields)
    assert stats.chisquare(counts, 10**6 * boltzmann(warmer)).pvalue < 1e-6


@pytest.mark.parametrize("method", ["restarts", "trajectory", "trajectory_in_turn"])
@pytest.mark.parametrize(("rule", "other"), [("glauber", "metropolis"), ("metropolis", "glauber")])
def test_counts_follow_the_rule(method, rule, other):
    n_samples = 2_000_003
    tally = getattr(Sampler(MODEL, rule), method)(n_samples, np.random.default_rng(1))
    assert tally.updates.sum() == n_samples
    starts = np.full(8, 1 / 8) if method == "restarts" else boltzmann(MODEL)
    assert np.allclose(tally.updates * 3 / n_samples, starts[:, None], rtol=0.05)

    def least_p(chances):
        below = stats.binom.cdf(tally.flips, tally.updates, chances)
        return np.minimum(below, stats.binom.sf(tally.flips - 1, tally.updates, chances)).min()

    assert least_p(FLIP[rule]) > 1e-4
    assert least_p(FLIP[other]) < 1e-12


@pytest.mark.parametrize("in_turn", [False, True])
def test_short_runs_match_the_transition_matrix(in_turn):
    """Skipping the waits must get the transient right too, not only the equilibrium."""
    sampler, rng = Sampler(MODEL), np.random.default_rng(2)
    n_steps, n_runs = 8, 3000
    chances, expected = np.full(8, 1 / 8), np.zeros((8, 3))
    for step in range(n_steps):
        updated = chances[:, None] * (np.eye(3)[step % 3] if in_turn else np.full(3, 1 / 3))
        expected += updated
        for (state, unit), moved in np.ndenumerate(updated * FLIP["glauber"]):
            chances[state] -= moved
            chances[state ^ 1 << unit] += moved
    runs = np.zeros((n_runs, 8, 3))
    for run in runs:
        tally = (sampler.trajectory_in_turn if in_turn else sampler.trajectory)(n_steps, rng)
        run[tally.states] = tally.updates
    error = stats.sem(runs)
    assert np.abs((runs.mean(axis=0) - expected) / error).max() < 4
    assert np.abs((runs.mean(axis=0) - n_steps / 3 * boltzmann(MODEL)[:, None]) / error).max() > 8


def test_answers_follow_the_rule():
    queries = np.tile(SPINS[5], (60_000, 1))
    updated, after = Sampler(MODEL).answer(queries, np.random.default_rng(3))
    changed = after != queries
    assert not changed[updated[:, None] != np.arange(3)].any()
    assert changed.mean(axis=0) * 3 == pytest.approx(FLIP["glauber"][5], abs=0.02)


@pytest.mark.parametrize("estimator", ["drise", "drple"])
def test_a_tally_gives_back_the_model(estimator):
    fitted = Sampler(MODEL).restarts(10**7, np.random.default_rng(4)).fit(estimator, 0.1)
    assert np.allclose(fitted.directed, COUPLINGS, atol=0.005)
    assert np.allclose(fitted.fields, MODEL.fields, atol=0.005)


def test_a_billion_samples_need_little_memory():
    sampler = Sampler(paper_graph("lattice-ferro").model(1.2))
    tracemalloc.start()
    tallies = [
        draw(10**9, np.random.default_rng(5)) for draw in (sampler.restarts, sampler.trajectory)
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [tally.updates.sum() for tally in tallies] == [10**9, 10**9]
    assert peak < 200e6


def test_bad_samplers_are_refused():
    with pytest.raises(InputError, match="glauber or metropolis"):
        Sampler(MODEL, "gibbs")
    with pytest.raises(InputError, match="2 to 20 units"):
        Sampler(Model.of(np.zeros((40, 40)))).restarts(10, np.random.default_rng(0))
