import numpy as np
import pytest

import spikeising as si
from spikeising.model import dynamics, planted

SECONDS = 200


@pytest.fixture(scope="package")
def trains():
    """Two stretches of one network, in which the edge a-b appears and e-f stays."""
    rng = np.random.default_rng(0)
    before, after = np.zeros((2, 8, 8))
    before[4, 5] = before[5, 4] = after[4, 5] = after[5, 4] = after[1, 0] = after[0, 1] = 0.4
    models = (si.Model.of(couplings, -0.7, 0.8) for couplings in (before, after))
    spins = np.vstack([dynamics.hidden_updates(model, 50 * SECONDS, rng) for model in models])
    return dict(zip("abcdefgh", planted.spike_times(spins, 0.02, rng), strict=True))


@pytest.fixture(scope="package")
def comparison(trains):
    epochs = [
        (0, SECONDS - 1, "=<b>rest"),
        (SECONDS - 1, SECONDS, "blink"),
        (SECONDS, 400, "../$x$"),
    ]
    return si.compare_conditions(trains, epochs, threads=1)
