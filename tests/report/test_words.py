from dataclasses import replace

import pandas as pd
import pytest

from spikeising.inference.checks.scores import Comparison
from spikeising.inference.layers.selection import STATUSES
from spikeising.output import wording
from spikeising.report import page
from spikeising.report.methods import methods
from spikeising.report.scorecard import scorecard


def readings(result):
    return [score.reading for score in scorecard(result)]


def test_methods_state_this_runs_settings_and_figures(result):
    text = " ".join(methods(result))
    for fact in ("10,000 bins of 20 ms", "20 of 21 units", "λ = 0.1·", "60, 240, 1000 ms"):
        assert fact in text
    assert f"{result.n_edges} edges of 190 possible" in text
    assert "2 surrogates" in text and "Benjamini Y" in text


def test_methods_follow_the_options(fit_sample):
    trials = [(2 * k, 2 * k + 2) for k in range(24)]
    options = {"estimator": "drple", "penalty": 0.3, "directed": True, "threshold": "fdr"}
    text = " ".join(methods(fit_sample(units="u1,u2,u3", trials=trials, **options)))
    for fact in ("D-RPLE", "λ = 0.3·", "kept apart", "24 trials of 1 condition", "other repeats"):
        assert fact in text
    assert "gap" not in text and "opposite signs" not in text


def test_the_published_recipe_claims_no_test_and_no_control(fit_sample):
    published = fit_sample(stop=60, as_published=True)
    text = " ".join(methods(published))
    assert "not estimates" in text and "without a test" in text and "not controlled" in text
    assert "Benjamini" not in text and "hidden" not in text
    assert "reproduction only" in wording.headline(published)
    assert readings(published)[-1] != "Does not apply"


def test_the_scorecard_can_fail(result):
    held_out, lagged = result.held_out, result.held_out.lagged
    swapped = Comparison(lagged.data, lagged.uncoupled, lagged.coupled)
    failed = replace(
        result,
        held_out=replace(held_out, block_gains=-held_out.block_gains, lagged=swapped),
        surrogate_edges=result.surrogate_edges + 100,
    )
    assert [readings(result)[row] for row in (0, 2, 3)] == ["Passed", "More", "Better"]
    assert [readings(failed)[row] for row in (0, 2, 3)] == ["Not passed", "No more", "Worse"]
    assert readings(result)[-1] == "Does not apply"
    assert wording.headline(failed) == "No evidence that these edges are real"


@pytest.mark.parametrize(
    ("status", "said"), [("none", "No evidence of coupling"), ("undetermined", "Too little data")]
)
def test_no_edges_is_told_apart_from_no_data(result, status, said):
    selection = result.network.selection
    selection = replace(selection, status=0 * selection.status + STATUSES.index(status))
    assert said in wording.headline(
        replace(result, network=replace(result.network, selection=selection))
    )


def test_a_notebook_shows_the_verdict_and_no_markup_of_the_users(result):
    html = result._repr_html_()
    assert wording.headline(result) in html and "data:image/png" in html
    assert "&lt;s&gt;.h5" in html and "<s>" not in html


def test_a_table_holds_missing_values_as_null():
    table = pd.DataFrame({"x": [1.23456, float("nan"), float("inf")], "name": ["a", None, "c"]})
    columns = page._columns(table, {"name": "Name", "absent": "Absent", "x": "X"})
    assert [column["values"] for column in columns] == [["a", "", "c"], [1.235, None, None]]
