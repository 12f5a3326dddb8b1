"""The figures of a fit: what each is called, how large it is, and how to read it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from spikeising.inference.analysis import Analysis
from spikeising.output import wording
from spikeising.plots import activity, checks, correlations, couplings
from spikeising.plots.charts import Chart
from spikeising.plots.layout import Layout
from spikeising.plots.style import DOUBLE_COLUMN, SINGLE_COLUMN

_MOST_UNITS_IN_A_COLUMN = 32
_REPLAYED = "The model runs on its own spins, with the fitted drive replayed from the recording."


def charts(result: Analysis) -> list[Chart]:
    """Every figure that applies to `result`."""
    found = [network_chart(result), *_of_couplings(result), *_of_checks(result), *_of_units(result)]
    return [chart for chart in found if chart.name != "distance" or result.positions is not None]


def network_chart(result: Analysis) -> Chart:
    """The drawing of the network, with a caption that says how its units are placed."""
    spatial = Layout.of(result.model.directed, result.positions).spatial
    places = "at their positions (fanned out if they share one)" if spatial else "in cluster order"
    arrows = " Arrows point to the unit that is affected." if result.settings.directed else ""
    return _chart(
        result,
        couplings.plot_network,
        couplings.network_numbers,
        "The network",
        f"Units are {places}; hollow ones have no edge. Across a red edge, a spike makes the other "
        f"unit more likely to fire in the next bin; across a blue one, less likely.{arrows}",
        size=_square(result),
    )


def _of_couplings(result: Analysis) -> list[Chart]:
    return [
        _chart(
            result,
            couplings.plot_matrix,
            couplings.matrix_numbers,
            "The coupling matrix",
            "Refitted couplings, with all other pairs at zero. Units with the same neighbours are "
            "side by side, and those without edges come last.",
            size=_square(result),
        ),
        _chart(
            result,
            couplings.plot_histogram,
            couplings.histogram_numbers,
            "All estimates",
            f"The penalty sets many to exactly zero. {wording.threshold_rule(result)}",
        ),
        _chart(
            result,
            couplings.plot_distance,
            couplings.distance_numbers,
            "Edges by distance",
            "Each point is about a tenth of the pairs. Negative edges at the very shortest "
            "distances can come from spikes that overlap on an electrode.",
        ),
    ]


def _of_checks(result: Analysis) -> list[Chart]:
    simulation = (
        _REPLAYED if result.settings.drive == "auto" else "The model runs on its own spins."
    )
    return [
        _chart(
            result,
            checks.plot_heldout_gain,
            checks.heldout_gain_numbers,
            "Predicting the other half",
            "Each block is predicted by a network that was found without it. Real edges lift most "
            "bars above zero, which is the model without couplings.",
        ),
        _chart(
            result,
            checks.plot_halves,
            checks.halves_numbers,
            "The two halves",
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
            "Simulated synchrony",
            "A recorded tail above both lines is synchrony that neither model produces.",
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
            f"The first activity, with a tick for each {result.settings.bin_size * 1e3:g} "
            "ms bin in which a unit fired. Any time that was not used is shaded.",
            size=(DOUBLE_COLUMN, 3.2),
        ),
        _chart(
            result,
            activity.plot_fields,
            activity.fields_numbers,
            "Fields",
            "A unit's tendency to fire. Spins are ±1, so H also offsets the sum of its couplings.",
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


def _square(result: Analysis) -> tuple[float, float]:
    few = result.model.n_units <= _MOST_UNITS_IN_A_COLUMN or result.n_edges == 0
    return (SINGLE_COLUMN, 3.0) if few else (DOUBLE_COLUMN, 6.0)
