"""Evenly spaced numbers, and grids of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._exchange import chosen_device
from stridewise._names._common import (
    ArrayLike,
    as_arrays,
    as_operand,
    as_shape,
    device_of,
    flat,
)
from stridewise._names._forms import numpy_form
from stridewise._names._operands import default_float

__all__ = ["fromfunction", "geomspace", "indices", "logspace"]


@numpy_form("arange")
def _arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: Any = None,
    *,
    device: Any = None,
    like: Any = None,
) -> Array:
    if start is None and stop is None:
        raise TypeError("arange: needs the argument stop")
    start, step = 0 if start is None else start, 1 if step is None else step
    return _core.arange(start, stop, step, dtype, device=chosen_device(device, like))


# The op's fourth parameter is the dtype, so it refuses NumPy's `endpoint` there.
@numpy_form("linspace", refusals=True)
def _linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: Any = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
    out: Array | None = None,
) -> Any:
    if not isinstance(endpoint, int) and getattr(endpoint, "dtype", None) != _core.bool:
        endpoint, dtype = True, endpoint
    device = device or device_of(start, stop)
    first, last = as_operand(start, device), as_operand(stop, device)
    points = _core.linspace(
        first, last, num, dtype, device=device, endpoint=bool(endpoint), out=out
    )
    points = points if axis == 0 else _core.moveaxis(points, 0, axis)
    if not retstep:
        return points
    intervals = num - bool(endpoint)
    # Integers are subtracted as floats, since their difference could wrap.
    return points, (last * 1.0 - first * 1.0) / intervals if intervals > 0 else float("nan")


def _finish(points: Array, dtype: Any, axis: int) -> Array:
    points = _core.moveaxis(points, 0, axis)
    return points if dtype is None else _core.astype(points, dtype, copy=False)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Array:
    """The powers of a base, with exponents that are evenly spaced from start to stop."""
    device = device_of(start, stop, base)
    exponents, base = _linspace(start, stop, num, endpoint, device=device), as_operand(base, device)
    missing = getattr(base, "ndim", 0) - (exponents.ndim - 1)
    return _finish(base ** exponents[:, *[None] * missing], dtype, axis)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: Any = None,
    axis: int = 0,
) -> Array:
    """Numbers from start to stop, each a constant multiple of the one before."""
    first, last = as_arrays(start, stop)
    has_zero = _core.any((first == 0) | (last == 0))
    if not has_zero._is_placeholder and has_zero:
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    wide = _core.result_type(first, last, default_float(first.device), dtype or _core.bool)
    first, last = _core.astype(first, wide), _core.astype(last, wide)
    # The sequence is turned onto the positive axis, where logarithms need no choice of branch.
    turn = _core.sign(first)
    first, last = first / turn, last / turn
    points = logspace(_core.log10(first), _core.log10(last), num, endpoint)
    if endpoint:
        points[-1:] = last
    points[:1] = first
    return _finish(points * turn, dtype, axis)


def open_grid(vectors: Sequence[Array]) -> tuple[Array, ...]:
    """A view of each vector along an axis of its own."""
    return tuple(x[*[None] * i, :, *[None] * (len(vectors) - i - 1)] for i, x in enumerate(vectors))


def dense_grid(vectors: Sequence[Array]) -> Array:
    """The open grid, broadcast and stacked."""
    return _core.stack(_core.broadcast_arrays(*open_grid(vectors)))


@numpy_form("meshgrid")
def _meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    grid = open_grid([flat(x) for x in as_arrays(*xi)])
    if indexing == "xy" and len(grid) > 1:
        grid = tuple(_core.moveaxis(x, 0, 1) for x in grid)
    grid = grid if sparse else _core.broadcast_arrays(*grid)
    return tuple(_core.reshape(x, x.shape, copy=True) for x in grid) if copy else grid


def indices(
    dimensions: Sequence[int], dtype: Any = None, sparse: bool = False, *, device: Any = None
) -> Any:
    """For each axis of a shape, every element's index along it."""
    vectors = [_core.arange(extent, dtype=dtype, device=device) for extent in as_shape(dimensions)]
    if sparse:
        return open_grid(vectors)
    return dense_grid(vectors) if vectors else _core.arange(0, dtype=dtype, device=device)


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: Any = None,
    like: Array | None = None,
    **kwargs: Any,
) -> Any:
    """What a function gives for the arrays of `indices`, which by default are floats."""
    device = device_of(like)
    dtype = default_float(device or Device()) if dtype is None else dtype
    return function(*_core.unstack(indices(shape, dtype, device=device)), **kwargs)
