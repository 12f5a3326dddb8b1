"""The size and time course of each pair's effect, from a fit that includes its best kernel."""

from dataclasses import dataclass

import numpy as np

from spikeising.support.arrays import Floats, Ints
from spikeising.support.progress import step
from spikeising.synapses._pursuit import SHAPE_SD, fit_curves
from spikeising.synapses.background import COMPONENTS
from spikeising.synapses.joint import PairFits
from spikeising.synapses.lags import LAGS, SHAPES, WIDTHS, square_root


@dataclass(frozen=True)
class Effects:
    """For each pair: its correlogram without and with the effect, and the spikes between them."""

    background: Floats
    fitted: Floats
    spikes: Floats
    peak_ms: Floats


def measure_effects(fits: PairFits, variances: Floats, kernels: Ints, signs: Floats) -> Effects:
    """Fit each correlogram again. Only the swing with the pair's sign counts toward its size."""
    smooth = square_root(np.tensordot(variances, COMPONENTS, 1))
    background, fitted = np.empty((2, *fits.observed.shape), np.float32)
    with step("Measuring each effect"):
        for row, (shapes, causal) in enumerate(zip(fits.shapes, fits.causal, strict=True)):
            others = shapes[~causal & (shapes >= 0)]
            synapse = np.union1d(shapes[causal], kernels[row])
            curves = np.vstack([smooth, SHAPE_SD * SHAPES[others], SHAPE_SD * SHAPES[synapse]])
            observed, expected = fits.observed[row].astype(float), fits.expected[row].astype(float)
            weights = fit_curves(observed, expected, curves, np.zeros(len(curves)))
            rest = slice(-len(synapse))
            background[row] = expected * np.exp(weights[rest] @ curves[rest])
            fitted[row] = expected * np.exp(weights @ curves)
    swing = np.maximum((fitted - background) * signs[:, None].astype(np.float32), 0)
    peak_ms = np.where(swing.any(axis=1), LAGS[(swing / WIDTHS).argmax(axis=1)].round(1), np.nan)
    return Effects(background, fitted, signs * swing.sum(axis=1), peak_ms)
