"""The one solver: proximal quasi-Newton on D-RISE or D-RPLE, for eight units at once.

The curvature costs far more than the gradient, so it is computed only after a long move and is
corrected by BFGS in between. A step is judged from the gradients at its two ends (the trapezoid
rule), so the losses themselves are never needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spikeising.estimators import kernels
from spikeising.estimators.lanes import LANES
from spikeising.estimators.layout import Layout
from spikeising.estimators.problem import Design, Targets, layout_of
from spikeising.estimators.quadratic import learn_from_step, newton_step
from spikeising.support.arrays import Bools, Floats
from spikeising.support.parallel import stop_if_cancelled

MAX_STEPS = 300
_LONGEST_STEP = 2.5
_NEAR = 3.0
_CAUTION = 0.25
_COSTLY_CURVATURE = 4
_STALE_DISTANCE = 1.0
_STALE_STEPS = 12


@dataclass(frozen=True)
class Penalty:
    """What holds the coefficients, on the scale of the summed loss. Arrays are (size, LANES).

    Coefficients that are not `free` stay at their start. The others are drawn to `centre` with the
    precision `ridge`. `l1` gives the weight of the sparse ones' L1 norm from each unit's number of
    updates, m_i.
    """

    free: Bools
    ridge: Floats | float = 0.0
    centre: Floats | float = 0.0
    l1: Callable[[Floats], Floats] = np.zeros_like


class Solution(NamedTuple):
    """`coefficients`, (size, LANES), and each unit's optimality violation in standard errors."""

    coefficients: Floats
    violation: Floats


def independent_start(design: Design, targets: Targets, update_rate: float | None) -> Floats:
    """The coefficients of units without inputs. `update_rate` fixes gamma; None estimates it."""
    onsets, rests, offsets, held = targets.totals
    up, down = (onsets + 0.5) / (onsets + rests + 1), (offsets + 0.5) / (offsets + held + 1)
    rate = np.minimum(up + down, 1.0) if update_rate is None else update_rate
    on, off = onsets + held * (rate == 1) + 0.5, rests + offsets + 0.5
    layout = layout_of(design, targets)
    start = np.zeros((layout.size, LANES))
    start[layout.intercept] = np.log(np.where(rate == 1, on / off, up / down))
    start[layout.log_rate] = np.log(rate)
    return start


def solve(
    design: Design,
    targets: Targets,
    penalty: Penalty,
    start: Floats,
    *,
    screening: bool,
    tolerance: float,
) -> Solution:
    """Minimise D-RISE (`screening`) or D-RPLE until no violation is above `tolerance`."""
    layout = layout_of(design, targets)
    inputs, log_rate = layout.inputs, layout.log_rate
    ridge = np.broadcast_to(penalty.ridge, start.shape)
    log_odds = np.empty(targets.signs.shape, np.float32)

    def gradient_at(point: Floats) -> Floats:
        loss = kernels.gradient(design, targets, point, screening, log_odds)
        return loss + ridge * (point - penalty.centre)

    point = np.array(start, order="C")
    gradient = gradient_at(point)
    anchor, age, patience = point, 0, design.steps_per_curvature
    reach, accepted = np.ones(LANES), np.ones(LANES, dtype=bool)
    diagonal, weights = np.zeros(start.shape), np.ones(start.shape)
    curvature, moving = None, bool(penalty.free[inputs].any())
    for _ in range(MAX_STEPS):
        stop_if_cancelled()
        l1 = penalty.l1(targets.totals.sum(axis=0) * np.exp(point[log_rate]))
        free = penalty.free.copy()
        free[log_rate] &= (point[log_rate] < 0) | (gradient[log_rate] > 0)
        excess = _excess(point, gradient, l1, layout) * free
        violation = (excess * weights / np.sqrt(diagonal + 1)).max(axis=0)
        working = ~(violation <= tolerance)
        if not working.any():
            break
        far, moved = violation > _NEAR, _distance(point - anchor, diagonal, layout)
        stale = age >= patience + _STALE_STEPS or (far & (moved > _STALE_DISTANCE)).any()
        if curvature is None or (stale and age >= patience):
            exact = moving and (curvature is not None or patience < _COSTLY_CURVATURE)
            caution = np.where(far, _CAUTION, 0.0)[None]
            if not accepted.all():
                gradient_at(point)  # A refused step has left its log-odds behind.
            curvature, information = kernels.curvature(
                design, targets, log_odds, point[[log_rate]], caution, screening, exact
            )
            if moving and not exact:
                _guess_pairs(curvature, layout)
            np.einsum("lkk->kl", curvature)[:] += ridge
            diagonal = np.einsum("lkk->kl", curvature).copy()
            # Under either loss gamma follows the likelihood, here put on the scale of the loss.
            weights[log_rate] = diagonal[log_rate] / np.maximum(
                information + ridge[log_rate], 1e-300
            )
            anchor, age = point, 0

        step = np.zeros_like(point)
        for lane in np.flatnonzero(working):
            slope = gradient[:, lane] * weights[:, lane]
            step[:, lane] = _bounded_step(
                curvature[lane], slope, point[:, lane].copy(), free[:, lane], layout, l1[lane]
            )
        reach = np.minimum(reach, _LONGEST_STEP / (_distance(step, diagonal, layout) + 1e-300))
        step *= reach
        evaluated = point + step
        trial = gradient_at(evaluated)

        change = (trial - gradient) * weights * penalty.free
        l1_change = l1 * (np.abs(evaluated[inputs]) - np.abs(point[inputs])).sum(axis=0)
        promised = (gradient * weights * step).sum(axis=0) + l1_change
        accepted = promised + (change * step).sum(axis=0) / 2 <= 0.1 * promised
        for lane in np.flatnonzero(working):
            learn_from_step(
                curvature[lane], *(a[:, lane].copy() for a in (step, change, penalty.free))
            )
        point, gradient = np.where(accepted, evaluated, point), np.where(accepted, trial, gradient)
        reach = np.where(accepted, 1.0, reach / 2)
        age += 1
    return Solution(point, violation)


