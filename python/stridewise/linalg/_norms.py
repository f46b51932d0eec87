"""Norms, and the measures that follow from them or from singular values."""

from __future__ import annotations

from math import inf
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_operand,
    as_shape,
    is_known,
    normalize_axis,
)
from stridewise._names._fusing import call_fused_if_large
from stridewise._names._operands import default_float, is_empty, is_inexact
from stridewise.linalg._errors import LinAlgError, check_matrices
from stridewise.linalg._factors import svd, svdvals

type _Axes = int | tuple[int, ...] | None
type _Order = float | str | None


def as_float(x: Array) -> Array:
    return x if is_inexact(x.dtype) else _core.astype(x, default_float(x.device))


def sum_of_squares(x: Array, axis: _Axes, keepdims: bool = False) -> Array:
    squares = x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x
    return _core.sum(squares, axis, keepdims=keepdims)


def _largest(sizes: Array, axis: _Axes, keepdims: bool = False) -> Array:
    """The largest of no sizes is 0."""
    return (_core.sum if is_empty(sizes) else _core.max)(sizes, axis, keepdims=keepdims)


def _vector_norm(x: Array, axis: _Axes, keepdims: bool, order: float) -> Array:
    if order == 2:
        return _core.sqrt(sum_of_squares(x, axis, keepdims))
    sizes = _core.abs(x)
    if order == inf:
        return _largest(sizes, axis, keepdims)
    if order == -inf:
        return _core.min(sizes, axis, keepdims=keepdims)
    if order == 0:
        return _core.sum(sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    if order == 1:
        return _core.sum(sizes, axis, keepdims=keepdims)
    return _core.sum(sizes**order, axis, keepdims=keepdims) ** (1 / order)


def vector_norm(
    x: ArrayLike, /, *, axis: _Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm of the vectors along the axes; without any, of the whole array."""
    if isinstance(ord, str):
        raise ValueError(f"vector_norm: vectors have no norm {ord!r}")
    x = as_float(as_array(x))
    return call_fused_if_large(_vector_norm, x.size, x, axis, bool(keepdims), ord)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: _Order = "fro") -> Array:
    """The norm of each matrix: "fro", "nuc", or that induced by a vector norm of ±1, ±2 or ±inf."""
    x = as_float(as_array(x))
    check_matrices("matrix_norm", x)
    if ord in (None, "fro", "f"):
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        sizes = svdvals(x)
    elif ord in (1, -1, inf, -inf):
        sizes = vector_norm(x, axis=-2 if ord in (1, -1) else -1, ord=1)
    else:
        raise ValueError(f"matrix_norm: matrices have no norm {ord!r}")
    reduce: Any = _core.sum if ord == "nuc" else _largest if ord in (1, 2, inf) else _core.min
    result: Array = reduce(sizes, -1)
    return result[..., None, None] if keepdims else result


def norm(x: ArrayLike, ord: Any = None, axis: _Axes = None, keepdims: bool = False) -> Array:
    """A vector norm along one axis, or a matrix norm along two."""
    x = as_array(x)
    if axis is None and ord is None:
        return vector_norm(x, keepdims=keepdims)
    given = range(x.ndim) if axis is None else as_shape(axis)
    axes = tuple(normalize_axis("norm", each, x.ndim) for each in given)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2 or axes[0] == axes[1]:
        raise ValueError(f"norm: takes one axis or two different ones, not {axes}")
    result = matrix_norm(_core.moveaxis(x, axes, (-2, -1)), keepdims=keepdims, ord=ord)
    return _core.moveaxis(result, (-2, -1), axes) if keepdims else result


def threshold_of(x: Array, values: Array, rtol: ArrayLike) -> Array:
    """For each matrix of x, `rtol`, by default max(m, n) eps, times its largest singular value."""
    largest = _core.sum(values[..., :1], axis=-1)  # An empty matrix has none.
    if rtol is None:
        m, n = x.shape[-2:]
        side = max(m, n) if type(m) is type(n) is int else _core.maximum(m, n)
        return largest * _core.finfo(values.dtype).eps * side
    return _core.multiply(largest, as_operand(rtol, values.device))


def matrix_rank(
    A: ArrayLike, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> Array:
    """The number of singular values above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: takes tol or rtol, not both")
    x = as_array(A)
    if x.ndim < 2:
        return _core.sum(_core.any(x != 0))
    values = svd(x, compute_uv=False, hermitian=hermitian)
    threshold = threshold_of(x, values, rtol) if tol is None else as_operand(tol, values.device)
    return _core._linalg_rank(values, threshold)[()]


def cond(x: ArrayLike, p: _Order = None) -> Array:
    """The condition number of each matrix in the norm p, which is infinite for a singular one."""
    x = as_float(as_array(x))
    check_matrices("cond", x, square=p not in (None, 2, -2))
    if any(is_known(side == 0) for side in x.shape[-2:]):
        raise LinAlgError("cond: an empty matrix has no condition number")
    if p in (None, 2, -2):
        values = svdvals(x)
        largest, least = values[..., 0], values[..., -1]
        ratio = least / largest if p == -2 else largest / least
        return _core.where(largest == 0, inf, ratio)[()]
    is_singular = _core._linalg_slogdet(x).sign == 0
    identity = _core.eye(x.shape[-1], dtype=x.dtype, device=x.device)
    inverse = _core._linalg_inv(_core.where(is_singular[..., None, None], identity, x))
    return _core.where(is_singular, inf, matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p))[()]
