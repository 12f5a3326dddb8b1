"""The variances of a unit's coefficients: the diagonal of the inverse of their information."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from spikeising.estimators.curvature import Curvature
from spikeising.support.arrays import Bools, Floats

# The information is summed in float32, so it is only positive definite beyond its rounding.
_DAMPINGS = 10.0 ** np.arange(-6, 1)

# SciPy's own wrappers of these hold the GIL, and for many units they take much of the time.
_spotrf, _strtri = (
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(
        get_cython_function_address("scipy.linalg.cython_lapack", name)
    )
    for name, n_arguments in [("spotrf", 5), ("strtri", 6)]
)


def exact_variances(information: Curvature, ridge: Floats, free: Bools) -> Floats:
    """Return each coefficient's variance, (size, units). One that is not `free` stands alone."""
    diagonal = information.diagonal + ridge
    variance, n_inputs = 1 / diagonal, information.mixed.shape[2]
    for unit, (dense, mixed, pairs) in enumerate(zip(*information[:3], strict=True)):
        inputs, others = free[:n_inputs, unit], np.flatnonzero(free[n_inputs:, unit])
        dense, mixed = dense[np.ix_(others, others)], mixed[others] * inputs
        among_inputs = pairs.diagonal() + ridge[:n_inputs, unit]
        for damping in _DAMPINGS:
            np.fill_diagonal(dense, diagonal[n_inputs + others, unit] * (1 + damping))
            if found := _inverse_diagonal(
                dense, mixed, pairs, among_inputs * (1 + damping), inputs
            ):
                variance[:n_inputs, unit], variance[n_inputs + others, unit] = found
                break
    return variance


def _inverse_diagonal(
    dense: Floats, mixed: Floats, pairs: Floats, diagonal: Floats, inputs: Bools
) -> tuple[Floats, Floats] | None:
    """For the inputs and for the dense columns, or None if the matrix is not positive definite.

    The dense columns are nearly collinear, and are taken out first, in float64.
    """
    try:
        whitening = np.linalg.inv(np.linalg.cholesky(dense))
    except np.linalg.LinAlgError:
        return None
    explained = whitening @ mixed
    single = explained.astype(np.float32)
    # Two arrays, since for one NumPy fills in a symmetric product slowly.
    rest = single.T @ -single
    rest += pairs
    rest[~inputs], rest[:, ~inputs] = 0, 0
    np.fill_diagonal(rest, diagonal - np.square(explained).sum(axis=0))
    if not _invert_root(rest):
        return None
    rest *= np.tri(len(rest), dtype=bool)
    through_inputs = rest @ (explained.T @ whitening).astype(np.float32)
    return (
        np.einsum("ij,ij->j", rest, rest),
        np.square(whitening).sum(axis=0) + np.square(through_inputs).sum(axis=0),
    )


def _invert_root(lower: Floats) -> bool:
    """Put the inverse of its Cholesky factor in place of a C-ordered float32 lower triangle."""
    size, failure = ctypes.byref(ctypes.c_int(len(lower))), ctypes.c_int()
    _spotrf(b"U", size, lower.ctypes.data, size, ctypes.byref(failure))
    if not failure.value:
        _strtri(b"U", b"N", size, lower.ctypes.data, size, ctypes.byref(failure))
    return not failure.value
