"""Equations, inverses and determinants."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, as_arrays, is_eager
from stridewise.linalg._errors import LinAlgError, check_matrices
from stridewise.linalg._factors import adjoint, svd
from stridewise.linalg._norms import as_float, sum_of_squares, threshold_of


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x for which `a @ x` is b, which is one vector or else matrices."""
    return _core._linalg_solve(*as_arrays(a, b))


def solve_triangular(
    a: ArrayLike, b: ArrayLike, *, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    """As `solve`, but it reads only the upper, or lower, triangle of a."""
    a, b = as_arrays(a, b)
    return _core._linalg_solve_triangular(a, b, lower=lower, unit_diagonal=unit_diagonal)


def inv(a: ArrayLike) -> Array:
    """The inverse of each matrix."""
    return _core._linalg_inv(as_array(a))


def det(a: ArrayLike) -> Array:
    """The determinant of each matrix."""
    return _core._linalg_det(as_array(a))


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its absolute value."""
    return SlogdetResult(*(part[()] for part in _core._linalg_slogdet(as_array(a))))


def matrix_power(a: ArrayLike, n: int) -> Array:
    """Each matrix to an integer power, by repeated squaring."""
    x, n = as_array(a), operator.index(n)
    check_matrices("matrix_power", x, square=True)
    if n == 0:
        identity = _core.eye(x.shape[-1], dtype=x.dtype, device=x.device)
        return _core.copy(_core.broadcast_to(identity, x.shape))
    result = base = inv(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result
        result = result @ base if bit == "1" else result
    return _core.copy(result) if result is x else result


def pinv(
    a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> Array:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero."""
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: takes rcond or rtol, not both")
    x = as_array(a)
    u, s, vh = svd(x, full_matrices=False, hermitian=hermitian)
    is_kept = s > threshold_of(x, s, rtol if rcond is None else rcond)[..., None]
    inverses = _core.where(is_kept, 1 / s, 0)
    return _core.matmul(adjoint(vh) * inverses[..., None, :], adjoint(u))


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The shortest x that minimises `a @ x - b`, the squared residuals, a's rank and its singular
    values. There are residuals only if a is tall and of full rank, so for a tall one it waits."""
    a, b = map(as_float, as_arrays(a, b))
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise LinAlgError(f"lstsq: cannot solve shapes {a.shape} and {b.shape}")
    if not is_eager() and a.shape[0] > a.shape[1]:
        raise TypeError(
            "lstsq and polyfit cannot be fused or exported for a tall matrix, since the shape of"
            " the residuals depends on its rank. Use pinv(a) @ b, or qr"
        )
    a = _core.astype(a, _core.result_type(a, b), copy=False)
    sides = b[:, None] if b.ndim == 1 else b
    u, s, vh = svd(a, full_matrices=False)
    is_negative = rcond is not None and rcond < 0  # To LAPACK that means the dtype's precision.
    threshold = threshold_of(a, s, _core.finfo(s.dtype).eps if is_negative else rcond)
    is_kept = s > threshold
    x = adjoint(vh) @ _core.where(is_kept[:, None], (adjoint(u) @ sides) / s[:, None], 0)
    rank = _core.astype(_core._linalg_rank(s, threshold), _core.int32)[()]
    has_residuals = a.shape[0] > a.shape[1] and rank == a.shape[1]
    residuals = sum_of_squares(sides - a @ x, 0) if has_residuals else _core.copy(s[:0])
    return x[:, 0] if b.ndim == 1 else x, residuals, rank, s


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse for `tensordot` over `ind` axes."""
    x = as_array(a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    matrix = _core.reshape(x, (math.prod(x.shape[:ind]), math.prod(x.shape[ind:])))
    return _core.reshape(inv(matrix), x.shape[ind:] + x.shape[:ind])


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The x for which `tensordot(a, x, x.ndim)` is b, once `axes` of a have moved to its end."""
    a, b = as_arrays(a, b)
    if axes is not None:
        a = _core.moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim :]
    matrix = _core.reshape(a, (math.prod(a.shape[: b.ndim]), math.prod(shape)))
    return _core.reshape(solve(matrix, _core.reshape(b, -1)), shape)
