"""Calibrating a test for the fact that neighbouring bins are not independent.

The test of an input rests on a sum of products: of the unit's score, and the input's activity. If
the two series are unrelated, that sum varies as it would when one series is moved against the other
in time. Its variance and skew over all such moves follow from each series alone.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from spikeising.support.arrays import Floats

# Spectra are kept whole up to these sizes. Beyond them, high frequencies are pooled into bands.
_MOST_BANDS, _MOST_VALUES = 2**17, 2 * 10**7


class Series(NamedTuple):
    """What the calibration needs of some units' standardised scores and activity.

    `spectra` holds the power of the score, that of the activity, and the real and imaginary part of
    their cross-spectrum, by band. `skews` holds the skew of a test between two units like this one:
    over all moves in time, and if their bins were independent.
    """

    spectra: Floats
    skews: Floats


class Calibration(NamedTuple):
    """Matrices with a row for each unit and a column for each input.

    Attributes
    ----------
    inflation
        The variance of a test over what it would be for independent bins. Never below 1.
    overlap
        The correlation between the tests of a pair's two directions.
    skew
        The skew of a test beyond what a likelihood ratio with that inflation allows for.
    """

    inflation: Floats
    overlap: Floats
    skew: Floats


def summarise(scores: Floats, activity: Floats, n_units: int) -> Series:
    """Summarise two arrays of shape (rows, some of the `n_units`). The units stay the last axis."""
    series = np.array([scores.T, activity.T], dtype=np.float32, order="C")
    series -= series.mean(axis=2, keepdims=True)
    series /= series.std(axis=2, keepdims=True) + 1e-12
    n_rows = len(scores)
    length = fft.next_fast_len(n_rows, real=True)
    score, active = fft.rfft(series, length)
    cross = score * active.conj()
    spectra = np.array([np.abs(score) ** 2, np.abs(active) ** 2, cross.real, cross.imag])
    n_frequencies = spectra.shape[2]
    if n_frequencies > (n_bands := min(_MOST_BANDS, _MOST_VALUES // n_units)):
        starts = np.unique(np.geomspace(1, n_frequencies - 1, n_bands).astype(int))
        widths = np.diff(starts, append=n_frequencies)
        spectra = np.add.reduceat(spectra, starts, axis=2) / np.sqrt(widths, dtype=np.float32)
    spectra /= n_rows * np.sqrt(n_frequencies, dtype=np.float32)

    # Played backward, a unit is unrelated to itself but keeps its bursts and repeated responses.
    moves = fft.irfft(score * active, length)
    skews = np.array([_skew(moves), _skew(series).prod(axis=0) / np.sqrt(n_rows)])
    return Series(spectra.transpose(0, 2, 1), skews.astype(float))


def calibrate(series: Series) -> Calibration:
    """Return the calibration of every test, from summaries that have the units first."""
    score, activity, real, imaginary = series.spectra.transpose(1, 0, 2)
    inflation = np.maximum(score @ activity.T, 1.0).astype(float)
    overlap = (real @ real.T - imaginary @ imaginary.T) / np.sqrt(inflation * inflation.T)

    overlap = np.clip(overlap, 0, 1)
    over_moves, independent = np.maximum(series.skews.T, 0)
    # Against itself, a unit's coincidences count twice as far as its two directions are one.
    over_moves = over_moves / np.sqrt(1 + overlap.diagonal())
    over_moves, independent = (np.sqrt(np.outer(a, a)) for a in (over_moves, independent))
    # Dividing a likelihood ratio by the inflation treats events as coming in clumps of that size.
    excess = over_moves - independent * np.sqrt(inflation)
    return Calibration(inflation, overlap, np.maximum(excess, 0))


def without_skew(z: Floats, skew: Floats) -> Floats:
    """Shrink a positive `z` as if it counted rare events, such as bursts that happen to meet."""
    excess = np.maximum(z * skew, 1e-4)
    return z * np.sqrt(2 * ((1 + excess) * np.log1p(excess) - excess)) / excess


def _skew(centred: Floats) -> Floats:
    squares = centred * centred
    return (squares * centred).mean(axis=-1) / (squares.mean(axis=-1) + 1e-20) ** 1.5
