import numpy as np
import pandas as pd
import pytest

import spikeising as si
from spikeising.conditions.figures.catalogue import charts
from spikeising.conditions.method import reactivation as module
from spikeising.conditions.method.explained_variance import contributions, explained_variance
from spikeising.conditions.panels import comparison_panels
from spikeising.conditions.report import report
from spikeising.network.workflow import prepare
from spikeising.plots.charts import draw

EPOCHS = [(0, 120, "pre"), (120, 240, "task"), (240, 360, "post")]
PHASE = np.repeat(range(3), 1200)


def session(gains, seed=0):
    """Spikes at 4 Hz times `gains`, which are (steps of 100 ms, units)."""
    rng = np.random.default_rng(seed)
    steps = (np.repeat(np.arange(len(own)), rng.poisson(0.4 * own)) for own in gains.T)
    return {f"c{n}": np.sort(own + rng.random(len(own))) / 10 for n, own in enumerate(steps)}


def assemblies(active, n_units=12):
    """The gains of groups of four units, each with events in the steps that are `active`."""
    events = np.random.default_rng(1).random((len(PHASE), n_units // 4)) < 0.05 * active[:, None]
    return 1 + 6 * np.repeat(events, 4, axis=1)


@pytest.fixture(scope="module")
def planted():
    """c0 and c1 share a tetrode, c12 copies c4 but only in the task, and only that is tracked."""
    trains = session(assemblies(PHASE > 0))
    own = session(np.ones((len(PHASE), 1)), seed=2)["c0"]
    in_task = [np.abs(times - 180) < 60 for times in (own, trains["c4"])]
    trains["c12"] = np.union1d(own[~in_task[0]], trains["c4"][in_task[1]] + 2e-4)
    clock = np.arange(115, 245, 0.1)
    return si.compare_conditions(
        trains,
        EPOCHS,
        reactivation="Pre, task,post",
        covariates=pd.DataFrame({"time": clock, "speed": np.sin(clock)}),
        unit_table=pd.DataFrame({"unit": list(trains), "tetrode": [1, *range(1, 13)]}),
        threads=1,
    )


def test_planted_reactivation_is_found_with_its_pairs(planted):
    table = planted.reactivation.set_index("measure")
    assert list(table) == ["explained_variance", "reverse", "ci_low", "ci_high", "p", "n_pairs"]
    assert (table.p < 0.05).all() and table.ci_low["correlation"] > 0
    assert (table.n_pairs == 78 - 2).all()
    leading = planted.reactivation_pairs.head(10)
    a, b = (leading[end].str[1:].astype(int) // 4 for end in ("unit_a", "unit_b"))
    assert (a == b).all()


def test_explained_variance_is_that_of_the_conditions_own_correlations(planted):
    pairs = [result.pairs.set_index(["unit_a", "unit_b"]) for result in planted.results.values()]
    values = pd.concat([own.correlation for own in pairs], axis=1)
    inverse = np.linalg.inv(values.drop([("c0", "c1"), ("c4", "c12")]).corr())
    squares = inverse**2 / np.outer(inverse.diagonal(), inverse.diagonal())
    row = planted.reactivation.iloc[0]
    assert (row.explained_variance, row.reverse) == pytest.approx((squares[1, 2], squares[1, 0]))


def test_a_cell_counted_twice_in_one_condition_is_in_no_comparison(planted):
    assert (planted.similarity.n_pairs == 77).all()
    assert planted.differences.query("unit_a == 'c4' and unit_b == 'c12'").empty
    assert len(si.compare(planted.results["pre"], planted.results["task"], "edge")) == 77
    summary = " ".join(text for _, text in planted.short_summary())
    assert "c4 with c12" in summary and "In task: " in summary and "outside the" not in summary


def test_covariates_go_to_the_conditions_that_they_cover(planted):
    assert [r.summary["covariates"] for r in planted.results.values()] == [[], ["speed"], []]
    assert planted.conditions.seconds.tolist() == pytest.approx([120] * 3, abs=0.2)


def test_the_summary_the_page_and_the_saved_file_have_it(planted, tmp_path):
    planted.save(tmp_path / "result.h5")
    opened = si.load_result(tmp_path)
    pd.testing.assert_frame_equal(opened.reactivation_pairs, planted.reactivation_pairs)
    summary = " ".join(text for _, text in opened.short_summary())
    for row in planted.similarity.query("layer == 'functional'").itertuples():
        assert f"{row.first} and {row.second}: correlation {row.correlation:.2f}" in summary
    pictures = {chart.name: draw(chart) for chart in charts(opened)[:2]}
    page = report(opened, opened.provenance, comparison_panels(opened), pictures)
    assert "is reactivated in" in page and "the pairs that carry the effect" in page


@pytest.mark.parametrize("trap", ["rates", "drift"])
def test_higher_or_drifting_rates_are_no_reactivation(trap, monkeypatch):
    if trap == "rates":
        gains = assemblies(PHASE >= 0, 20) * np.array([0.1, 1, 2])[PHASE, None]
    else:
        wave = np.cos(np.linspace(0, 3 * np.pi, len(PHASE))) * (PHASE > 0)
        gains = np.exp(np.outer(wave, np.linspace(-1, 1, 20)))
    trains = session(gains)
    binned, settings, _ = zip(*(prepare(trains, epochs=[row[:2]]) for row in EPOCHS), strict=True)
    monkeypatch.setattr(module, "_N_SUBSAMPLES", 1)
    assert (module.measure_reactivation(binned, settings[0], [], 1).tests.p > 0.05).all()
    monkeypatch.setattr(module.ExplainedVariance, "confirmed_by", lambda plain, _: plain)
    assert module.measure_reactivation(binned, settings[0], [], 1).tests.p[0] < 0.01


def test_units_are_the_sample(monkeypatch):
    monkeypatch.setattr("spikeising.conditions.method.explained_variance._N_DRAWS", 10)
    rng, (a, b), by_units, by_pairs = np.random.default_rng(0), np.triu_indices(20, 1), [], []
    weights, apart = np.ones((1, len(a))), np.arange(2 * len(a)).reshape(2, -1)
    for _ in range(200):
        own = rng.normal(size=20) + 0.7 * rng.normal(size=(3, 20))
        values = own[:, a] + own[:, b] + rng.normal(size=(3, len(a)))
        by_units.append(explained_variance(values[None], weights, a, b).p < 0.05)
        by_pairs.append(explained_variance(values[None], weights, *apart).p < 0.05)
    assert 0.015 < np.mean(by_units) < 0.09 < 0.12 < np.mean(by_pairs)
    share = explained_variance(values[None], weights, a, b).explained_variance
    assert contributions(values, weights[0]).sum() ** 2 == pytest.approx(share)


def test_too_few_units_have_no_test():
    trains = session(np.ones((len(PHASE), 3)))
    few = si.compare_conditions(trains, EPOCHS, reactivation=["pre", "task", "post"], drive="none")
    assert few.reactivation.p.isna().all() and "Too few pairs" in repr(few)
