"""Probed standard errors over the exact ones, for the first 16 units of some large recordings.

python -m benchmarks.probing
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks import cases
from spikeising.estimators.variances import exact_variances
from spikeising.model.planted import spike_times
from spikeising.network.method.network import build_regression
from spikeising.network.method.regression import TargetUnits
from spikeising.network.workflow import prepare


def like_cortex(rng, n_units=500, n_bins=120_000):
    """Log-normal rates, six shared gains of 20 ms to 4 s, and 20 pairs that share many spikes."""
    gains = [gaussian_filter1d(rng.normal(size=n_bins), width) for width in (1, 2, 5, 10, 50, 200)]
    gains = np.transpose(gains / np.std(gains, axis=1, keepdims=True))
    odds = np.exp(rng.normal(-3, 1, n_units) + gains @ rng.normal(0.08, 0.15, (6, n_units)))
    active = rng.random(odds.shape) < odds / (1 + odds)
    active[:, 1:40:2] |= active[:, :40:2] & (rng.random((n_bins, 20)) < 0.5)
    return spike_times(active, cases.BIN, rng)


RECORDINGS = {
    "500 units, 750 edges": lambda rng: cases.planted(rng, 500, 750).trains,
    "400 units, 600 edges, three shared inputs": lambda rng: (
        cases.planted(rng, 400, 600, minutes=20, inputs=3).trains
    ),
    "500 units like a cortex": like_cortex,
}


def main():
    for name, make in RECORDINGS.items():
        trains = make(np.random.default_rng(1))
        for drive in ("auto", "none"):
            binned, settings, _ = prepare(trains, drive=drive)
            batch = TargetUnits(build_regression(binned.data, settings, 1), np.arange(16))
            penalty = batch.penalty(batch.every_input)
            penalty.free[batch.starting_count] = False
            fitted = batch.fit(penalty, batch.start).coefficients
            found, information = batch.variances(fitted, penalty)
            if information.pairs.size:
                print(f"{name}, drive {drive}: too related to be probed")
                continue
            penalty.free[-1] &= fitted[-1] < 0
            exact = exact_variances(batch.information(fitted), penalty.ridge, penalty.free)
            ratios = np.sqrt(found / exact)[batch.layout.inputs]
            low, middle, high = np.quantile(ratios, [0, 0.5, 1])
            print(f"{name}, drive {drive}: median {middle:.3f}, from {low:.3f} to {high:.3f}")


if __name__ == "__main__":
    main()
