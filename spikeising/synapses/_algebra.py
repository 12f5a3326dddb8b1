"""Compiled algebra for small positive definite matrices, on which LAPACK is several times slower.

It is built for large ones: here its set-up and its pivoting cost more than the arithmetic.
"""

import numpy as np

from spikeising.estimators.lanes import LANES, add, load
from spikeising.support.arrays import Floats
from spikeising.support.compiling import compiled


@compiled(error_model="numpy")
def inverse_root(matrix: Floats) -> Floats:
    """The inverse R of the lower Cholesky factor of `matrix`, whose own inverse is Rᵀ R.

    The row operations that clear the matrix under its diagonal turn the identity into R. Each
    column of R takes the place of the one that was just cleared.
    """
    size = len(matrix)
    n_vectors = -(-size // LANES)
    vectors = np.zeros((size, n_vectors, LANES))
    work, root = vectors.reshape(size, -1), np.zeros((size, size))
    for row in range(size):
        for column in range(size):
            work[row, column] = matrix[row, column]
    for pivot in range(size):
        reciprocal = 1 / work[pivot, pivot]
        work[pivot, pivot] = 1
        for row in range(pivot + 1, size):
            work[row, pivot] = 0
        for row in range(pivot + 1, size):
            factor = -work[pivot, row] * reciprocal
            for vector in range(n_vectors):
                add(vectors, (row, vector), factor * load(vectors, (pivot, vector)))
        scale = np.sqrt(reciprocal)
        for column in range(pivot + 1):
            root[pivot, column] = scale * work[pivot, column]
    return root


@compiled
def inverse_roots(matrices: Floats) -> Floats:
    """`inverse_root` of each of (matrices, size, size)."""
    roots = np.empty(matrices.shape)
    for index in range(len(matrices)):
        roots[index] = inverse_root(matrices[index])
    return roots


@compiled
def solve(matrix: Floats, vector: Floats) -> Floats:
    """The x for which `matrix` @ x = `vector`."""
    root = inverse_root(matrix)
    return (root @ vector) @ root


@compiled
def inverses(matrices: Floats, added: Floats) -> Floats:
    """The inverse of each of (matrices, size, size), once the matrix `added` is added to it."""
    found = np.empty(matrices.shape)
    for index in range(len(matrices)):
        root = inverse_root(matrices[index] + added)
        np.dot(root.T, root, found[index])
    return found
