"""Products of vectors and matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_arrays, flat, normalize_axis
from stridewise._names._forms import numpy_form
from stridewise._names._ufunc import composed
from stridewise._names.diagonals import diagonal

if TYPE_CHECKING:
    from stridewise._core import _DTypeLike

__all__ = ["cross", "dot", "inner", "kron", "matvec", "outer", "trace", "vdot", "vecmat"]


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The sum of products over the last axis of a and the last but one of b, or its only one."""
    if type(a) is Array and type(b) is Array and out is None and a.ndim and 0 < b.ndim <= 2:
        return a @ b  # Loops call this on short vectors, where the rest would take longer.
    a, b = as_arrays(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return _core.multiply(a, b, out=out)
    if a.ndim == 1 or b.ndim <= 2:
        return _core.matmul(a, b, out=out)
    return _core.tensordot(a, b, ([-1], [-2]), out=out)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of the flattened arrays, with a conjugated."""
    return _core.vecdot(*(flat(x) for x in as_arrays(a, b)))


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of products over the last axes of both."""
    a, b = as_arrays(a, b)
    return dot(a, b if a.ndim == 0 or b.ndim < 2 else b.mT)


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The product of each element of the flattened a with each of the flattened b."""
    a, b = map(flat, as_arrays(a, b))
    return _core.multiply(a[:, None], b, out=out)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block for each element of a, which is that element times b."""
    a, b = as_arrays(a, b)
    rank = max(a.ndim, b.ndim)
    if rank == 0:
        return _core.multiply(a, b)
    a, b = a[(None,) * (rank - a.ndim)], b[(None,) * (rank - b.ndim)]
    blocks = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return _core.reshape(blocks, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross product of vectors of three elements, which lie along these axes."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_arrays(a, b)
    a = _core.moveaxis(a, normalize_axis("cross", axisa, a.ndim), -1)
    b = _core.moveaxis(b, normalize_axis("cross", axisb, b.ndim), -1)
    if (a.shape[-1], b.shape[-1]) != (3, 3):
        raise ValueError(f"cross takes vectors of 3 elements, not {a.shape[-1]} and {b.shape[-1]}")
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return _core.stack(parts, axisc)


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: _DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum along a diagonal of two axes."""
    return _core.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out=out)


def _check_ranks(name: str, matrices: Array, vectors: Array) -> None:
    if matrices.ndim < 2 or vectors.ndim < 1:
        raise ValueError(
            f"{name} takes matrices and vectors, not shapes {matrices.shape} and {vectors.shape}"
        )


@composed(signature="(m,n),(n)->(m)")
def matvec(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Each matrix of x1 times each vector of x2."""
    x1, x2 = as_arrays(x1, x2)
    _check_ranks("matvec", x1, x2)
    return _core.matmul(x1, x2[..., None])[..., 0]


@composed(signature="(n),(n,m)->(m)")
def vecmat(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Each vector of x1, conjugated, times each matrix of x2."""
    x1, x2 = as_arrays(x1, x2)
    _check_ranks("vecmat", x2, x1)
    rows = _core.conj(x1) if x1.dtype.kind == "c" else x1
    return _core.matmul(rows[..., None, :], x2)[..., 0, :]


@numpy_form("tensordot")
def _tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    a, b = as_arrays(a, b)
    return _core.tensordot(a, b, axes)
