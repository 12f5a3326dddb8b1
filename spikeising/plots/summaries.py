"""Figures of the mean coupling between types of unit and against distance, for any analysis."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from spikeising.output import pair_summaries
from spikeising.output.pairs import EDGE, PairTable
from spikeising.plots.charts import Chart
from spikeising.plots.style import DOUBLE_COLUMN, LAYER_COLOURS, MUTED, SINGLE_COLUMN, axes, literal
from spikeising.support.errors import InputError

_MOST_COLUMNS, _MOST_ROWS = 3, 36
_TITLES = {"functional": "Functional", "synchronous": "Synchronous", EDGE: "Edges"}
_MEANS = {"weight": "Mean weight (spikes per spike)"}
_INTERVALS = (
    "Means are over all pairs, significant or not. The 95% intervals treat the units as the "
    "sample, since pairs share them; a mean that rests on one unit has none."
)


class _Result(Protocol):
    @property
    def pair_table(self) -> PairTable: ...


def plot_coupling_by_type(
    result: _Result, column: str | None = None, *, layer: str = EDGE, ax: Axes | None = None
) -> Axes:
    """Draw the mean coupling between every two types of unit, with its 95% interval.

    Parameters
    ----------
    result : Result or SynapseResult
    column : str, optional
        The column of `result.units` with the types. By default a cell type, a region, or else the
        first with few values.
    layer : {"edge", "functional", "synchronous"}
        Whose estimates to average.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the units have no such column.
    """
    network = result.pair_table
    network.layer(layer)
    column = column or next(iter(pair_summaries.type_columns(network)), None)
    if column is None:
        raise InputError("The units have no column of types. Add one with --unit-table.")
    return _draw_types(network, pair_summaries.by_type(network, column), layer, "mean", axes(ax))


def plot_coupling_by_distance(
    result: _Result, *, layer: str = EDGE, ax: Axes | None = None
) -> Axes:
    """Draw the mean coupling in bands of distance, with its 95% interval.

    Parameters
    ----------
    result : Result or SynapseResult
    layer : {"edge", "functional", "synchronous"}
        Whose estimates to average.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the units have no positions.
    """
    network = result.pair_table
    network.layer(layer)
    table = pair_summaries.by_distance(network)
    if table.empty:
        raise InputError("The units have no positions. Give their x and y with --unit-table.")
    return _draw_distance(network, table, layer, "mean", axes(ax))


def summary_charts(network: PairTable) -> list[Chart]:
    """The figures by distance and by the first few columns of types, where there are any."""
    charts = []
    if len(table := pair_summaries.by_distance(network)):
        charts.append(
            _chart(
                "coupling_by_distance",
                "Coupling against distance",
                "Each point is a band of about equally many pairs.",
                table,
                partial(_draw_distance, network, table),
                2.3,
            )
        )
    for number, column in enumerate(pair_summaries.type_columns(network)[:_MOST_COLUMNS], start=1):
        table = pair_summaries.by_type(network, column)
        n_rows = len(table[["type_a", "type_b"]].drop_duplicates())
        fullest = f" The {_MOST_ROWS} with the most pairs are shown." * (n_rows > _MOST_ROWS)
        if n_rows:
            charts.append(
                _chart(
                    f"coupling_by_type_{number:02}",
                    f"Coupling by {column}",
                    f"Each row is two types, with their number of pairs.{fullest}",
                    table,
                    partial(_draw_types, network, table),
                    0.8 + 0.16 * min(n_rows, _MOST_ROWS),
                )
            )
    return charts


def _chart(
    name: str,
    title: str,
    caption: str,
    table: pd.DataFrame,
    draw: Callable[[str, str, Axes], Axes],
    height: float,
) -> Chart:
    """A panel for each layer's mean. A single layer has room for its share of edges too."""
    layers = list(table["layer"].unique())
    shown = [(layer, "mean") for layer in layers] + [(layers[0], "share")] * (len(layers) == 1)

    def panel(place: int, ax: Axes) -> None:
        draw(*shown[place], ax)
        if place and "type_a" in table:
            ax.tick_params(labelleft=False)

    panels = [partial(panel, place) for place in range(len(shown))]
    size = (DOUBLE_COLUMN if len(shown) > 1 else SINGLE_COLUMN, height)
    return Chart(name, title, f"{caption} {_INTERVALS}", panels, lambda: table, size, len(shown))


def _draw_types(network: PairTable, table: pd.DataFrame, layer: str, what: str, ax: Axes) -> Axes:
    rows = table[table["layer"] == layer].nlargest(_MOST_ROWS, "n_pairs").sort_index()
    value, low, high, label = _figures(network, rows, layer, what)
    link, places = " → " if network.directed else " – ", np.arange(len(rows))
    ax.axvline(0, color=MUTED, linewidth=0.6)
    ax.hlines(places, low, high, color=LAYER_COLOURS[layer])
    ax.plot(value, places, "o", color=LAYER_COLOURS[layer])
    names = rows[["type_a", "type_b", "n_pairs"]].to_numpy()
    ax.set_yticks(places, [f"{literal(a)}{link}{literal(b)} ({n:,})" for a, b, n in names])
    ax.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5), title=_title(network, layer))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return ax


def _draw_distance(
    network: PairTable, table: pd.DataFrame, layer: str, what: str, ax: Axes
) -> Axes:
    rows = table[table["layer"] == layer]
    value, low, high, label = _figures(network, rows, layer, what)
    ax.axhline(0, color=MUTED, linewidth=0.6)
    ax.vlines(rows["distance"], low, high, color=LAYER_COLOURS[layer])
    ax.plot(rows["distance"], value, "o-", color=LAYER_COLOURS[layer])
    ax.update_datalim([(0, 0)])
    ax.set(xlabel=f"Distance ({network.length_unit})", ylabel=label, title=_title(network, layer))
    return ax


def _figures(
    network: PairTable, rows: pd.DataFrame, layer: str, what: str
) -> tuple[pd.Series, pd.Series, pd.Series, str]:
    """The values of "mean" or "share", the ends of their intervals, and the axis's label."""
    if what == "share":
        value, low, high = (100 * rows[name] for name in ("share", "share_low", "share_high"))
        return value, low, high, "Pairs that are edges (%)"
    label = _MEANS.get(network.layers[layer].weight, "Mean coupling J")
    return rows["mean"], rows["ci_low"], rows["ci_high"], label


def _title(network: PairTable, layer: str) -> str:
    return _TITLES[layer] if len(network.layers) > 1 else ""
