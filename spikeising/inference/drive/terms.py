"""The list of drive terms of a recording, and where each one's coefficients lie."""

from collections.abc import Sequence

import numpy as np

from spikeising.estimators.layout import Layout
from spikeising.inference.drive.bursts import Bursts
from spikeising.inference.drive.covariates import UserCovariate
from spikeising.inference.drive.slow import OwnHistory, SlowState
from spikeising.inference.drive.stimulus import Stimulus
from spikeising.inference.drive.term import DriveTerm
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Bools, Floats, Ints


def learn_terms(
    spins: Spins, training: Ints, covariates: Floats | None, twins: Bools | None
) -> list[DriveTerm]:
    """Return every term that applies to a recording, as learnt from the rows `training`."""
    terms = [SlowState(spins, training), Bursts(spins, training, twins), OwnHistory()]
    if covariates is not None:
        terms.append(UserCovariate("covariates", covariates, training))
    if spins.bins.conditions:
        terms.append(Stimulus(spins.bins, np.union1d(training, training + 1)))
    return terms


class Drive:
    """Some drive terms, side by side in one regression on `n_inputs` units.

    Attributes
    ----------
    terms : tuple of DriveTerm
        With none, the fields are constant.
    layout : Layout
        The places of the regression's coefficients.
    """

    def __init__(self, terms: Sequence[DriveTerm], n_inputs: int) -> None:
        self.terms = tuple(terms)
        shared = [(term.name, column) for term in terms for column in term.shared_columns]
        own = [(term.name, column) for term in terms for column in term.own_columns]
        self.layout = Layout(n_inputs, len(shared), len(own))
        self._columns = shared + own

    def places(self, name: str, prefix: str = "") -> Ints:
        """Return the places of term `name`'s coefficients whose columns start with `prefix`."""
        chosen = [term == name and column.startswith(prefix) for term, column in self._columns]
        return self.layout.covariates.start + np.flatnonzero(chosen)

    def shared(self, rows: Ints) -> Floats | None:
        """Return the covariates that are the same for every unit, (rows, covariates)."""
        parts = [term.shared(rows) for term in self.terms]
        return np.hstack(parts, dtype=np.float32) if parts else None

    def own(self, units: Ints, activity: Floats, rows: Ints) -> Floats:
        """Return the own covariates, (rows, covariates, units), from the units' 0/1 `activity`."""
        own, first = np.empty((len(rows), self.layout.n_own, len(units)), np.float32), 0
        for term in self.terms:
            term.fill_own(units, activity, rows, own, first)
            first += len(term.own_columns)
        return own
