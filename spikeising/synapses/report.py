"""The report of a search for synapses."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from spikeising.output.pairs import given_columns
from spikeising.output.wording import duration
from spikeising.plots.charts import Picture
from spikeising.report import page
from spikeising.report.explorer import overlay
from spikeising.support.arrays import Floats
from spikeising.synapses import plots, tables, wording
from spikeising.synapses.analysis import SynapseAnalysis
from spikeising.synapses.catalogue import CORRELOGRAM_KEY

MOST_CORRELOGRAMS = 3000


def report(analysis: SynapseAnalysis, pictures: Mapping[str, Picture]) -> str:
    """`report.html`, around the `pictures` of `catalogue.overview`."""
    pairs, weights = tables.pairs(analysis), tables.weights(analysis)
    layout, names = plots.layout(analysis), list(weights.index)
    units = tables.units(analysis)
    return page.render(
        "synapses.html",
        summary=tables.summary(analysis),
        duration=duration(analysis.seconds),
        wording=wording,
        pictures=pictures,
        overlay=overlay(pictures["network"], weights.to_numpy(), names, layout, True),
        edges=tables.edges(analysis),
        correlograms=list(_correlograms(analysis)),
        key=CORRELOGRAM_KEY,
        units=units,
        attributes={name: name for name in given_columns(units)},
        duplicates=pairs[analysis.tests.duplicate & (analysis.tests.pre < analysis.tests.post)],
    )


def _correlograms(analysis: SynapseAnalysis) -> Iterator[dict[str, Any]]:
    """SVG paths, with x in ms and y in hundredths of the top of the axis."""
    curves = analysis.curves
    steps = np.repeat(plots.lag_borders(curves.lags_ms), 2)
    for row in analysis.clearest_first[:MOST_CORRELOGRAMS]:
        shown = curves.observed[row], curves.background[row], curves.fitted[row]
        top = np.ceil(np.max(shown))
        observed, background, fitted = (100 * curve / top for curve in shown)
        yield {
            "top": int(top),
            "observed": _path(steps, np.pad(np.repeat(observed, 2), 1)),
            "background": _path(curves.lags_ms, background),
            "fitted": _path(curves.lags_ms, fitted),
        }


def _path(x: Floats, y: Floats) -> str:
    return "M" + " ".join(f"{a:.3g},{b:.3g}" for a, b in zip(x, y.round(1), strict=True))
