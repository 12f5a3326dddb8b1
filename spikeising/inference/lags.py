"""The effect of every input at the lags that the model leaves out.

Fitting them would take seven times the columns. They are zero under the model, so a score test
serves: a unit's score is correlated with each input's surprise, which is what the input did less
what its own model expected. Surprises are uncorrelated in time, so each lag stands on its own.
docs/derivations.md has the steps.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from spikeising.estimators.scores import score_and_weight
from spikeising.inference.layers.estimates import Estimates
from spikeising.model.ising import LOG_ODDS_PER_COUPLING
from spikeising.recording.spins import Spins
from spikeising.support.arrays import Floats, Ints
from spikeising.support.parallel import stop_if_cancelled, thread_map

LAGS = ((0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 12))
"""The first and last lag, in bins, of each effect. Lag 1 is the model's own."""

CONTROL_LAGS = (2, 3, 4, 5)

_LONGEST = max(last for _, last in LAGS)
_ROWS_AT_ONCE, _UNITS_AT_ONCE = 2048, 160


class Predictions(NamedTuple):
    """Two fits of every unit. Series are float16, (units, rows); update rates are (units,).

    The fit `from_past` leaves out whatever looks at other units in the predicted bin, and
    `surprises` is the unit's activity in that bin less what this fit expected.
    """

    log_odds: Floats
    update_rates: Floats
    log_odds_from_past: Floats
    update_rates_from_past: Floats
    surprises: Floats


@dataclass(frozen=True)
class LagEffects:
    """Matrices with a row for each unit and a column for each input, on the scale of J.

    Attributes
    ----------
    effects
        For each of `LAGS`, what is left there, given the other inputs.
    next_bin_shift, next_bin_variance
        How far the estimate at lag 1 moves if it rests on the input's surprises alone, and the
        variance of that estimate.
    same_bin, same_bin_in_all
        The effect at lag 0 of each input alone: beyond the population's activity in that bin and
        any rhythm, and with those included.
    correlations
        Of the units' surprises within a bin.
    """

    effects: tuple[Estimates, ...]
    next_bin_shift: Floats
    next_bin_variance: Floats
    same_bin: Estimates
    same_bin_in_all: Estimates
    correlations: Floats

    def at(self, lag: int) -> Estimates:
        """Return the effects at a single lag."""
        return self.effects[LAGS.index((lag, lag))]


class _Sums(NamedTuple):
    """Sums over the rows, (units, inputs). The first two have a last axis for `LAGS` in between.

    With s a unit's score, w its weight, e an input's surprise and x the input's starting state.
    """

    score: Floats  # s e
    information: Floats  # w e e
    score_from_past: Floats
    information_from_past: Floats
    weighted_surprise: Floats  # w e, at lag 1
    weighted_state: Floats  # w x
    weighted_product: Floats  # w x e, at lag 1
    weight: Floats
    surprise_products: Floats


