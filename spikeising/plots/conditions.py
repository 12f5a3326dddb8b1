"""Two conditions, pair by pair."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spikeising.plots import basic
from spikeising.plots.style import ACCENT, BASELINE, INK, axes, literal


def plot_differences(comparison: pd.DataFrame, most: int = 15, *, ax: Axes | None = None) -> Axes:
    """The `most` certain differences in a table from `compare`, with their 95% intervals."""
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
