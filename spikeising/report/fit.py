"""The report of a fit, and its short form for a notebook."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from spikeising.inference.analysis import Analysis
from spikeising.inference.layers.evidence import pair_values
from spikeising.output import tables, wording
from spikeising.plots.catalogue import network_chart
from spikeising.plots.charts import Picture, draw
from spikeising.plots.couplings import length_unit
from spikeising.plots.layout import Layout
from spikeising.report.explorer import overlay
from spikeising.report.methods import methods
from spikeising.report.page import render
from spikeising.report.scorecard import scorecard

_TONES = {"no-evidence": "bad", "predictive": "caution", "beyond-stimulus": "good"}
_SET_ASIDE = {"duplicate": "One cell counted twice?", "opposed": "Directions of opposite sign"}


def report(analysis: Analysis, pictures: Mapping[str, Picture]) -> str:
    """`report.html`, around the `pictures` of `plots.catalogue.charts`."""
    weights, pairs, units = analysis.model.directed, tables.pairs(analysis), tables.units(analysis)
    layout, directed = Layout.of(weights, analysis.positions), analysis.settings.directed
    set_aside = pairs[pairs.status.isin(_SET_ASIDE)]
    return render(
        "fit.html",
        **_opening(analysis),
        cards=_cards(analysis),
        pictures=pictures,
        overlay=overlay(pictures["network"], weights, analysis.names, layout, directed),
        length_unit=length_unit(analysis.binned.source),
        scores=scorecard(analysis),
        edges=_edges(analysis),
        units=_fitted_units(analysis, units),
        attributes=_attribute_headings(analysis, units),
        excluded=units[units.excluded != ""],
        set_aside=set_aside.assign(status=set_aside.status.map(_SET_ASIDE)),
        methods=methods(analysis),
    )


def card(analysis: Analysis) -> str:
    """The verdict and the network, as a piece of HTML that styles nothing around it."""
    return render("card.html", **_opening(analysis), picture=draw(network_chart(analysis)))


def _opening(analysis: Analysis) -> dict[str, Any]:
    reproduction = analysis.settings.transitions == "flips-only"
    return {
        "analysis": analysis,
        "summary": tables.summary(analysis),
        "wording": wording,
        "tone": "bad" if reproduction else _TONES[analysis.verdict],
    }


def _cards(analysis: Analysis) -> list[tuple[str, str]]:
    held_out, found = analysis.held_out, analysis.network.selection.edges
    signs = pair_values(analysis.model.directed, analysis.settings.directed)[found]
    undetermined = analysis.network.selection.having("undetermined").sum()
    return [
        (f"{(signs > 0).sum():,} / {(signs < 0).sum():,}", "positive and negative edges"),
        (wording.gain(analysis), "bits per spike gained on held-out time"),
        (
            f"{held_out.edges[:, found].all(axis=0).sum():,}",
            "of the edges are found in both halves",
        ),
        (f"{undetermined:,}", "pairs have too little data to tell"),
    ]


def _edges(analysis: Analysis) -> pd.DataFrame:
    edges = tables.edges(analysis)
    found = analysis.held_out.edges.sum(axis=0)[edges.index]
    return edges.assign(halves=found)


def _fitted_units(analysis: Analysis, units: pd.DataFrame) -> pd.DataFrame:
    ends = np.array(analysis.pair_units)[:, analysis.network.selection.edges]
    fitted = units.iloc[analysis.fitted]
    return fitted.assign(_edges=np.bincount(ends.ravel(), minlength=len(fitted)))


def _attribute_headings(analysis: Analysis, units: pd.DataFrame) -> dict[str, str]:
    """What the file says of each unit, which are the last columns of `units`."""
    first = len(units.columns) - len(analysis.binned.units.attributes)
    return {name: name.capitalize() for name in units.columns[first:]}
