"""Cholesky routines from SciPy's LAPACK, called so that they release the GIL (SciPy's own wrappers hold it)."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from splinefit_gui.base.arrays import Array

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _routine(name: str, arguments: int) -> Callable[..., None]:
    from scipy.linalg import cython_lapack

    capsule = cython_lapack.__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(_capsule_pointer(capsule, _capsule_name(capsule)))


def _call(name: str, *arguments: bytes | int | Array, may_stop: bool = False) -> None:
    pointers: list[object] = []
    for value in arguments:
        if isinstance(value, np.ndarray):
            assert value.dtype in (np.float64, np.int32) and value.flags.c_contiguous
            pointers.append(value.ctypes.data)
        else:
            pointers.append(value if isinstance(value, bytes) else ctypes.byref(ctypes.c_int(value)))
    status = ctypes.c_int()
    _routine(name, len(pointers) + 1)(*pointers, ctypes.byref(status))
    if status.value and not may_stop:
        raise np.linalg.LinAlgError(f"{name} stopped at row {status.value}")


def factor_band(band: Array) -> None:
    """Overwrite `band[i, d] = A[i + d, i]` with the lower Cholesky factor of A, in the same layout."""
    size, width = band.shape
    _call("dpbtrf", b"L", size, width - 1, band, width)


def solve_band(factor: Array, right: Array) -> Array:
    size, width = factor.shape
    solution = right.copy()
    _call("dpbtrs", b"L", size, width - 1, 1, factor, width, solution, size)
    return solution


def factor_dense(matrix: Array) -> None:
    """Overwrite the upper triangle of the symmetric `matrix` with its Cholesky factor."""
    _call("dpotrf", b"L", len(matrix), matrix, len(matrix))


def solve_dense(factor: Array, right: Array) -> Array:
    solution = right.copy()
    _call("dpotrs", b"L", len(factor), 1, factor, len(factor), solution, len(factor))
    return solution


def inverse_root(factor: Array) -> Array:
    """R with RRᵀ = A⁻¹, from A's Cholesky factor."""
    root = np.triu(factor)
    _call("dtrtri", b"L", b"N", len(factor), root, len(factor))
    return root


def inverse_diagonal(factor: Array) -> Array:
    """The diagonal of A⁻¹, from A's Cholesky factor."""
    root = inverse_root(factor)
    return np.einsum("ij,ij->i", root, root)


def inverse(factor: Array) -> Array:
    """A⁻¹, from A's Cholesky factor."""
    upper = np.triu(factor)
    _call("dpotri", b"L", len(factor), upper, len(factor))
    whole = upper + upper.T
    whole.flat[:: len(factor) + 1] /= 2
    return whole


def factor_pivoted(matrix: Array, tolerance: float) -> tuple[Array, Array]:
    """The rows of `matrix` that explain all the others to within `tolerance`, the most telling first, and their factor."""
    size = len(matrix)
    order, rank = np.empty(size, np.int32), np.empty(1, np.int32)
    _call("dpstrf", b"L", size, matrix, size, order, rank, np.array([tolerance]), np.empty(2 * size), may_stop=True)
    return order[: rank[0]] - 1, matrix[: rank[0], : rank[0]]
