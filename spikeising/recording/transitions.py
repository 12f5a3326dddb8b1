"""Which transitions between bins a unit is fitted on, and what it did in them."""

from collections.abc import Callable

import numpy as np

from spikeising.model.dynamics import Samples
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Bools, Ints

MODES: dict[str, Callable[[Ints, Ints], Bools | bool]] = {
    "all": lambda own, total: True,
    "single-flip": lambda own, total: own == total,
    "flips-only": lambda own, total: (own == 1) & (total == 1),
}
"""Whether a transition counts for a unit, from its own flip (0 or 1) and that of all flips."""


def count_flips(spins: Spins, rows: Ints) -> Ints:
    """The number of units that flip in each transition."""
    return np.diff((spins.activity[rows] != spins.activity[rows + 1]).indptr)


def single_flip_rows(spins: Spins, rows: Ints) -> tuple[Ints, Ints]:
    """Those of `rows` in which exactly one unit flips, and that unit."""
    single = rows[count_flips(spins, rows) == 1]
    return single, (spins.activity[single] != spins.activity[single + 1]).indices


def single_flips(spins: Spins, rows: Ints) -> Samples:
    """Those of `rows` in which exactly one unit flips, as the paper's M-regime samples."""
    rows, updated = single_flip_rows(spins, rows)
    return Samples(spins.dense(rows), updated, spins.dense(rows + 1))


def outcomes(before: Ints, after: Ints, n_flips: Ints | None, mode: str) -> tuple[Ints, Ints]:
    """The flips and stays, (rows, units), that count under `mode`, from 0/1 activity in int8.

    The mode "all" needs no `n_flips`.
    """
    flipped = before ^ after
    if n_flips is None:
        return flipped, 1 - flipped
    counted = np.int8(MODES[mode](flipped, n_flips[:, None]))
    flipped *= counted
    return flipped, counted - flipped
