from dataclasses import replace

import numpy as np
import pytest

from spikeising.model.ising import Model
from spikeising.paper.bounds import sample_bound
from spikeising.paper.graphs import Graph, paper_graph
from spikeising.paper.search import Point, Protocol, find_m_star, least_samples, same_edges
from spikeising.support.errors import InputError

SQUARE = Graph("square", ((0, 1), (1, 2), (2, 3), (0, 3)), weak=((0, 1),))


@pytest.mark.parametrize("needed", [1000, 1500, 77_777, 10**9])
def test_a_sharp_threshold_is_found_within_a_step(needed):
    assert needed <= least_samples(lambda m: m >= needed, 45, 10**10) <= 1.11 * needed


def test_the_search_ends_where_failures_are_rare():
    def failure_rates(streak):
        rng = np.random.default_rng(0)
        found = [
            least_samples(lambda m: rng.random() > np.exp(-m / 1e4), streak, 10**9)
            for _ in range(200)
        ]
        return np.exp(-np.array(found) / 1e4)

    assert 0.01 < np.median(failure_rates(45)) < 0.05
    assert np.median(failure_rates(5)) > 0.1


def test_the_search_gives_up_at_the_limit():
    tried = []
    assert least_samples(tried.append, 45, 50_000) is None
    assert 45_000 < max(tried) <= 50_000


def test_one_wrong_edge_is_a_failure():
    truth = SQUARE.model(1.0)
    assert same_edges(Model.of(truth.couplings * 0.51), truth)
    assert not same_edges(Model.of(truth.couplings * 0.49), truth)
    assert not same_edges(replace(SQUARE, edges=(*SQUARE.edges, (0, 2))).model(1.0), truth)


def test_equilibrium_hides_strong_couplings_and_restarts_do_not():
    prism = Graph(
        "prism", (*SQUARE.edges, (0, 4), (1, 4), (2, 5), (3, 5), (4, 5)), weak=SQUARE.weak
    )

    def m_star(regime, estimator):
        return find_m_star(Point(prism, regime, estimator, 0.1, 1.4), Protocol(streak=8))

    assert 10 * m_star("M", "drple") < min(m_star("T", "drple"), m_star("iid", "rple"))


@pytest.mark.parametrize(("rule", "agrees"), [("metropolis", True), ("glauber", False)])
def test_the_published_m_star_needs_the_authors_rule(rule, agrees):
    point = Point(paper_graph("regular-ferro"), "M", "drple", 0.3, 2.0)
    published = 3300
    found = find_m_star(point, Protocol(rule, as_published=True, max_samples=2 * published))
    assert (found is not None and found > published / 2) == agrees


def test_bounds_are_theorem_3():
    confidence = np.log(3 * 16**3 / 0.05)
    assert sample_bound("drise", 16, 3, 1.0) == pytest.approx(
        6.25 * 2**18 * 3 * np.e**6 * confidence
    )
    assert sample_bound("drple", 16, 4, 1.0, alpha=1.0) == pytest.approx(
        4 * 2**19 * 4 * np.e**16 * confidence
    )
    with pytest.raises(InputError, match="alpha <= beta"):
        sample_bound("drise", 16, 3, 0.1)
