"""The extension's products and views, which are stricter than those of the main namespace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names import diagonals, products
from stridewise._names._common import ArrayLike, as_array, as_arrays
from stridewise._names._operands import deliver
from stridewise.linalg._errors import LinAlgError

if TYPE_CHECKING:
    from stridewise._core import _DTypeLike

_LONGEST_CHAIN = 51  # that the labels of einsum can spell


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross product of vectors of three elements."""
    return products.cross(x1, x2, axis=axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal of each matrix."""
    return diagonals.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: _DTypeLike | None = None) -> Array:
    """The sum along a diagonal of each matrix."""
    return products.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The outer product of two vectors."""
    x1, x2 = as_arrays(x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: takes two vectors, not shapes {x1.shape} and {x2.shape}")
    return products.outer(x1, x2)


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product."""
    return _core.matmul(*as_arrays(x1, x2))


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view in which the last two axes have changed places."""
    return _core.matrix_transpose(as_array(x))


def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: Any = 2) -> Array:
    """The sum of products over pairs of axes."""
    x1, x2 = as_arrays(x1, x2)
    return _core.tensordot(x1, x2, axes)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The dot product along an axis, with x1 conjugated."""
    x1, x2 = as_arrays(x1, x2)
    return _core.vecdot(x1, x2, axis=axis)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of a chain of matrices, in a cheap order. Its two ends may be vectors."""
    factors = as_arrays(*arrays)
    if len(factors) < 2:
        raise ValueError("multi_dot: needs at least two arrays")
    if len(factors) == 2:
        return products.dot(factors[0], factors[1], out)
    first, *middle, last = factors
    if {first.ndim, last.ndim} - {1, 2} or any(factor.ndim != 2 for factor in middle):
        raise LinAlgError("multi_dot: takes matrices, of which the two at the ends may be vectors")
    if len(factors) > _LONGEST_CHAIN:
        start, rest = factors[:_LONGEST_CHAIN], factors[_LONGEST_CHAIN:]
        head = multi_dot(start)
        return multi_dot([head, *rest], out=out)
    labels = [[i, i + 1] for i in range(len(factors))]
    labels[0], labels[-1] = labels[0][2 - first.ndim :], labels[-1][: last.ndim]
    operands = [item for pair in zip(factors, labels, strict=True) for item in pair]
    einsum: Any = _core.einsum
    return deliver("multi_dot", einsum(*operands, labels[0][:-1] + labels[-1][1:]), out)
