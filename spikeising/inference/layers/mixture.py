"""What estimates of couplings look like when most pairs have none."""

import numpy as np

from spikeising.support.arrays import Floats

_UNCOUPLED_SHARE = 0.8
_COUPLING_VARIANCE = 0.25**2


def log_density(estimates: Floats, variances: Floats) -> Floats:
    """Up to a constant, for estimates of J whose errors have these `variances`."""
    squares, wide = estimates**2, variances + _COUPLING_VARIANCE
    uncoupled = np.exp(squares * (-0.5 / variances)) * (_UNCOUPLED_SHARE / np.sqrt(variances))
    coupled = np.exp(squares * (-0.5 / wide)) * ((1 - _UNCOUPLED_SHARE) / np.sqrt(wide))
    return np.log(uncoupled + coupled + 1e-300)
