"""A pair's correlogram in bins, and the background that a fit's drive terms predict for it.

At each lag, the later unit's activity is replaced by the model's chance of it. That chance knows
the drive terms and the unit's own past, and no coupling.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logit

from spikeising.estimators.batches import in_batches
from spikeising.inference.analysis import Analysis
from spikeising.inference.drive.terms import Drive, learn_terms
from spikeising.support.arrays import Floats, Ints
from spikeising.support.compiling import compiled
from spikeising.support.parallel import serial_blas

REACH = 47
"""The longest lag, in bins. With lag 0 that makes a whole number of the processor's vectors."""

_ROWS_FOR_THE_INTERCEPT = 8000


def binned_correlograms(analysis: Analysis, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Return the observed and the expected pairs of active bins, each (pairs, 2 * REACH + 1).

    The lags are those of each unit of `b` after that of `a`, from -REACH to REACH.
    """
    spins, rows = analysis.binned.data.spins, analysis.binned.data.rows
    # With a gap after each run of bins, no lag reaches from one run into the next.
    place = np.arange(len(spins.bins)) + spins.bins.run * REACH
    triggers = np.split(place[spins.by_unit.indices], spins.by_unit.indptr[1:-1])
    predicted = place[rows + 1]
    active, chances = (
        np.zeros(place[-1] + REACH + 1, np.uint8),
        np.zeros(place[-1] + REACH + 1, "f"),
    )
    earlier, later = np.append(a, b), np.append(b, a)
    sums = np.zeros((2, len(later), REACH + 1))
    for unit, after, chance in _predictions(analysis, np.unique(later)):
        active[predicted], chances[predicted] = after, chance
        for row in np.flatnonzero(later == unit):
            sums[:, row] = _sums_after(triggers[earlier[row]], active, chances)
    forward, backward = np.split(sums, 2, axis=1)
    at_zero = (forward[..., :1] + backward[..., :1]) / 2
    observed, expected = np.concatenate([backward[..., :0:-1], at_zero, forward[..., 1:]], axis=2)
    return observed, expected


def _predictions(analysis: Analysis, units: Ints) -> Iterator[tuple[int, Floats, Floats]]:
    """Each unit's activity in the predicted bins, and its chance of it."""
    spins, rows = analysis.binned.data.spins, analysis.binned.data.rows
    with serial_blas():
        drive, weights = _fitted_drive(analysis)
        shared, layout = drive.shared(rows), drive.layout
        for batch, full in in_batches(units):
            activity, ours = spins.of_units(full), weights[:, full]
            own = np.einsum("rcu,cu->ru", drive.own(full, activity, rows), ours[layout.own])
            drives = own if shared is None else own + shared @ ours[layout.shared]
            for unit, states, log_odds in zip(batch, activity.T, drives.T.copy(), strict=False):
                states = states.astype(np.uint8)
                before, after = states[rows], states[rows + 1]
                rate = np.float32(analysis.model.update_rates[unit])
                updated = _chances(log_odds, after.mean())
                yield unit, after, rate * updated + (1 - rate) * before


def _fitted_drive(analysis: Analysis) -> tuple[Drive, Floats]:
    """The drive terms, which the data determine, with their saved weights: (layout.size, units)."""
    data, fitted = analysis.binned.data, analysis.terms or ()
    if not any(term.hertz for term in fitted):
        data = replace(data, spikes=None)  # Spares a search for rhythms that would find none.
    # A fit of flips alone has weights that predict nothing.
    usable = fitted and analysis.settings.transitions != "flips-only"
    drive = Drive(learn_terms(data) if usable else [], data.spins.n_units)
    weights = np.zeros((drive.layout.size, data.spins.n_units), np.float32)
    for term in fitted:
        for column, values in zip(term.columns, term.weights.T, strict=True):
            weights[drive.places(term.name, column)] = values
    return drive, weights


def _chances(log_odds: Floats, mean: float) -> Floats:
    """The chances with the intercept, standing in for all couplings, that gives this `mean`."""
    odds_against = np.exp(-log_odds.clip(-40, 40))
    sample = odds_against[:: 1 + len(log_odds) // _ROWS_FOR_THE_INTERCEPT].astype(float)
    mean, intercept = np.clip(mean, 1e-9, 1 - 1e-9), 0.0
    for _ in range(30):
        miss = logit(mean) - logit(np.mean(1 / (1 + sample / np.exp(intercept))))
        intercept = np.clip(intercept + miss, -40, 40)
        if abs(miss) < 1e-3:
            break
    chances = 1 / (1 + odds_against * np.float32(np.exp(-intercept)))
    return chances * np.float32(mean / chances.mean(dtype=float))


@compiled(fastmath=True)
def _sums_after(triggers: Ints, active: Ints, chances: Floats) -> tuple[Ints, Floats]:
    observed, expected = np.zeros(REACH + 1, np.uint32), np.zeros(REACH + 1, np.float32)
    for trigger in triggers:
        start = np.uint64(
            trigger
        )  # Unsigned, so that no check for a negative index slows the loop.
        for lag in range(REACH + 1):
            observed[lag] += active[start + np.uint64(lag)]
            expected[lag] += chances[start + np.uint64(lag)]
    return observed, expected
