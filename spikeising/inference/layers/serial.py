"""How much serial correlation inflates the variance of a coupling."""

import numpy as np
from scipy import fft

from spikeising.support.arrays import Floats

_SEGMENT = 256


def spectra(series: Floats) -> Floats:
    """Each column's power spectrum, (frequencies, columns), averaged over segments, with mean 1."""
    centred = np.ascontiguousarray(series.T)
    centred = centred - centred.mean(axis=1, keepdims=True)
    padded = np.pad(centred, ((0, 0), (0, -len(series) % _SEGMENT)))
    transformed = fft.rfft(padded.reshape(len(padded), -1, _SEGMENT))
    half = (transformed.real**2 + transformed.imag**2).sum(axis=1, dtype=float) + 1e-30
    power = np.hstack([half, half[:, -2:0:-1]])
    return (power / power.mean(axis=1, keepdims=True)).T


def inflation(residual_spectra: Floats, input_spectra: Floats) -> Floats:
    """phi, (units, inputs), from spectra in rows: the variance of a sum of products of two
    unrelated series, over what it would be if either were white. Never below 1."""
    return np.maximum(residual_spectra @ input_spectra.T / _SEGMENT, 1.0)
