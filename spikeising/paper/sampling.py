"""Exact samplers for small models. They count, so their memory does not grow with the samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from spikeising.model.ising import Model
from spikeising.paper import kernels
from spikeising.paper.states import Tally, all_states, state_numbers
from spikeising.support.arrays import Floats, Ints
from spikeising.support.errors import InputError

RULES: dict[str, Callable[[Floats], Floats]] = {
    "glauber": lambda alignment: expit(-2 * alignment),
    "metropolis": lambda alignment: np.exp(-2 * np.maximum(alignment, 0)),
}
"""The probability that an update flips a unit, from its spin times its field."""


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"--rule is {rule!r}. Choose {' or '.join(RULES)}.")


@dataclass(frozen=True)
class Sampler:
    """Draws from a `model` of up to 20 units, whose updates follow one of RULES."""

    model: Model
    rule: str = "glauber"

    def __post_init__(self) -> None:
        check_rule(self.rule)

    def independent(self, n_samples: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Samples of the equilibrium distribution: the distinct spins, and how often each came."""
        counts = rng.multinomial(n_samples, self.equilibrium)
        seen = np.flatnonzero(counts)
        return self._spins[seen], counts[seen]

    def restarts(self, n_samples: int, rng: np.random.Generator) -> Tally:
        """The M-regime: one update of a random unit from each of many random states."""
        n_states, n_units = self._spins.shape
        visits = rng.multinomial(n_samples, np.full(n_states, 1 / n_states))
        seen = np.flatnonzero(visits)
        updates = rng.multinomial(visits[seen], np.full(n_units, 1 / n_units))
        return Tally(seen, updates, rng.binomial(updates, self.flip_chances[seen]))

    def trajectory(self, n_samples: int, rng: np.random.Generator) -> Tally:
        """The T-regime: one run from a random state, which updates a random unit at each step."""
        visits, flips = kernels.walk_at_random(*self._at_random, n_samples, rng)
        seen = np.flatnonzero(visits)
        flips = flips[seen]
        # Which unit was left as it was has no effect on the path, so it can be drawn afterwards.
        stays = 1 - self.flip_chances[seen] + np.finfo(float).tiny
        stays /= stays.sum(axis=1, keepdims=True)
        return Tally(seen, flips + rng.multinomial(visits[seen] - flips.sum(axis=1), stays), flips)

    def trajectory_in_turn(self, n_samples: int, rng: np.random.Generator) -> Tally:
        """The T-regime as the authors ran it: the units are updated in order."""
        return Tally.of_all_states(*kernels.walk_in_turn(*self._in_turn, n_samples, rng))

    def answer(self, queries: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Update a random unit in each row of `queries`. Return the units and the new spins."""
        states = state_numbers(queries)
        updated = rng.integers(self.model.n_units, size=len(states))
        flipped = rng.random(len(states)) < self.flip_chances[states, updated]
        return updated, self._spins[states ^ (flipped << updated)]

    @cached_property
    def equilibrium(self) -> Floats:
        """The probability of each state."""
        pairs = (self._spins @ self.model.couplings * self._spins).sum(axis=1) / 2
        return softmax(pairs + self._spins @ self.model.fields)

    @cached_property
    def flip_chances(self) -> Floats:
        """The probability, (states, units), that an update flips the unit."""
        return RULES[self.rule](self._spins * self.model.local_fields(self._spins))

    @property
    def _spins(self) -> Ints:
        return all_states(self.model.n_units)

    @cached_property
    def _at_random(self) -> tuple[Floats, Floats]:
        return self.flip_chances.cumsum(axis=1), _hazard(self.flip_chances.mean(axis=1))

    @cached_property
    def _in_turn(self) -> tuple[Floats, Floats]:
        hazards = _hazard(self.flip_chances)
        return hazards, hazards.sum(axis=1)


def _hazard(chance: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.log1p(-chance)
