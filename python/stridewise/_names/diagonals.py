"""Diagonals and triangles of matrices."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._exchange import chosen_device
from stridewise._names._common import ArrayLike, as_array, as_values_for, check_target, flat
from stridewise._names._forms import numpy_form
from stridewise._names._fusing import call_fused_if_large
from stridewise._names.dimensions import resize
from stridewise._names.indexing import put
from stridewise._order import in_order, resolve_order

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "diagonal",
    "fill_diagonal",
    "identity",
    "mask_indices",
    "tri",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "vander",
]


def _diagonal(x: Array, offset: int, *, read_only: bool) -> Array:
    """Of the last two axes."""
    corner = x[..., offset:] if offset >= 0 else x[..., -offset:, :]
    # A slice takes the lesser extent without a comparison, which a program's sizes do not allow.
    length = corner[..., : corner.shape[-2]].shape[-1]
    steps = [[int(axis == i) for axis in range(x.ndim)] for i in range(x.ndim - 1)]
    steps[-1][-1] = 1
    return _core.affine_view(corner, (*x.shape[:-2], length), steps, read_only=read_only)


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonal of two axes, which becomes the last axis."""
    x = as_array(a)
    if x.ndim < 2:
        raise ValueError(f"diagonal: needs at least two axes, but the shape is {x.shape}")
    return _diagonal(_core.moveaxis(x, (axis1, axis2), (-2, -1)), offset, read_only=True)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A square matrix with all the elements on diagonal k, and zeros elsewhere."""
    x = flat(as_array(v))
    side = x.shape[0] + abs(k)
    result = _core.zeros((side, side), x.dtype, device=x.device)
    _diagonal(result, k, read_only=False)[...] = x
    return result


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Diagonal k of a matrix, or the matrix that has a vector there."""
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: takes a vector or a matrix, not the shape {x.shape}")
    return diagflat(x, k) if x.ndim == 1 else diagonal(x, k)


def _check_cube(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) < 2 or any(extent != shape[0] for extent in shape):
        raise ValueError(f"{name}: needs two or more equal axes, but the shape is {shape}")


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes values, over and over, to the main diagonal. With `wrap` it restarts in a tall one."""
    check_target("fill_diagonal", a)
    if a.ndim != 2:
        _check_cube("fill_diagonal", a.shape)
    elif wrap:
        return put(a, _core.arange(0, a.size, a.shape[1] + 1, device=a.device), val)
    line, values = a, as_values_for(a, val)
    while line.ndim > 1:
        line = _diagonal(line, 0, read_only=False)
    if values.ndim == 0 or values.size > 0:
        line[...] = resize(values, line.shape) if values.ndim else values
    return None


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of `ndim` axes of extent n."""
    return (_core.arange(n),) * ndim


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """The indices of an array's main diagonal."""
    x = as_array(arr)
    _check_cube("diag_indices_from", x.shape)
    return (_core.arange(x.shape[0], device=x.device),) * x.ndim


@numpy_form("eye")
def _eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = None,
    order: str = "C",
    *,
    device: Any = None,
    like: Any = None,
) -> Array:
    matrix = _core.eye(N, M, k, dtype, device=chosen_device(device, like))
    return in_order(matrix, resolve_order(order, allowed="CF"))


def identity(n: int, dtype: Any = None, *, like: Array | None = None) -> Array:
    """The square matrix with ones on its main diagonal."""
    return _eye(n, dtype=dtype, like=like)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, like: Array | None = None
) -> Array:
    """A matrix with ones up to diagonal k, and zeros above."""
    one = _core.ones((), dtype, device=chosen_device(None, like))
    return _core.tril(_core.broadcast_to(one, (N, N if M is None else M)), k)


def _add_triangle(name: str) -> None:
    @numpy_form(name, refusals=True)
    def triangle(m: ArrayLike, k: int = 0, *, out: Array | None = None) -> Any:
        x = as_array(m)
        square = _core.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x
        return getattr(_core, name)(square, k, out=out)


_add_triangle("tril")
_add_triangle("triu")


def _count_below(rows: int, columns: int, k: int) -> int:
    """The elements up to diagonal k: a triangle, less its corners that stick out."""

    def triangle(side: int) -> int:
        return max(side, 0) * (side + 1) // 2

    whole = triangle(rows + k) - triangle(k)
    return whole - (triangle(rows + k - columns) - triangle(k - columns))


def _triangle_indices(
    rows: int, columns: int, k: int, device: Device | None, *, upper: bool
) -> tuple[Array, Array]:
    """Their number follows from the shape, so unlike `nonzero` this can be fused."""
    rows, columns, k = map(operator.index, (rows, columns, k))  # NumPy's narrow integers wrap.
    rows, columns, k = max(rows, 0), max(columns, 0), k - upper
    return call_fused_if_large(_triangle, rows * columns, rows, columns, k, device, upper)


def _triangle(
    rows: int, columns: int, k: int, device: Device | None, upper: bool
) -> tuple[Array, Array]:
    count = _count_below(rows, columns, k)
    edges = _core.clip(_core.arange(rows, device=device) + (k + 1), 0, columns)
    ends = _core.cumulative_sum(columns - edges if upper else edges)
    positions = _core.arange(rows * columns - count if upper else count, device=device)
    row = _core.searchsorted(ends, positions, "right")
    return row, positions + ((columns if upper else edges) - ends)[row]


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The indices of the elements up to diagonal k, in a matrix of n rows and m columns."""
    return _triangle_indices(n, n if m is None else m, k, None, upper=False)


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, Array]:
    """The indices of the elements from diagonal k on, in a matrix of n rows and m columns."""
    return _triangle_indices(n, n if m is None else m, k, None, upper=True)


def _indices_from(name: str, arr: ArrayLike, k: int, *, upper: bool) -> tuple[Array, Array]:
    x = as_array(arr)
    if x.ndim != 2:
        raise ValueError(f"{name}: takes a matrix, not the shape {x.shape}")
    return _triangle_indices(x.shape[0], x.shape[1], k, x.device, upper=upper)


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, Array]:
    """As tril_indices, for a matrix."""
    return _indices_from("tril_indices_from", arr, k, upper=False)


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, Array]:
    """As triu_indices, for a matrix."""
    return _indices_from("triu_indices_from", arr, k, upper=True)


def mask_indices(n: int, mask_func: Callable[[Array, int], Array], k: int = 0) -> tuple[Array, ...]:
    """The indices of what a function such as `triu` keeps of a square matrix."""
    return _core.nonzero(as_array(mask_func(_core.ones((n, n), _core.int32), k)))


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The Vandermonde matrix: N powers of each element, from the highest unless `increasing`."""
    base = as_array(x)
    if base.ndim != 1:
        raise ValueError(f"vander: takes a vector, not the shape {base.shape}")
    count = base.shape[0] if N is None else N
    dtype = _core.result_type(base, _core.arange(0, device=base.device))
    factors = _core.broadcast_to(base[:, None], (base.shape[0], count))
    powers = _core.cumulative_prod(factors, 1, dtype, include_initial=True)[:, :count]
    return in_order(powers if increasing else powers[:, ::-1], "C")
