"""Comparing the couplings of two conditions."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, norm

from spikeising.inference.analysis import Analysis
from spikeising.inference.layers.evidence import FALSE_DISCOVERY_RATE, pair_indices, pair_matrix
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError

_MUST_MATCH = ("bin_size", "transitions", "drive", "directed")


def compare(first: Analysis, second: Analysis) -> pd.DataFrame:
    """Test how each coupling changes between two fits of the same units at different times.

    An edge in only one of the fits is no evidence of a change; this test is.

    Parameters
    ----------
    first, second : Result
        Fits with the same bin and model, of times that do not overlap. Units are matched by name.

    Returns
    -------
    pandas.DataFrame
        A row for each pair that both fitted: `unit_a` and `unit_b`, the unshrunk estimates `first`
        and `second`, their `difference` (second less first) with its 95% interval from `ci_low` to
        `ci_high`, `p`, the false-discovery `q`, and whether the pair `changed`.

    Raises
    ------
    InputError
        If the fits differ in their settings, share time, or have under two units in common.

    Examples
    --------
    With `early` and `late` fitted to the halves of the sample, whose network does not change:

    >>> table = compare(early, late)
    >>> len(table), int(table.changed.sum())
    (190, 0)
    """
    _require_comparable(first, second)
    in_second = set(second.names)
    names = np.array([name for name in first.names if name in in_second], dtype=object)
    if len(names) < 2:
        raise InputError("The fits have fewer than two units in common. Name the units alike.")
    a, b = (names[units] for units in pair_indices(len(names), first.settings.directed))
    (before, error_before), (after, error_after) = (
        _estimates(fit, a, b) for fit in (first, second)
    )
    difference, error = after - before, np.hypot(error_before, error_after)
    p = 2 * norm.sf(np.abs(difference) / error)
    q = false_discovery_control(p)
    low, high = norm.interval(0.95, difference, error)
    return pd.DataFrame({"unit_a": a, "unit_b": b, "first": before, "second": after}).assign(
        difference=difference, ci_low=low, ci_high=high, p=p, q=q, changed=q <= FALSE_DISCOVERY_RATE
    )


def _estimates(fit: Analysis, a: np.ndarray, b: np.ndarray) -> list[Floats]:
    evidence, units = fit.network.evidence, pd.Index(fit.names)
    places = units.get_indexer(b), units.get_indexer(a)
    return [
        pair_matrix(values, len(units), fit.settings.directed)[places]
        for values in (evidence.unshrunk, evidence.error)
    ]


def _require_comparable(first: Analysis, second: Analysis) -> None:
    for name in _MUST_MATCH:
        one, other = getattr(first.settings, name), getattr(second.settings, name)
        if one != other:
            raise InputError(f"The fits differ in {name} ({one} and {other}). Fit both alike.")
    checksum = first.binned.source.checksum
    if checksum and checksum == second.binned.source.checksum:
        bins, others = first.binned.data.spins.bins, second.binned.data.spins.bins
        if shared := len(bins.locate(others.starts + others.width // 2)):
            raise InputError(
                f"The fits share {shared * bins.seconds:g} s of one recording, so their errors are "
                "not independent. Fit separate times, with epochs or with start and stop."
            )
