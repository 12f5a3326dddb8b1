"""Figures of a search for synapses. Each takes `ax=`, returns the axes, and changes no state."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spikeising.output.distance import length_unit
from spikeising.plots import basic
from spikeising.plots.graph import graph
from spikeising.plots.layout import Layout, cluster_order
from spikeising.plots.style import BASELINE, INK, NEGATIVE, POSITIVE, axes, literal, say_empty
from spikeising.support.arrays import Floats
from spikeising.support.errors import InputError
from spikeising.synapses import tables
from spikeising.synapses.analysis import SynapseAnalysis

_WEIGHT = "Spikes of post per spike of pre"


def plot_correlogram(
    result: SynapseAnalysis, pre: object, post: object, *, ax: Axes | None = None
) -> Axes:
    """The correlogram of one edge, with its background and its effect.

    Parameters
    ----------
    result : SynapseResult
        From `find_synapses` or `load_result`.
    pre, post : str
        The names of the edge's units. Lags are post less pre, in ms.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    rows = np.flatnonzero(result.curves.pairs == tables.find_pair(result, pre, post))
    if not len(rows):
        raise InputError(f"There is no edge from {pre!r} to {post!r}. Choose one from `pairs`.")
    ax = draw_correlogram(result, rows[0], axes(ax, (4.5, 3.0)))
    ax.legend(frameon=False, loc="best", fontsize="small")
    return ax


def draw_correlogram(result: SynapseAnalysis, row: int, ax: Axes) -> Axes:
    """Draw this row of `result.curves`, without a legend."""
    curves, tests, names = result.curves, result.tests, result.read_units.names
    pair, lags = curves.pairs[row], curves.lags_ms
    colour = POSITIVE if tests.z[pair] > 0 else NEGATIVE
    ax.stairs(curves.observed[row], lag_borders(lags), fill=True, color=BASELINE, label="Observed")
    ax.axvline(0, color=INK, linewidth=0.4, linestyle=":")
    ax.plot(lags, curves.fitted[row], color=colour, label="With the effect")
    ax.plot(lags, curves.background[row], color=INK, label="Background")
    ax.set(xlim=(lags[0], lags[-1]), xlabel="Lag, post − pre (ms)", ylabel="Spike pairs per ms")
    ax.locator_params(nbins=4)
    ends = (literal(names[unit[pair]], 12) for unit in (tests.pre, tests.post))
    ax.set_title(" → ".join(ends) + f"\nz = {tests.z[pair]:.1f}".replace("-", "−"))
    return ax


def lag_borders(lags_ms: Floats) -> Floats:
    """Bins are 1 ms wide, but for the two halves of lag zero."""
    return np.union1d(np.add.outer(lags_ms.round(), [-0.5, 0.5]), 0)


def plot_network(result: SynapseAnalysis, *, ax: Axes | None = None) -> Axes:
    """The edges as arrows, between the units' positions if there are any, or on a ring.

    Parameters
    ----------
    result : SynapseResult
        From `find_synapses` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    weights = tables.weights(result)
    values = weights.to_numpy()
    return graph(
        values,
        list(weights.index),
        layout(result),
        directed=True,
        label=_WEIGHT,
        length_unit=length_unit(result.source, result.read_units),
        ax=ax,
    )


def layout(result: SynapseAnalysis) -> Layout:
    """Where `plot_network` puts the tested units."""
    positions = result.read_units.positions
    tested = None if positions is None else positions[result.tested]
    return Layout.of(tables.weights(result).to_numpy(), tested)


def plot_matrix(result: SynapseAnalysis, *, ax: Axes | None = None) -> Axes:
    """The weights of the edges, ordered by cluster. Rows receive.

    Parameters
    ----------
    result : SynapseResult
        From `find_synapses` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = clustered_weights(result)
    ax = basic.matrix(table.to_numpy(), list(table.index), label=_WEIGHT, ax=ax)
    ax.set(xlabel=f"From {ax.get_xlabel().lower()}", ylabel=f"To {ax.get_ylabel().lower()}")
    if not len(result.curves.pairs):
        say_empty(ax, "No edges")
    return ax


def clustered_weights(result: SynapseAnalysis) -> pd.DataFrame:
    """The numbers of `plot_matrix`: (units, units), with similar units side by side."""
    weights = tables.weights(result)
    order = cluster_order(weights.to_numpy())
    return weights.iloc[order, order]


def plot_delays(result: SynapseAnalysis, *, ax: Axes | None = None) -> Axes:
    """Each edge's weight against its delay.

    Parameters
    ----------
    result : SynapseResult
        From `find_synapses` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, tests, edges = axes(ax), result.tests, result.curves.pairs
    for sign, colour, label in ((1, POSITIVE, "Excitatory"), (-1, NEGATIVE, "Inhibitory")):
        chosen = edges[np.sign(tests.z[edges]) == sign]
        basic.points(tests.delay_ms[chosen], tests.weight[chosen], colour, label, ax)
    ax.axhline(0, color=INK, linewidth=0.5)
    ax.set(xlabel="Delay (ms)", ylabel=_WEIGHT, xlim=(-0.5, 20.5))
    basic.legend(ax)
    return ax


def plot_evidence(result: SynapseAnalysis, *, ax: Axes | None = None) -> Axes:
    """The histogram of z over all pairs, with the edges marked.

    Parameters
    ----------
    result : SynapseResult
        From `find_synapses` or `load_result`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = evidence_counts(result)
    borders = np.append(table.z_from, table.z_to.iloc[-1])
    counts = {name.capitalize(): table[name].to_numpy() for name in table.columns[2:]}
    ax = basic.histogram(borders, counts, (BASELINE, POSITIVE, NEGATIVE), log=True, ax=ax)
    ax.set(xlabel="z (the outer bars hold all beyond)", ylabel="Ordered pairs")
    basic.legend(ax)
    return ax


def evidence_counts(result: SynapseAnalysis) -> pd.DataFrame:
    """The numbers of `plot_evidence`: the pairs of each kind in each bar."""
    borders, z, edge = np.linspace(-15, 15, 61), result.tests.z.clip(-15, 15), result.tests.edge
    kinds = {"no edge": ~edge, "excitatory": edge & (z > 0), "inhibitory": edge & (z < 0)}
    counts = {name: np.histogram(z[chosen], borders)[0] for name, chosen in kinds.items()}
    return pd.DataFrame({"z_from": borders[:-1], "z_to": borders[1:], **counts})
