"""The kinetic Ising model, and its two ways of writing a field."""

from dataclasses import dataclass

import numpy as np

from spikeising.support.arrays import Floats

LOG_ODDS_PER_COUPLING = 4.0
"""An input that turns from -1 to +1 moves the field by 2J, and the log-odds by twice that."""


@dataclass(frozen=True)
class Model:
    """A kinetic Ising model: units with spins of -1 (silent) and +1 (active).

    Unit i has the local field A_i = H_i + sum_j J_ij s_j, and an update sets it to +1 with
    probability sigmoid(2 A_i).

    Attributes
    ----------
    directed : ndarray of shape (units, units)
        The couplings J, with the inputs to unit i in row i.
    fields : ndarray of shape (units,)
        The fields H.
    update_rates : ndarray of shape (units,)
        gamma, the probability that a unit is updated in a bin.

    Examples
    --------
    >>> model = Model.of([[0, 0.5], [0.25, 0]], fields=-1)
    >>> model.couplings.tolist()
    [[0.0, 0.375], [0.375, 0.0]]
    """

    directed: Floats
    fields: Floats
    update_rates: Floats

    @classmethod
    def of(cls, couplings: Floats, fields: Floats | float = 0.0, rates: float = 1.0) -> "Model":
        """Make a model whose fields and update rates may be one number for all units.

        Parameters
        ----------
        couplings : array_like of shape (units, units)
            J, with the inputs to unit i in row i and a zero diagonal.
        fields : float or ndarray of shape (units,)
            H.
        rates : float or ndarray of shape (units,)
            gamma, above 0 and at most 1.

        Returns
        -------
        Model
            The model.

        Examples
        --------
        >>> Model.of(np.zeros((3, 3)), rates=0.6).update_rates.tolist()
        [0.6, 0.6, 0.6]
        """
        ones = np.ones(len(couplings))
        return cls(np.asarray(couplings, dtype=float), ones * fields, ones * rates)

    @classmethod
    def from_log_odds(cls, weights: Floats, intercepts: Floats, update_rates: Floats) -> "Model":
        """Convert a logistic regression on activities of 0 and 1 to spins of -1 and +1.

        Parameters
        ----------
        weights : ndarray of shape (units, units)
            Row i holds the change in unit i's log-odds of being active when each input is active.
        intercepts : ndarray of shape (units,)
            The log-odds when all inputs are silent.
        update_rates : ndarray of shape (units,)
            gamma.

        Returns
        -------
        Model
            The model with the same probabilities.
        """
        directed = weights / LOG_ODDS_PER_COUPLING
        return cls(directed, intercepts / 2 + directed.sum(axis=1), update_rates)

    @property
    def couplings(self) -> Floats:
        """The mean of the two directions, (units, units): symmetric, with a zero diagonal."""
        return (self.directed + self.directed.T) / 2

    @property
    def n_units(self) -> int:
        """The number of units."""
        return len(self.fields)

    def local_fields(self, spins: np.ndarray) -> Floats:
        """Compute each unit's local field A in given states.

        Parameters
        ----------
        spins : ndarray of shape (states, units) or (units,)
            Spins of -1 and +1.

        Returns
        -------
        ndarray
            A, in the shape of `spins`.

        Examples
        --------
        >>> Model.of([[0, 0.5], [0.5, 0]], fields=-1).local_fields(np.array([1, -1])).tolist()
        [-1.5, -0.5]
        """
        return self.fields + spins @ self.directed.T
