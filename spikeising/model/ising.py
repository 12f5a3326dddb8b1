"""The kinetic Ising model, and its two ways of writing a field."""

from dataclasses import dataclass

import numpy as np

from spikeising.support.arrays import Floats

LOG_ODDS_PER_COUPLING = 4.0
"""An input that turns from -1 to +1 moves the field by 2J, and the log-odds by twice that."""


@dataclass(frozen=True)
class Model:
    """Unit i has the field A_i = H_i + sum_j J_ij s_j, and an update sets it to +1 with
    probability sigmoid(2 A_i).

    `directed` is J, (units, units), with the inputs to unit i in row i. `fields` is H.
    `update_rates` is gamma, the probability that a unit is updated in a bin.
    """

    directed: Floats
    fields: Floats
    update_rates: Floats

    @classmethod
    def of(cls, couplings: Floats, fields: Floats | float = 0.0, rates: float = 1.0) -> "Model":
        """A model whose fields and update rates may be one number for all units."""
        ones = np.ones(len(couplings))
        return cls(np.asarray(couplings, dtype=float), ones * fields, ones * rates)

    @classmethod
    def from_log_odds(cls, weights: Floats, intercepts: Floats, update_rates: Floats) -> "Model":
        """The model in which the log-odds of +1 are `intercepts + weights @ activity`, for 0/1."""
        directed = weights / LOG_ODDS_PER_COUPLING
        return cls(directed, intercepts / 2 + directed.sum(axis=1), update_rates)

    @property
    def couplings(self) -> Floats:
        """The mean of the two directions: symmetric, with a zero diagonal."""
        return (self.directed + self.directed.T) / 2

    @property
    def n_units(self) -> int:
        return len(self.fields)

    def local_fields(self, spins: np.ndarray) -> Floats:
        """A for each row of `spins` (-1 and +1) and each unit."""
        return self.fields + spins @ self.directed.T
