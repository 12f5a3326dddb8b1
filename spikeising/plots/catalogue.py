"""The figures of a fit: what each is called, how large it is, and how to read it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from spikeising.inference.analysis import Analysis
from spikeising.output import advice, tables, timescale, wording
from spikeising.output.layer_wording import NOUNS
from spikeising.output.layers import found_in, tested_layers
from spikeising.output.pairs import EDGE
from spikeising.output.tables import FUNCTIONAL, SYNCHRONOUS
from spikeising.plots import activity, checks, correlations, couplings
from spikeising.plots.charts import Chart
from spikeising.plots.diagram import AUTOMATIC, Arrangement, Diagram
from spikeising.plots.style import DOUBLE_COLUMN, SINGLE_COLUMN
from spikeising.plots.summaries import summary_charts
from spikeising.plots.timescale import plot_lags, plot_pooled_correlograms
from spikeising.plots.tuning import tuning_charts

COLOUR_KEYS = {
    FUNCTIONAL: "Red pairs fire together, and blue ones avoid each other, for whatever reason.",
    SYNCHRONOUS: "Red pairs share a bin more than slower dependence explains, and blue ones less.",
    EDGE: "Across a red edge, a spike makes the other unit more likely to fire in the next bin; "
    "across a blue one, less likely.",
}
_REPLAYED = "The model runs on its own spikes, with the fitted drive replayed from the recording."


def charts(result: Analysis, arrangement: Arrangement = AUTOMATIC) -> list[Chart]:
    """Every figure that applies to `result`. Of the empty layers, only the edges are drawn."""
    layers = [
        name for name in tested_layers(result) if name == EDGE or found_in(result, name).any()
    ]
    return [
        *(chart for layer in layers for chart in layer_charts(result, layer, arrangement)),
        *_of_timescale(result),
        *_of_distance(result, layers),
        *summary_charts(tables.pair_table(result)),
        *tuning_charts(result),
        *_of_couplings(result),
        *_of_checks(result),
        *_of_units(result),
    ]


def layer_charts(
    result: Analysis, layer: str, arrangement: Arrangement = AUTOMATIC
) -> tuple[Chart, Chart]:
    """A layer as a network and as a matrix, with captions that say how the units are placed."""
    diagram = couplings.diagram(result, layer, arrangement)
    suffix, links = "" if layer == EDGE else f"_{layer}", f"{NOUNS[layer].capitalize()}s"
    arrows = " Arrows point to the unit that is affected." if diagram.directed else ""
    network = Chart(
        f"network{suffix}",
        f"{links} as a network",
        f"Units are {diagram.placing}. {COLOUR_KEYS[layer]}{arrows}",
        [diagram.draw_network],
        partial(couplings.network_numbers, result, layer),
        diagram.size,
    )
    matrix = Chart(
        f"matrix{suffix}",
        f"{links} as a matrix",
        f"Units are {diagram.ordered}, and all other pairs are at zero.",
        [diagram.draw_matrix],
        partial(_cells, diagram),
        diagram.matrix_size,
    )
    return network, matrix


def _cells(diagram: Diagram) -> pd.DataFrame:
    return diagram.matrix().reset_index(names="unit", allow_duplicates=True)


def _of_timescale(result: Analysis) -> list[Chart]:
    if result.network.lags is None or result.binned.data.spikes is None:
        return []
    return [
        _chart(
            result,
            plot_lags,
            timescale.pooled_couplings,
            "Couplings against lag",
            "The mean over each layer's pairs, with its 95% interval, once the drive terms are "
            "allowed for. Synchrony is a peak at lag 0, and an edge a peak at one bin. What is "
            "left at longer lags is slow dependence, which each pair's test allows for.",
        ),
        _chart(
            result,
            plot_pooled_correlograms,
            timescale.pooled_correlograms,
            "Raw correlograms, pooled",
            "The same pairs with nothing controlled, where 1 means independent firing. "
            + advice.timescale(result, timescale.half_width(result)),
        ),
    ]


def _of_distance(result: Analysis, layers: list[str]) -> list[Chart]:
    if result.positions is None:
        return []
    caption = (
        "Each point is about a tenth of the pairs. Negative pairs at the very shortest distances "
        "can come from spikes that overlap on an electrode."
    )
    numbers = {layer: partial(couplings.distance_numbers, result, layer) for layer in layers}
    return [
        Chart(
            "distance",
            "Each layer by distance",
            caption,
            [partial(_distance, result, layer) for layer in layers],
            lambda: pd.concat(table().assign(layer=layer) for layer, table in numbers.items()),
            (SINGLE_COLUMN, 2.6) if len(layers) == 1 else (DOUBLE_COLUMN, 2.3),
            columns=len(layers),
        )
    ]


def _distance(result: Analysis, layer: str, ax: Any) -> None:
    couplings.plot_distance(result, layer=layer, ax=ax)


def _of_couplings(result: Analysis) -> list[Chart]:
    return [
        _chart(
            result,
            couplings.plot_histogram,
            couplings.histogram_numbers,
            "All estimates for edges",
            f"The penalty sets many to exactly zero. {wording.threshold_rule(result)}",
        ),
    ]


def _of_checks(result: Analysis) -> list[Chart]:
    simulation = (
        _REPLAYED if result.settings.drive == "auto" else "The model runs on its own spikes."
    )
    return [
        _chart(
            result,
            checks.plot_heldout_gain,
            checks.heldout_gain_numbers,
            "Edges predicting the other half",
            "Each block is predicted by a network that was found without it. Real edges lift most "
            "bars above zero, which is the model without couplings.",
        ),
        _chart(
            result,
            checks.plot_halves,
            checks.halves_numbers,
            "Edges in the two halves",
            "Each pair's estimate from two separate fits. Stable couplings lie on the diagonal.",
        ),
        _chart(
            result,
            checks.plot_heldout_lagged,
            checks.heldout_lagged_numbers,
            "Held-out correlations",
            "From one unit in a bin to another in the next, for every ordered pair. A perfect "
            "prediction lies on the diagonal.",
        ),
        _chart(
            result,
            checks.plot_simulated_lagged,
            checks.simulated_lagged_numbers,
            "Simulated correlations",
            simulation,
        ),
        _chart(
            result,
            checks.plot_simulated_rates,
            checks.simulated_rates_numbers,
            "Simulated rates",
            "One dot for each unit. Dots far above the diagonal mean that activity runs away.",
        ),
        _chart(
            result,
            checks.plot_simulated_n_active,
            checks.simulated_n_active_numbers,
            "Simulated number of active units",
            "A recorded tail above both lines is joint firing that neither model produces.",
        ),
        Chart(
            "correlations",
            "The paper's check",
            f"Correlations over the {result.n_single_flips:,} transitions in which one unit flips, "
            "as in Figure 3 of Dutt et al. (2021), with the diagonal left blank. "
            f"{wording.paper_check(result)}",
            [partial(_correlations, result, panel) for panel in correlations.PANELS],
            partial(correlations.correlations_numbers, result),
            size=(DOUBLE_COLUMN, 5.7),
            columns=2,
        ),
    ]


def _of_units(result: Analysis) -> list[Chart]:
    return [
        _chart(
            result,
            activity.plot_raster,
            activity.raster_numbers,
            "What was fitted",
            f"Typical activity, with a tick for each {result.settings.bin_size * 1e3:g} "
            "ms bin in which a unit fired. Any time that was not used is shaded.",
            size=(DOUBLE_COLUMN, 3.2),
        ),
        _chart(
            result,
            activity.plot_fields,
            activity.fields_numbers,
            "Fields",
            "A unit's tendency to fire. The model counts a unit as +1 when it fires and −1 when "
            "not, so H also offsets the sum of its couplings.",
        ),
    ]


def _chart(
    result: Analysis,
    plot: Callable[..., object],
    numbers: Callable[[Analysis], pd.DataFrame],
    title: str,
    caption: str,
    **shape: Any,
) -> Chart:
    name, panels = plot.__name__.removeprefix("plot_"), [lambda ax: plot(result, ax=ax)]
    return Chart(name, title, caption, panels, partial(numbers, result), **shape)


def _correlations(result: Analysis, panel: str, ax: Any) -> None:
    correlations.plot_correlations(result, panel, ax=ax)
