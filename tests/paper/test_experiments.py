from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from spikeising.paper import Graph, Protocol, active_learning, paper_graph, penalty_sweep
from spikeising.paper.sample_complexity import exponents, plan

LATTICE = paper_graph("lattice-ferro")
PATH = Graph("path", ((0, 1), (1, 2)), weak=((0, 1),))
COLUMNS = ["topology", "regime", "estimator", "c", "beta", "m_star"]


def test_the_exponent_and_its_error_cover_the_truth():
    rng, betas = np.random.default_rng(0), np.linspace(0.5, 1.5, 11)
    rows = [
        ("lattice-ferro", curve, "drise", 0.1, beta, np.exp(4.2 * 4 * beta + rng.normal(0, 0.2)))
        for curve in range(300)
        for beta in betas
    ]
    fits = exponents(pd.DataFrame(rows, columns=COLUMNS), [LATTICE])

    def covered(exponent):
        return (abs(fits.exponent - exponent) < 2.26 * fits.error).mean()

    assert 0.92 < covered(4.2) < 0.98
    assert covered(4.4) < 0.1


def test_the_authors_penalties_are_those_of_their_table(public_data):
    theirs = pd.read_csv(public_data / "paper/sample_complexity.csv")
    graphs = [paper_graph(topology) for topology in theirs.topology.unique()]

    def curves(as_published):
        points = plan(graphs, as_published=as_published)
        return {tuple(point.row.values())[:4] for point in points}

    wanted = set(theirs[COLUMNS[:4]].itertuples(index=False, name=None))
    assert wanted <= curves(True)
    assert not wanted <= curves(False)


def test_savings_are_geometric_means_of_pairs():
    rows = [(1.5, 0, "M", 1000), (1.5, 0, "active", 250), (1.5, 1, "M", 800)]
    rows += [(1.5, 1, "active", 800), (2.0, 0, "M", None), (2.0, 0, "active", 5000)]
    table = pd.DataFrame(rows, columns=["beta", "repeat", "regime", "m_star"])
    overall = active_learning.savings(table).set_index("beta").loc["all"]
    assert overall.tolist() == pytest.approx([2, 0.5, 0.5 * np.log(2), 0, 0.75])


def test_too_strong_a_penalty_costs_samples(tmp_path):
    points = penalty_sweep.plan([PATH], ["M"], ["drple"], [0.3, 10.0], beta=1.0)
    with ThreadPoolExecutor(1) as executor:
        table, best = penalty_sweep.run(points, Protocol(streak=3), executor, tmp_path)
    assert table.m_star[1] > 10 * table.m_star[0]
    assert best[["best_c", "paper_c"]].to_numpy().tolist() == [[0.3, 0.3]]
    assert best.m_star_at_paper_c[0] == table.m_star[0]
    assert "Penalty c" in (tmp_path / "penalty_sweep.svg").read_text()


def test_active_learning_writes_both_arms(tmp_path):
    points = active_learning.plan(PATH, [0.6])
    with ThreadPoolExecutor(1) as executor:
        table, savings = active_learning.run(points, Protocol(streak=2), executor, tmp_path)
    assert table.regime.tolist() == ["M", "active"]
    assert savings.saving[0] == pytest.approx(1 - table.m_star[1] / table.m_star[0])
    assert "Active, D-RISE" in (tmp_path / "active_learning.svg").read_text()
