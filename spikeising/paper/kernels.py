"""Trajectories whose cost grows with their flips, not with their steps.

A state is an integer whose bit i is unit i. A step that flips with probability p has the hazard
-log(1 - p), and the next flip comes when the summed hazard passes an exponential variate. That is
exact, and it passes over the long waits of a cold model at once.
"""

import numpy as np

from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled


@compiled(error_model="numpy")
def walk_at_random(
    cumulative: Floats, hazards: Floats, n_steps: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Update a random unit at each step. Return each state's visits, and its flips by unit.

    `cumulative` sums each state's flip probabilities over the units; `hazards` is for one step.
    """
    visits, flips = np.zeros(len(hazards), np.int64), np.zeros(cumulative.shape, np.int64)
    state, left = rng.integers(0, len(hazards)), n_steps
    while left:
        wait = rng.standard_exponential() / hazards[state]
        if wait >= left:
            break
        visits[state] += int(wait) + 1
        left -= int(wait) + 1
        drawn, unit = rng.random() * cumulative[state, -1], 0
        for bound in cumulative[state, :-1]:
            unit += bound <= drawn
        flips[state, unit] += 1
        state ^= 1 << unit
    visits[state] += left
    return visits, flips


@compiled(error_model="numpy")
def walk_in_turn(
    hazards: Floats, per_round: Floats, n_steps: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Update the units in order, round after round. Return the updates and flips, (states, units).

    `hazards` is (states, units), and `per_round` is its sum over the units.
    """
    n_states, n_units = hazards.shape
    updates, flips = np.zeros(hazards.shape, np.int64), np.zeros(hazards.shape, np.int64)
    state, unit, left = rng.integers(0, n_states), -1, n_steps
    while left:
        budget = rng.standard_exponential()
        if budget > per_round[state]:
            rounds = int(min(budget / per_round[state], left // n_units))
            for other in range(n_units):
                updates[state, other] += rounds
            left -= rounds * n_units
            budget -= rounds * per_round[state]
        while left:
            unit = unit + 1 if unit + 1 < n_units else 0
            left -= 1
            updates[state, unit] += 1
            budget -= hazards[state, unit]
            if budget < 0:
                flips[state, unit] += 1
                state ^= 1 << unit
                break
    return updates, flips
