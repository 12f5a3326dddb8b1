"""Every state of a small model, and samples kept as counts over those states."""

from functools import cache
from typing import NamedTuple

import numpy as np

from spikeising.estimators.constant_fields import fit_samples
from spikeising.model.ising import Model
from spikeising.support.arrays import Ints
from spikeising.support.errors import InputError

MAX_UNITS = 20


@cache
def all_states(n_units: int) -> Ints:
    """The spins, (2^units, units), of each state. Unit i is +1 where bit i of the row is set."""
    if not 2 <= n_units <= MAX_UNITS:
        raise InputError(
            f"The model has {n_units} units, and all its states must be listed. Give one of 2 to "
            f"{MAX_UNITS} units."
        )
    bits = np.arange(2**n_units)[:, None] >> np.arange(n_units) & 1
    spins = (2 * bits - 1).astype(np.int8)
    spins.flags.writeable = False
    return spins


def state_numbers(spins: Ints) -> Ints:
    """The row of `all_states` that each row of `spins` is."""
    return (spins > 0) @ (1 << np.arange(spins.shape[1]))


class Tally(NamedTuple):
    """Samples as counts of updates and flips in each state.

    Attributes
    ----------
    states : ndarray of shape (rows,)
        The states that were seen, as rows of `all_states`.
    updates : ndarray of shape (rows, units)
        How often each unit was updated in each state.
    flips : ndarray of shape (rows, units)
        How many of those updates flipped it.
    """

    states: Ints
    updates: Ints
    flips: Ints

    @classmethod
    def of_all_states(cls, updates: Ints, flips: Ints) -> "Tally":
        """The tally of counts, (2^units, units), without the states that were never seen."""
        seen = np.flatnonzero(np.einsum("su->s", updates))
        return cls(seen, updates[seen], flips[seen])

    def fit(self, estimator: str, penalty: float) -> Model:
        """Fit these samples.

        Parameters
        ----------
        estimator : {"drise", "drple"}
            The interaction screening loss, or the likelihood.
        penalty : float
            The paper's c, which scales the L1 penalty.

        Returns
        -------
        Model
            The optimum, with no threshold.
        """
        n_units = self.updates.shape[1]
        counts = np.stack([self.updates - self.flips, self.flips])
        cells = np.flatnonzero(counts != 0)
        flipped, rows, units = np.unravel_index(cells, counts.shape)
        before, spins = self.states[rows], all_states(n_units)
        return fit_samples(
            spins.take(before, axis=0),
            units,
            spins.take(before ^ (flipped << units), axis=0),
            estimator,
            penalty,
            counts=counts.take(cells),
            threads=1,
        )
