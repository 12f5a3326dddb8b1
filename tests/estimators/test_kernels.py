"""The compiled passes against the same formulas in plain NumPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from spikeising.estimators import kernels
from spikeising.estimators.lanes import LANES
from spikeising.estimators.problem import Design, Targets


class Problem:
    def __init__(self, n_rows, n_sparse, n_shared, n_own):
        rng = np.random.default_rng(n_rows)
        self.x = rng.random((n_rows, n_sparse)) < rng.random(n_sparse)
        shared = rng.normal(size=(n_rows, n_shared)).astype(np.float32)
        own = rng.normal(size=(n_rows, n_own, LANES)).astype(np.float32)
        active, flips, seen = rng.random((3, n_rows, LANES)) < [[[0.3]], [[0.2]], [[0.9]]]
        self.design = Design.of(sparse.csr_array(self.x), shared)
        self.targets = Targets.of(active, flips & seen, ~flips & seen, own)
        common = np.column_stack([self.x, np.ones(n_rows), shared])
        self.columns = np.concatenate([np.repeat(common[..., None], LANES, 2), own], axis=1)
        self.point = rng.normal(size=(self.columns.shape[1] + 1, LANES)) * 0.3
        self.point[-1] = np.log(np.linspace(0.1, 1, LANES))

    def log_odds(self, point):
        return np.einsum("tkl,kl->tl", self.columns, point[:-1])

    def loss(self, point):
        p = np.exp(point[-1]) * expit(-self.targets.signs * self.log_odds(point))
        return -(self.targets.flips * np.log(p) + self.targets.stays * np.log1p(-p)).sum(axis=0)


@pytest.fixture(params=[(70, 3, 0, 0), (9001, 13, 2, 3), (700, 40, 5, 1)], ids=str)
def problem(request):
    return Problem(*request.param)


def test_gradient_is_that_of_the_likelihood(problem):
    log_odds = np.empty_like(problem.targets.signs)
    found = kernels.gradient(problem.design, problem.targets, problem.point, False, log_odds)
    steps = 1e-6 * np.eye(len(problem.point))[..., None]
    slopes = [
        (problem.loss(problem.point + s) - problem.loss(problem.point - s)) / 2e-6 for s in steps
    ]
    np.testing.assert_allclose(found, slopes, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(log_odds, problem.log_odds(problem.point), atol=1e-5)


def test_curvature_is_the_fisher_information(problem):
    targets, point = problem.targets, problem.point
    log_odds = kernels.predict(problem.design, targets.own, point)
    found, _ = kernels.curvature(
        problem.design, targets, log_odds, point[-1:], np.zeros((1, LANES)), False, True
    )
    q = expit(targets.signs * problem.log_odds(point))
    p = np.exp(point[-1]) * (1 - q)
    slopes = np.concatenate(
        [problem.columns * (-targets.signs * q)[:, None], 1 + 0 * q[:, None]], 1
    )
    weights = (targets.flips + targets.stays) * p / (1 - p)
    expected = np.einsum("tl,tjl,tkl->ljk", weights, slopes, slopes, optimize=True)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3)


def test_loss_without_a_coefficient(problem):
    point, n_sparse = problem.point, problem.x.shape[1]
    log_odds = kernels.predict(problem.design, problem.targets.own, point)
    found = kernels.losses_without(
        problem.design, problem.targets, log_odds, point[-1:], point[:n_sparse]
    )
    without = [point * (np.arange(len(point)) != j)[:, None] for j in range(n_sparse)]
    expected = [problem.loss(reduced) - problem.loss(point) for reduced in without]
    np.testing.assert_allclose(found, expected, atol=1e-3)
