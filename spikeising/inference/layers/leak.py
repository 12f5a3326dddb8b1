"""An allowance for the shared drive that the drive term misses.

The covariates are noisy stand-ins for the drive, so some of it leaks into the couplings, and a long
recording makes even a small leak significant. The leak into a pair is taken to be in proportion to
the apparent coupling that the drive term did take away. The proportion is read from how far the
bulk of the pairs spreads beyond its sampling error. Where there is no drive, nothing changes.
"""

import numpy as np

from spikeising.inference.layers.mixture import log_density
from spikeising.support.arrays import Floats

_LEAKS = np.append(0, np.geomspace(0.005, 1, 47))
# A few pairs cannot tell a large leak from real edges, so one over a half needs the word of many.
_LOG_PRIOR = -10 * np.maximum(_LEAKS - 0.5, 0)


def allow_for_leak(z: Floats, error: Floats, explained: Floats) -> tuple[Floats, float]:
    """The pairs' standard errors with the leak added, and the leak's proportion."""
    scale = (explained**2 + np.average(explained**2, weights=error**-2)) / 2
    fits = [log_density(z * error, error**2 + leak**2 * scale).sum() for leak in _LEAKS]
    leak = float(_LEAKS[np.argmax(fits + _LOG_PRIOR)])
    return np.sqrt(error**2 + leak**2 * scale), leak
