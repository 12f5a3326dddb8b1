"""The likelihood's slope and curvature in the log-odds, row by row."""

import numpy as np

from spikeising.support.arrays import Floats


def score_and_weight(
    log_odds: Floats, update_rates: Floats, before: Floats, after: Floats
) -> tuple[Floats, Floats]:
    """Return the score of each transition, and its variance under the model.

    Parameters
    ----------
    log_odds : ndarray, shape (units, rows)
        Of being active after an update.
    update_rates : ndarray, shape (units,)
        The probability of an update.
    before, after : ndarray, shape (units, rows)
        The 0/1 activity in the starting and the predicted bin.

    Returns
    -------
    score, weight : ndarray of float32, shape (units, rows)
    """
    rates = update_rates.astype(np.float32)[:, None]
    keeping = np.exp(np.clip((2 * before - 1) * log_odds, -30, 30))
    kept = keeping / (1 + keeping)
    odds = kept * rates / (keeping + (1 - rates))
    flips = after - before
    return flips * kept + (1 - flips * flips) * (2 * before - 1) * odds, kept * odds
