"""The simulators against exact enumeration of a three-unit model."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import chisquare

from spikeising.model.dynamics import (
    hidden_updates,
    m_regime,
    multi_start,
    random_spins,
    trajectory,
)
from spikeising.model.ising import Model

STATES = np.array(list(itertools.product([-1, 1], repeat=3)))
COUPLINGS = np.array([[0, 0.5, -0.3], [0.5, 0, 0.2], [-0.3, 0.2, 0]])
TRUE = Model(COUPLINGS, np.array([0.2, -0.4, 0.1]), np.array([0.3, 0.6, 1.0]))
WRONG = Model(0.85 * COUPLINGS, TRUE.fields, TRUE.update_rates)


def number(spins):
    return (spins > 0) @ [4, 2, 1]


def outcome_chances(model):
    """The chance that an update of each unit gives it its spin in each end state: (8, 8, 3)."""
    return expit(2 * STATES * (STATES @ model.directed.T + model.fields)[:, None])


def one_update(model):
    same = STATES[:, None] == STATES
    others_kept = same.sum(axis=2, keepdims=True) - same == 2
    return (outcome_chances(model) * others_kept).mean(axis=2)


def all_updates(model):
    kept = (STATES[:, None] == STATES) * (1 - model.update_rates)
    return (outcome_chances(model) * model.update_rates + kept).prod(axis=2)


def p_of_transitions(before, after, matrix):
    counts = np.bincount(number(before) * 8 + number(after), minlength=64).reshape(8, 8)
    expected = counts.sum(axis=1, keepdims=True) * matrix
    return chisquare(counts[matrix > 0], expected[matrix > 0], ddof=7).pvalue


def test_a_trajectory_reaches_the_gibbs_distribution():
    visited = trajectory(TRUE, 1_000_000, np.random.default_rng(0)).after[::50]
    counts = np.bincount(number(visited))

    def p_under(model):
        energies = ((STATES @ model.couplings) * STATES).sum(axis=1) / 2 + STATES @ model.fields
        return chisquare(counts, counts.sum() * softmax(energies)).pvalue

    assert p_under(TRUE) > 0.01
    assert p_under(WRONG) < 1e-6


@pytest.mark.parametrize(
    "sample",
    [
        lambda rng: m_regime(TRUE, 200_000, rng),
        lambda rng: trajectory(TRUE, 200_000, rng),
        lambda rng: multi_start(TRUE, random_spins(40_000, 3, rng), 5, rng),
    ],
)
def test_single_updates_follow_the_glauber_rule(sample):
    before, updated, after = sample(np.random.default_rng(1))
    assert p_of_transitions(before, after, one_update(TRUE)) > 0.01
    assert p_of_transitions(before, after, one_update(WRONG)) < 1e-6
    assert not ((before != after) & (np.arange(3) != updated[:, None])).any()


def test_runs_begin_at_their_starts_and_then_continue():
    before, _, after = multi_start(TRUE, STATES, 2, np.random.default_rng(0))
    np.testing.assert_array_equal(before[::2], STATES)
    np.testing.assert_array_equal(before[1::2], after[::2])


def test_hidden_updates_follow_each_units_rate_and_the_drive():
    drive = np.tile(TRUE.fields, (100_000, 1))
    undriven = Model(COUPLINGS, np.zeros(3), TRUE.update_rates)
    spins = hidden_updates(undriven, len(drive), np.random.default_rng(2), drive)
    assert p_of_transitions(spins[:-1], spins[1:], all_updates(TRUE)) > 0.01
    assert p_of_transitions(spins[:-1], spins[1:], all_updates(WRONG)) < 1e-6
