"""The solver's quadratic model: its minimum under an L1 penalty, and its update after a step.

For one unit, with gradient g and curvature G at the coefficients b, the step d minimises

    g.d + d.G.d / 2 + l1 |b + d|        (the L1 norm over the sparse coefficients).

The few dense coefficients are nearly collinear, so they are eliminated exactly. The rest is solved
by coordinate descent, which finds the zeros, in turn with conjugate gradients among the others.
"""

import numpy as np

from spikeising.support.arrays import Bools, Floats, Ints
from spikeising.support.compiling import compiled

_compiled = compiled(error_model="numpy", fastmath={"contract", "reassoc"})

# The curvature is summed in float32, so it is only positive definite beyond its rounding.
_DAMPING = 1e-6
_FLOOR = 1e-12
_ROUNDS = 100
_ACCURACY = 0.01


@_compiled
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@_compiled
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@_compiled
def newton_step(
    curvature: Floats, gradient: Floats, start: Floats, free: Ints, n_penalised: int, l1: float
) -> Floats:
    """The step in the coefficients `free`, of which the first `n_penalised` carry the penalty."""
    size = len(free)
    matrix, slope = np.empty((size, size)), np.empty(size)
    for row in range(size):
        source = curvature[free[row]]
        for column in range(size):
            matrix[row, column] = source[np.uint32(free[column])]
        matrix[row, row] = matrix[row, row] * (1 + _DAMPING) + _FLOOR
        slope[row] = gradient[free[row]]
    for row in range(size - 2, -1, -1):
        for pivot in range(size - 1, max(row, n_penalised - 1), -1):
            factor = -matrix[row, pivot] / matrix[pivot, pivot]
            _add_multiple(matrix[row, :pivot], factor, matrix[pivot, :pivot])
            slope[row] += factor * slope[pivot]
        matrix[row, row] = max(matrix[row, row], _DAMPING * curvature[free[row], free[row]], _FLOOR)

    values = np.array([start[free[k]] for k in range(n_penalised)])
    _minimise(matrix, slope[:n_penalised], values, l1)
    moves, step = np.zeros(size), np.zeros(len(start))
    for row in range(size):
        if row < n_penalised:
            moves[row] = values[row] - start[free[row]]
        else:
            moves[row] = -(slope[row] + _dot(moves[:row], matrix[row, :row])) / matrix[row, row]
        step[free[row]] = moves[row]
    return step


@_compiled
def _minimise(matrix: Floats, slope: Floats, values: Floats, l1: float) -> None:
    """Move `values`, and `slope` with them, to the minimum."""
    enough = 0.0
    for _ in range(_ROUNDS):
        progress = 0.0
        for k in range(len(values)):
            pull = values[k] * matrix[k, k] - slope[k]
            move = (max(pull - l1, 0.0) + min(pull + l1, 0.0)) / matrix[k, k] - values[k]
            if move != 0:
                values[k] += move
                _add_multiple(slope, move, matrix[k])
                progress += move * move * matrix[k, k]
        enough = max(enough, progress * _ACCURACY**2)
        if not enough < progress < np.inf:
            return
        _conjugate_gradients(matrix, slope, values, l1, enough / 4)


@_compiled
def _conjugate_gradients(
    matrix: Floats, slope: Floats, values: Floats, l1: float, enough: float
) -> None:
    """Descend among the non-zero values, until one of them reaches zero."""
    size = len(values)
    direction, image, scaled = np.zeros(size), np.empty(size), np.zeros(size)
    previous = np.inf
    for _ in range(size + 1):
        remaining = 0.0
        for k in range(size):
            if values[k] != 0:
                scaled[k] = (slope[k] + (l1 if values[k] > 0 else -l1)) / matrix[k, k]
                remaining += scaled[k] ** 2 * matrix[k, k]
        if not enough < remaining < np.inf:
            return
        image.fill(0.0)
        for k in range(size):
            direction[k] = direction[k] * remaining / previous - scaled[k]
            if direction[k] != 0:
                _add_multiple(image, direction[k], matrix[k])
        bend = _dot(direction, image)
        if not bend > 0:
            return
        previous, length, blocker = remaining, remaining / bend, -1
        for k in range(size):
            if l1 > 0 and values[k] * (values[k] + length * direction[k]) < 0:
                length, blocker = -values[k] / direction[k], k
        _add_multiple(values, length, direction)
        _add_multiple(slope, length, image)
        if blocker >= 0:
            values[blocker] = 0.0
            return


@_compiled
def learn_from_step(curvature: Floats, step: Floats, change: Floats, free: Bools) -> None:
    """The BFGS update: make `curvature` agree with the `change` of the gradient over `step`."""
    expected = np.zeros(len(step))
    for k in range(len(step)):
        if step[k] != 0:
            _add_multiple(expected, step[k], curvature[k])
    foreseen, seen = _dot(step, expected), _dot(step, change)
    if seen <= 0.05 * foreseen or foreseen <= 0:
        return
    for k in range(len(step)):
        if free[k]:
            _add_multiple(curvature[k], change[k] / seen, change)
            _add_multiple(curvature[k], -expected[k] / foreseen, expected)