def _guess_pairs(curvature: Floats, layout: Layout) -> None:
    """Fill the sparse block as if its columns were related through the dense ones alone."""
    inputs, others = layout.inputs, slice(layout.intercept, layout.size)
    for matrix in curvature:
        mixed, dense = matrix[inputs, others], matrix[others, others]
        padded = dense + np.diag(1e-5 * dense.diagonal() + 1e-12)
        matrix[inputs, inputs] = mixed @ np.linalg.solve(padded, mixed.T)
        # A 0/1 column times itself is that column times the constant.
        np.fill_diagonal(matrix[inputs, inputs], mixed[:, 0])


def _excess(point: Floats, gradient: Floats, l1: Floats, layout: Layout) -> Floats:
    """The distance of zero from each coefficient's subdifferential."""
    excess, inputs = np.abs(gradient), layout.inputs
    signs = np.sign(point[inputs])
    excess[inputs] = np.maximum(np.abs(gradient[inputs] + l1 * signs) - l1 * (signs == 0), 0)
    return excess


def _distance(step: Floats, diagonal: Floats, layout: Layout) -> Floats:
    """About how far a step moves the log-odds of a row that it affects."""
    typical = np.sqrt(diagonal[layout.field] / (diagonal[layout.intercept] + 1e-300))
    dense = np.abs(step[layout.field] * typical).max(axis=0)
    sparse = np.abs(step[layout.inputs]).max(axis=0, initial=0)
    return np.max([sparse, dense, np.abs(step[layout.log_rate])], axis=0)


def _bounded_step(
    curvature: Floats, gradient: Floats, point: Floats, free: Bools, layout: Layout, l1: float
) -> Floats:
    """The Newton step that keeps gamma at 1 or less."""
    indices, n_penalised = np.flatnonzero(free), int(free[layout.inputs].sum())
    step = newton_step(curvature, gradient, point, indices, n_penalised, l1)
    if not np.isfinite(step).all():
        # Rounding has made the curvature indefinite. BFGS can start again from its diagonal.
        curvature[:] = np.diag(np.abs(curvature.diagonal()))
        step = newton_step(curvature, gradient, point, indices, n_penalised, l1)
    log_rate = layout.log_rate
    if step[log_rate] > -point[log_rate]:
        at_bound = gradient - curvature[log_rate] * point[log_rate]
        others = indices[indices != log_rate]
        step = newton_step(curvature, at_bound, point, others, n_penalised, l1)
        step[log_rate] = -point[log_rate]
    return step
