"""The couplings: as a network, as a matrix, as a histogram and against distance."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spikeising.inference.analysis import Analysis
from spikeising.output import tables
from spikeising.plots import basic
from spikeising.plots.graph import graph
from spikeising.plots.layout import Layout, cluster_order
from spikeising.plots.style import ACCENT, BASELINE, INK, NEGATIVE, POSITIVE, axes, say_empty
from spikeising.recording.spikes import Source
from spikeising.support.errors import InputError

_REFITTED = "Coupling J (refitted)"
_IN_MICROMETRES = ("MEA HDF5", "Phy", "IBL ALF", "MaxWell", "SpikeInterface")
_HISTOGRAM_BINS = 81
_DISTANCE_BINS = 10


def length_unit(source: Source) -> str:
    """Of the positions. Most formats do not say, and some NWB files hold millimetres."""
    return "µm" if source.format in _IN_MICROMETRES else "file's units"


def plot_network(result: Analysis, *, positions: bool = True, ax: Axes | None = None) -> Axes:
    """Draw the edges, red if positive and blue if negative. Units without any are hollow.

    Parameters
    ----------
    result : Result
        A fit, from `fit` or `load_result`.
    positions : bool
        Whether to draw the units where they lie, if the input says so. Otherwise they are on a
        ring, with those that share neighbours side by side.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = plot_network(result, positions=False)
    >>> len(ax.texts) == len(result.names)
    True
    """
    weights = result.model.directed
    return graph(
        weights,
        result.names,
        Layout.of(weights, result.positions if positions else None),
        directed=result.settings.directed,
        label=_REFITTED,
        length_unit=length_unit(result.binned.source),
        ax=ax,
    )


def network_numbers(result: Analysis) -> pd.DataFrame:
    """The edges of `plot_network`, with their refitted couplings."""
    return tables.edges(result)[["unit_a", "unit_b", "refitted"]]


def plot_matrix(
    result: Analysis, *, clustered: bool = True, limit: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the refitted couplings as a matrix, in which a row holds a unit's inputs.

    Parameters
    ----------
    result : Result
        A fit, from `fit` or `load_result`.
    clustered : bool
        Whether units that share neighbours are put side by side, or kept in the input's order.
    limit : float, optional
        The end of the colour scale, for matrices that are to be compared.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> plot_matrix(result, clustered=False, limit=0.5).images[0].get_clim()
    (-0.5, 0.5)
    """
    table = _matrix(result, clustered)
    ax = basic.matrix(table.to_numpy(), list(table.index), label=_REFITTED, limit=limit, ax=ax)
    if result.settings.directed:
        ax.set(xlabel=f"From {ax.get_xlabel().lower()}", ylabel=f"To {ax.get_ylabel().lower()}")
    if result.n_edges == 0:
        say_empty(ax, "No edges")
    return ax


def matrix_numbers(result: Analysis) -> pd.DataFrame:
    """The cells of `plot_matrix`, in its order, with the rows' names under `unit`."""
    return _matrix(result, clustered=True).reset_index(names="unit", allow_duplicates=True)


def _matrix(result: Analysis, clustered: bool) -> pd.DataFrame:
    table = pd.DataFrame(result.model.directed, result.names, result.names)
    order = cluster_order(result.model.directed) if clustered else slice(None)
    return table.iloc[order, order]


def plot_histogram(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the estimates before any threshold, with the edges marked.

    Parameters
    ----------
    result : Result
        A fit, from `fit` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> plot_histogram(result).get_ylabel()
    'Pairs'
    """
    table, selection = histogram_numbers(result), result.network.selection
    counts = {"Edges": table.edges.to_numpy(), "Other pairs": table.other_pairs.to_numpy()}
    borders = np.append(table.low, table.high.iloc[-1])
    ax = basic.histogram(borders, counts, [ACCENT, BASELINE], log=True, ax=ax)
    if (threshold := selection.threshold) is not None:
        name = "Gap" if threshold == selection.gap else "Threshold"
        for side, label in ((-1, None), (1, f"{name} at ±{threshold:.3g}")):
            ax.axvline(side * threshold, color=INK, linewidth=0.6, dashes=(4, 3), label=label)
    elif selection.gap is None:
        ax.text(0.98, 0.95, "No clear gap", transform=ax.transAxes, ha="right", va="top")
    ax.set(xlabel="Coupling J (before the threshold)", ylabel="Pairs")
    basic.legend(ax)
    return ax


def histogram_numbers(result: Analysis) -> pd.DataFrame:
    """The bars of `plot_histogram`: the `edges` and `other_pairs` from `low` to `high`."""
    coupling, edge = result.network.evidence.coupling, result.network.selection.edges
    reach = 1.05 * np.abs(coupling).max() or 0.1
    borders = np.linspace(-reach, reach, _HISTOGRAM_BINS + 1)
    return pd.DataFrame({"low": borders[:-1], "high": borders[1:]}).assign(
        edges=np.histogram(coupling[edge], borders)[0],
        other_pairs=np.histogram(coupling[~edge], borders)[0],
    )


def plot_distance(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Draw the share of pairs that are edges, by the distance between their units.

    Each point is about a tenth of the pairs.

    Parameters
    ----------
    result : Result
        A fit, from `fit` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    InputError
        If the input gave no positions.
    """
    table, ax = distance_numbers(result), axes(ax)
    for sign, colour in (("positive", POSITIVE), ("negative", NEGATIVE)):
        share = 100 * table[sign] / table.pairs
        ax.plot(table.distance, share, "o-", color=colour, label=sign.title(), clip_on=False)
    ax.set(
        xlabel=f"Distance ({length_unit(result.binned.source)})", ylabel="Pairs that are edges (%)"
    )
    ax.set(xlim=(0, None), ylim=(0, max(ax.get_ylim()[1], 1)))
    basic.legend(ax)
    return ax


def distance_numbers(result: Analysis) -> pd.DataFrame:
    """The points of `plot_distance`: mean `distance`, and the `pairs` and edges of each sign."""
    if result.positions is None:
        raise InputError(
            f"{result.binned.source.name} gives no positions, so there are no distances to plot. "
            "Give each spike train a `position` annotation."
        )
    pairs = tables.pairs(result).dropna(subset="distance")
    pairs = pairs.assign(positive=pairs.refitted > 0, negative=pairs.refitted < 0)
    # About as many pairs in each group, with equal distances kept together.
    group = np.ceil(pairs.distance.rank(pct=True) * _DISTANCE_BINS)
    return pairs.groupby(group.to_numpy()).agg(
        distance=("distance", "mean"),
        pairs=("distance", "size"),
        positive=("positive", "sum"),
        negative=("negative", "sum"),
    )
