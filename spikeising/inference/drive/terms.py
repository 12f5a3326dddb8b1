"""The drive term: covariates that let a unit's field follow what it shares with others.

Shared covariates are the slow population state and the user's own. Each unit also has covariates
of its own, in the order of the slices below. None looks at the unit's future, which would leak the
flip that is being predicted.
"""

import numpy as np
from scipy import sparse

from spikeising.inference.drive import bursts, slow
from spikeising.inference.drive.stimulus import N_RESPONSES, Stimulus
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Bools, Floats, Ints

STARTING_BURST = slice(0, bursts.N_SHAPES)
PREDICTED_BURST = slice(STARTING_BURST.stop, STARTING_BURST.stop + bursts.N_SHAPES)
HISTORY = slice(PREDICTED_BURST.stop, PREDICTED_BURST.stop + len(slow.TIME_CONSTANTS))
STIMULUS = slice(HISTORY.stop, HISTORY.stop + N_RESPONSES)


class Drive:
    """The covariates of a recording. Whatever they learn, they learn from the rows `training`.

    `extra` holds the user's covariates, (bins, covariates). `twins` marks units that are the same
    cell, which must not count among each other's "other" units.
    """

    def __init__(
        self, spins: Spins, training: Ints, extra: Floats | None, twins: Bools | None
    ) -> None:
        self._spins, self._training = spins, training
        self._state = slow.population_state(spins, training)
        self._extra = np.empty((len(spins.bins), 0)) if extra is None else extra
        self._extra = self._extra - self._extra[training].mean(axis=0)
        spread = self._extra[training].std(axis=0)
        self._extra /= np.where(spread > 0, spread, np.inf)
        selves = np.eye(spins.n_units, dtype=bool)
        self._selves = sparse.csc_array(selves if twins is None else selves | twins, dtype=np.int16)
        self._n_active = np.diff(spins.activity.indptr).astype(np.int16)[:, None]
        repeats = bool(spins.bins.conditions)
        self._stimulus = (
            Stimulus(spins.bins, np.union1d(training, training + 1)) if repeats else None
        )

    def shared(self, rows: Ints) -> Floats:
        """(rows, covariates), the same for every unit."""
        return np.hstack([self._state[rows], self._extra[rows + 1]], dtype=np.float32)

    def own(self, units: Ints, activity: Floats, rows: Ints) -> Floats:
        """(rows, covariates, units), for the `units` whose 0/1 `activity` is given."""
        width = STIMULUS.stop if self._stimulus else HISTORY.stop
        own = np.empty((len(rows), width, len(units)), np.float32)
        selves = self._selves[:, units].tocsr()
        involved = np.flatnonzero(np.diff(selves.indptr))
        others = self._n_active - (self._spins.by_unit[:, involved] @ selves[involved]).toarray("C")
        tables = bursts.burst_shapes(others, self._training)
        bursts.look_up(tables, others, rows, own, STARTING_BURST.start)
        bursts.look_up(tables, others, rows + 1, own, PREDICTED_BURST.start)
        slow.own_history(activity, rows, own, HISTORY.start)
        if self._stimulus:
            own[:, STIMULUS] = self._stimulus.response(activity, rows + 1)
        return own
