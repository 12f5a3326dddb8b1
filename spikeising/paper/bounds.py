"""The guarantees of the paper's section S1, for the M-regime with no fields."""

from math import exp, log

from spikeising.estimators.losses import DYNAMIC, choose_loss
from spikeising.paper.graphs import ALPHA
from spikeising.support.errors import InputError


def sample_bound(
    estimator: str,
    n_units: int,
    degree: int,
    beta: float,
    alpha: float = ALPHA,
    delta: float = 0.05,
) -> float:
    """The updates of each unit that suffice to find every edge with probability 1 - `delta`.

    This is Theorem 3. The whole model needs about `n_units` times as many samples.
    """
    if not (0 < degree < n_units and 0 < alpha <= beta and 0 < delta < 1):
        raise InputError("Give 0 < degree < n_units, 0 < alpha <= beta and 0 < delta < 1.")
    constant, rate = (2**18, 2) if choose_loss(estimator, DYNAMIC).screening else (2**19, 4)
    confidence = log(3 * n_units**3 / delta)
    return max(degree, alpha**-2) * constant * degree * exp(rate * beta * degree) * confidence
