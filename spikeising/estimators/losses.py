"""The estimators by name, and the strength of their L1 penalty."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError


class Loss(NamedTuple):
    """`screening` is the interaction screening loss, otherwise the likelihood. `penalty` is c."""

    title: str
    screening: bool
    penalty: float


DYNAMIC = {"drise": Loss("D-RISE", True, 0.1), "drple": Loss("D-RPLE", False, 0.05)}
EQUILIBRIUM = {"rise": Loss("RISE", True, 0.4), "rple": Loss("RPLE", False, 0.2)}


def choose_loss(name: str, losses: Mapping[str, Loss]) -> Loss:
    """The loss with this name among `losses`, or an error that lists their names."""
    if name not in losses:
        raise InputError(f"There is no estimator {name!r} here. Choose {' or '.join(losses)}.")
    return losses[name]


def l1_weight(
    loss: Loss, n_units: int, penalty: float | None, l1: float | None = None
) -> Callable[[Floats], Floats]:
    """The solver's L1 weight as a function of a unit's m updates: m times lambda, per log-odds.

    lambda is `l1`, or c sqrt(log(n^3 / 0.05) / m) with c = `penalty` (eq. S108 of the paper).
    """
    if penalty is not None and l1 is not None:
        raise InputError("Both penalty (c) and l1 (lambda) were given. Give one of them.")
    strength = next(value for value in (l1, penalty, loss.penalty) if value is not None)
    if not 0 <= strength < np.inf:
        raise InputError(f"The penalty is {strength}. Give a finite number, zero or more.")
    weight = strength / LOG_ODDS_PER_COUPLING
    if l1 is not None:
        return lambda updates: weight * updates
    return lambda updates: weight * np.sqrt(np.log(n_units**3 / 0.05) * updates)
