"""Bursts: functions of k, the number of other units that are active in a bin."""

import numpy as np
from scipy import sparse

from spikeising.estimators.columns import fill_from_tables
from spikeising.inference.drive.term import DriveTerm
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled

LEAST_POPULATION = 6
"""Among fewer units, a burst of the population cannot be told from the synchrony of some pairs."""

_SHAPES = ("count", "bend", "second bend")


class Bursts(DriveTerm):
    """Functions of the number of other units that are active.

    It enters for the starting and for the predicted bin, as itself and as two bends.

    `selves`, (units, units), marks the units that do not count among each unit's other units: the
    unit itself, and any that is the same cell.
    """

    name = "bursts"
    description = "population bursts"
    concurrent_columns = tuple(f"predicted {shape}" for shape in _SHAPES)
    own_columns = (*(f"starting {shape}" for shape in _SHAPES), *concurrent_columns)

    def __init__(self, spins: Spins, training: Ints, selves: sparse.csc_array) -> None:
        self._spins, self._training, self._selves = spins, training, selves
        self._n_active = np.diff(spins.activity.indptr).astype(np.int16)[:, None]

    def fill_own(self, units: Ints, activity: Floats, rows: Ints, own: Floats, first: int) -> None:
        """Write the shapes of k."""
        selves = self._selves[:, units].tocsr()
        involved = np.flatnonzero(np.diff(selves.indptr))
        others = self._n_active - (self._spins.by_unit[:, involved] @ selves[involved]).toarray("C")
        tables = burst_shapes(others, self._training)
        fill_from_tables(tables, others, rows, own, first)
        fill_from_tables(tables, others, rows + 1, own, first + len(_SHAPES))


def burst_shapes(others: Ints, training: Ints) -> Floats:
    """For each unit, a table of k, sqrt(k) and log(1 + k): (units, largest k + 1, 3).

    `others` is k, (bins, units). Over the bins `training`, each shape is made orthogonal to those
    before it. The first is then k itself, centred.
    The other two are only the bend, and vanish where k takes too few values to have one.
    """
    k = np.arange(others.max() + 1.0)
    tables = []
    for counts in _histograms(others, training, len(k)):
        share = counts / counts.sum()
        shapes = [np.ones_like(k)]
        for shape in (k, np.sqrt(k), np.log1p(k)):
            for earlier in shapes:
                shape = shape - earlier * (share @ (shape * earlier)) / (share @ earlier**2 + 1e-30)
            shapes.append(shape if share @ shape**2 > 1e-12 else 0 * k)
        bends = [bend / max(np.sqrt(share @ bend**2), 0.01) for bend in shapes[2:]]
        seen = np.flatnonzero(counts)
        # Beyond the training bins' range a bend would grow without any data to hold it.
        within = np.clip(np.arange(len(k)), seen[0], seen[-1])
        tables.append(np.column_stack([shapes[1], *(bend[within] for bend in bends)]))
    return np.array(tables, dtype=np.float32)


@compiled
def _histograms(others: Ints, bins: Ints, length: int) -> Ints:
    counts = np.zeros((others.shape[1], length), np.int64)
    for row in bins:
        for unit in range(others.shape[1]):
            counts[unit, others[row, unit]] += 1
    return counts