def measure_lags(
    spins: Spins, rows: Ints, predictions: Predictions, threads: int | None
) -> LagEffects:
    """Measure every input's effect at each of `LAGS`, from fits of the transitions in `rows`."""
    n_parts = -(-spins.n_units // _UNITS_AT_ONCE)
    parts = thread_map(
        lambda units: _sum_rows(spins, rows, predictions, slice(units.min(), units.max() + 1)),
        np.array_split(np.arange(spins.n_units), n_parts),
        threads,
        "Measuring the other lags",
    )
    sums = _Sums(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    spread = np.sqrt(sums.surprise_products.diagonal()) + 1e-12
    correlations = np.clip(sums.surprise_products / np.outer(spread, spread), -1, 1)
    # The ridge keeps two copies of one cell from making the matrix singular.
    precision = np.linalg.inv(correlations + 0.01 * np.eye(spins.n_units)) * 1.01

    scores, information = sums.score.swapaxes(0, 1), sums.information.swapaxes(0, 1) + 1e-9
    same_bin, next_bin = LAGS.index((0, 0)), LAGS.index((1, 1))
    joint = [
        _given_other_inputs(*pair, precision, same_bin=place == same_bin)
        for place, pair in enumerate(zip(scores, information, strict=True))
    ]
    # The unit's weights depend on the input itself, so at lag 1 the score's slope is its own sum.
    mean_surprise = sums.weighted_surprise / (sums.weight + 1e-12)
    spread = np.maximum(information[next_bin] - mean_surprise * sums.weighted_surprise, 1e-9)
    slope = np.maximum(sums.weighted_product - mean_surprise * sums.weighted_state, spread / 5)
    score, share = joint[next_bin][0], joint[next_bin][1] / information[next_bin]
    return LagEffects(
        effects=tuple(_from_score(*pair) for pair in joint),
        next_bin_shift=score / (share * slope) / LOG_ODDS_PER_COUPLING,
        next_bin_variance=spread / (share * slope**2) / LOG_ODDS_PER_COUPLING**2,
        same_bin=_within_a_bin(scores[same_bin], information[same_bin]),
        same_bin_in_all=_within_a_bin(sums.score_from_past, sums.information_from_past + 1e-9),
        correlations=correlations,
    )


def _sum_rows(spins: Spins, rows: Ints, fits: Predictions, units: slice) -> _Sums:
    totals = None
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        stop_if_cancelled()
        block = slice(first, first + _ROWS_AT_ONCE)
        before, after = (
            spins.activity[rows[block] + step].astype(np.float32).toarray("F").T for step in (0, 1)
        )
        states = before[units], after[units]
        score, weight = score_and_weight(
            fits.log_odds[units, block], fits.update_rates[units], *states
        )
        score_from_past, weight_from_past = score_and_weight(
            fits.log_odds_from_past[units, block], fits.update_rates_from_past[units], *states
        )
        recent = fits.surprises[:, max(first - _LONGEST, 0) : block.stop].astype(np.float32)
        recent = np.pad(recent, ((0, 0), (max(_LONGEST - first, 0), 0)))
        squares = recent * recent
        at = [slice(_LONGEST - lag, recent.shape[1] - lag) for lag in range(_LONGEST + 1)]
        by_lag = []
        for shortest, longest in LAGS:
            surprise, square = recent[:, at[shortest]], squares[:, at[shortest]]
            if longest > shortest:
                surprise = reduce(np.add, (recent[:, lag] for lag in at[shortest : longest + 1]))
                square = surprise * surprise
            by_lag.append((score @ surprise.T, weight @ square.T))
        now, last = recent[:, at[0]], recent[:, at[1]]
        sums = (
            *(np.stack(part, axis=1) for part in zip(*by_lag, strict=True)),
            score_from_past @ now.T,
            weight_from_past @ squares[:, at[0]].T,
            weight @ last.T,
            weight @ before.T,
            weight @ (before * last).T,
            weight.sum(axis=1, keepdims=True),
            now[units] @ now.T,
        )
        totals = totals or _Sums(*(np.zeros(part.shape) for part in sums))
        for total, part in zip(totals, sums, strict=True):
            total += part
    assert totals is not None
    return totals


def _given_other_inputs(
    score: Floats, information: Floats, precision: Floats, same_bin: bool
) -> tuple[Floats, Floats]:
    """The score and information of each input once the others, at the same lag, are allowed for.

    `precision` is the inverse of the inputs' correlations, which serves for every unit.
    """
    z = score / np.sqrt(information)
    if same_bin:
        np.fill_diagonal(z, 0)
    z, collinearity = z @ precision, precision.diagonal()
    if same_bin:
        # A unit is no input to itself within a bin, so it leaves the inverse again.
        own = precision / precision.diagonal()[:, None]
        z -= own * z.diagonal()[:, None]
        collinearity = np.maximum(collinearity - own * precision, 1.0)
    return z * np.sqrt(information) / collinearity, information / collinearity


def _within_a_bin(score: Floats, information: Floats) -> Estimates:
    """The two directions count the same coincidences, so they are pooled before the logarithm."""
    return _from_score((score + score.T) / 2, (information + information.T) / 2)


def _from_score(score: Floats, information: Floats) -> Estimates:
    """As for a Poisson count with `information` expected, which holds for rare coincidences too."""
    # Half a coincidence is left where there was none, so that the logarithm stays finite.
    excess = np.maximum(score / information, -information / (information + 0.5))
    deviance = 2 * information * ((1 + excess) * np.log1p(excess) - excess)
    return Estimates(
        np.log1p(excess) / LOG_ODDS_PER_COUPLING,
        1 / information / LOG_ODDS_PER_COUPLING**2,
        # Units that stay active have no such skew, so a deficit gets the more cautious plain z.
        np.where(excess > 0, np.sqrt(np.maximum(deviance, 0)), excess * np.sqrt(information)),
    )
