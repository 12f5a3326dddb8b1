"""Two conditions, pair by pair."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spikeising.plots import basic
from spikeising.plots.style import ACCENT, BASELINE, INK, axes, literal


def plot_differences(comparison: pd.DataFrame, most: int = 15, *, ax: Axes | None = None) -> Axes:
    """Draw the most certain differences between two conditions, with their 95% intervals.

    Parameters
    ----------
    comparison : pandas.DataFrame
        The table that `compare` returns.
    most : int
        The number of pairs shown, which are those with the smallest `p`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from spikeising import compare
    >>> len(plot_differences(compare(early, late), most=5).get_yticks())
    5
    """
    table, ax = comparison.nsmallest(most, "p").sort_values("difference"), axes(ax)
    rows, changed = np.arange(len(table)), table.changed.to_numpy()
    for chosen, colour, label in (
        (changed, ACCENT, "Changed"),
        (~changed, BASELINE, "May be chance"),
    ):
        ax.hlines(rows[chosen], table.ci_low[chosen], table.ci_high[chosen], color=colour)
        ax.plot(table.difference[chosen], rows[chosen], "o", color=colour, label=label)
    ax.axvline(0, color=INK, linewidth=0.6)
    names = zip(table.unit_a, table.unit_b, strict=True)
    ax.set_yticks(rows, [f"{literal(a)}, {literal(b)}" for a, b in names])
    ax.set(xlabel="Coupling J, second − first (95% interval)", ylabel="Pair")
    basic.legend(ax)
    return ax
