import numpy as np
import pytest
from scipy.stats import pearsonr

from spikeising.conditions import similarity as module
from spikeising.conditions.contrast import Contrast, Side
from spikeising.conditions.similarity import similarity


def contrast(rng, truths, errors, n_units):
    sides = (Side(rng.normal(truth, errors), errors, errors, errors > 0) for truth in truths)
    return Contrast(list(range(n_units)), False, *sides, None)


@pytest.mark.parametrize("kept", [1, 0.5])
def test_the_ceiling_is_what_an_unchanged_network_reaches(kept):
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=(2, 40 * 39 // 2))
    truths = one, kept * one + np.sqrt(1 - kept**2) * other
    found = similarity(contrast(rng, truths, np.ones(len(one)), 40))
    assert found.ceiling == pytest.approx(0.5, abs=0.07)
    assert found.correlation == pytest.approx(0.5 * kept, abs=0.07)
    assert found.p < 0.001


@pytest.mark.parametrize("trap", ["hubs", "rare units"])
def test_unrelated_networks_are_alike_at_the_nominal_rate(trap, monkeypatch):
    monkeypatch.setattr(module, "_MOST_RELABELLINGS", 199)
    rng, (a, b), ours, by_pairs = np.random.default_rng(0), np.triu_indices(14, 1), [], []
    for _ in range(200):
        own = rng.normal(size=(2, 14)) * (trap == "hubs")
        rarity = np.geomspace(0.2, 5, 14) if trap == "rare units" else np.ones(14)
        pairs = contrast(rng, own[:, a] + own[:, b], rarity[a] * rarity[b], 14)
        ours.append(similarity(pairs).p)
        by_pairs.append(pearsonr(pairs.first.value, pairs.second.value, alternative="greater")[1])
    assert 0.01 < np.mean(np.less(ours, 0.05)) < 0.09 < 0.15 < np.mean(np.less(by_pairs, 0.05))


def test_two_units_have_no_correlation():
    assert np.isnan(similarity(contrast(np.random.default_rng(0), [0, 0], np.ones(1), 2))).all()
