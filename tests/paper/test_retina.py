import numpy as np
import pytest

from spikeising.model.dynamics import hidden_updates
from spikeising.model.planted import planted_model, spike_times
from spikeising.paper.retina import analyse
from spikeising.paper.retina_figures import charts


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    rng = np.random.default_rng(0)
    truth = planted_model(8, 8, rng, activity=0.2, update_rate=0.3)
    trains = spike_times(hidden_updates(truth, 20_000, rng), 0.02, rng)
    quiet = np.sort(rng.uniform(0, 400, 300))
    path = tmp_path_factory.mktemp("retina") / "spikes.csv"
    rows = (f"{unit},{time}" for unit, train in enumerate([quiet, *trains]) for time in train)
    path.write_text("\n".join(["unit,time_s", *rows]))
    return truth, analyse(path, n_cells=8, threads=1)


def test_only_the_most_active_cells_are_fitted(planted):
    _, analyses = planted
    assert analyses.published.names == analyses.default.names == list("12345678")
    assert analyses.default.units.excluded[0] == "not among the 8 most active"


def test_flips_alone_pass_the_papers_check_without_finding_the_couplings(planted):
    truth, analyses = planted
    true = truth.couplings[np.triu_indices(8, 1)]
    slopes = analyses.couplings[["as_published", "default"]].T @ true / (true @ true)
    assert abs(slopes["as_published"]) < 0.3 < 0.7 < slopes["default"]
    assert analyses.lagged.error < 0.1


def test_the_four_figures_are_drawn(planted):
    panels = {
        chart.name: sum(ax.has_data() for ax in chart.figure().axes if ax.get_xlabel())
        for chart in charts(planted[1])
    }
    assert panels == {
        "figure_2_raster": 1,
        "figure_3_correlations": 4,
        "figure_s3_parameters": 4,
        "figure_s4_rise": 2,
    }
