import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spikeising.study.contrasts import contrast
from spikeising.study.design import comparisons, levels_of

GROUP, BOTH = {"group": ("a", "b")}, {"group": ("a", "b"), "age": ("1", "2")}


def compared(values, group, age=None, replicates=None, levels=GROUP):
    design = pd.DataFrame({"group": list(group)} | ({"age": list(age)} if age else {}))
    replicates = pd.Series(list(replicates) if replicates else design.index)
    return contrast(pd.Series(values), design, replicates, levels)


@pytest.mark.parametrize("paired", [False, True])
def test_one_factor_gives_welchs_test_or_the_paired_one(paired):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=5), rng.normal(2, 3, 5 if paired else 8)
    theirs = stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)
    ours = compared([*a, *b], "a" * 5 + "b" * len(b), replicates="vwxyz" * 2 if paired else None)
    expected = [b.mean() - a.mean(), *theirs.confidence_interval(), theirs.pvalue]
    assert ours[:5] == pytest.approx([*expected, 5 if paired else 13])


def test_a_replicates_recordings_count_once():
    animals = np.array([1.0, 3.0, 2.0, 3.5, 2.5, 5.0])
    wells, groups = np.repeat(animals, 4) + np.tile([-0.1, 0.1], 12), "a" * 12 + "b" * 12
    by_animal = compared(wells, groups, replicates=list(np.repeat(range(6), 4)))
    assert by_animal[:5] == pytest.approx(compared(animals, "aaabbb")[:5])
    assert by_animal.p > 0.1 and compared(wells, groups).p < 0.001


@pytest.mark.parametrize("followed", [False, True])
def test_crossed_factors_keep_their_error_rate_and_their_power(followed):
    """Group b is rarer, noisier and older. If `followed`, most cultures are seen at both ages."""
    rng, group, age = (
        np.random.default_rng(0),
        "a" * 14 + "b" * 8,
        "12" * 5 + "1111" + "12" * 3 + "22",
    )
    cultures = np.repeat(range(11), 2) if followed else np.arange(22)
    is_b, is_old = (np.array(list(text)) == level for text, level in ((group, "b"), (age, "2")))

    def found(effect, interaction, levels, held=age, n=200):
        noise = (rng.normal(size=(n, 22)) + rng.normal(size=(n, 22))[:, cultures]) * (1 + is_b)
        values = noise + 30 * is_old + effect * is_b + interaction * (is_b & is_old)
        return np.mean([compared(v, group, held, list(cultures), levels).p < 0.05 for v in values])

    assert found(0, 0, GROUP) < 0.09 and found(0, 0, BOTH) < 0.09
    assert found(7, 0, GROUP, n=30) > 0.8 and found(0, 12, BOTH, n=30) > 0.8
    assert found(0, 0, {"age": ("1", "2")}, n=10) == 1


def test_what_empty_cells_leave_unestimated_is_said():
    values = [1.0, 2.0, 4.0, 3.0, 7.0, 9.0]
    assert "inseparable from age" in compared(values, "aaabbb", "111222").note
    assert "no value for group b at age 1" in compared(values, "aaaabb", "112222", levels=BOTH).note
    assert compared(values, "aaaabb", "112222").effect == pytest.approx(4.5)
    lone = compared(values, "aaaaab")
    assert np.isnan(lone.p) and "too few replicates" in lone.note


def test_groups_without_spread_claim_only_what_their_number_allows():
    assert compared([0.5] * 6, "aaabbb").p == 1
    assert compared([0, 0, 0, 1, 1, 1], "aaabbb").p == pytest.approx(0.1)


def test_the_reference_is_a_control_or_the_lowest_number():
    assert levels_of(pd.Series(["KO", "", "Wild type", "Het"])) == ["Wild type", "KO", "Het"]
    assert levels_of(pd.Series(["10", "2.5", "0"])) == ["0", "2.5", "10"]
    assert levels_of(pd.Series(["DIV14", "DIV7"])) == ["DIV7", "DIV14"]
    assert len([*comparisons(pd.DataFrame({"group": list("aabbc"), "age": list("12345")}))]) == 19
