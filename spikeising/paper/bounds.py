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
    """Compute the updates of each unit that suffice to find every edge: the paper's Theorem 3.

    Parameters
    ----------
    estimator : {"drise", "drple"}
        The estimator.
    n_units, degree : int
        The number of units, and the most edges that one has.
    beta, alpha : float
        The sizes of the strongest and of the weakest coupling.
    delta : float
        The probability of failure that is allowed.

    Returns
    -------
    float
        The updates of each unit. The whole model needs about `n_units` times as many samples.

    Examples
    --------
    >>> f"{sample_bound('drise', n_units=16, degree=3, beta=1.0):.1e}"
    '2.5e+10'
    """
    if not (0 < degree < n_units and 0 < alpha <= beta and 0 < delta < 1):
        raise InputError("Give 0 < degree < n_units, 0 < alpha <= beta and 0 < delta < 1.")
    constant, rate = (2**18, 2) if choose_loss(estimator, DYNAMIC).screening else (2**19, 4)
    confidence = log(3 * n_units**3 / delta)
    return max(degree, alpha**-2) * constant * degree * exp(rate * beta * degree) * confidence
