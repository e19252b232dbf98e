"""The inverse of a positive definite matrix, without holding Python's lock.

NumPy's general inverse takes three times the work. SciPy's wrappers of LAPACK keep the lock, so
that folds would take turns on one core.
"""

from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_void_p

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import ArrayLike, NDArray

_ROUTINE = CFUNCTYPE(None, c_char_p, c_void_p, c_void_p, c_void_p, c_void_p)
_FACTOR_THEN_INVERT = [
    _ROUTINE(get_cython_function_address("scipy.linalg.cython_lapack", name))
    for name in ("dpotrf", "dpotri")
]


def positive_inverse(matrix: ArrayLike) -> NDArray[np.float64]:
    """Return the inverse of a symmetric, positive definite matrix."""
    half = np.array(matrix, dtype=float, order="C")
    n, failed = c_int(len(half)), c_int()
    for routine in _FACTOR_THEN_INVERT:
        # Fortran's lower triangle is the upper one here.
        routine(b"L", byref(n), half.ctypes.data, byref(n), byref(failed))
        if failed:
            raise np.linalg.LinAlgError("The kernel is not positive definite.")
    return np.where(np.tri(len(half), dtype=bool), half.T, half)
