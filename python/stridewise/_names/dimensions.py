"""An array's shape, and the same elements along other axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_arrays,
    as_shape,
    flat,
    is_known,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._order import in_order, memory_order, resolve_order

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "fliplr",
    "flipud",
    "ndim",
    "ravel",
    "resize",
    "rollaxis",
    "rot90",
    "shape",
    "size",
    "swapaxes",
    "transpose",
]


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The extent of each axis. What is neither an array nor a sequence has none."""
    if hasattr(a, "shape"):
        return tuple(a.shape)
    is_array = any(hasattr(a, name) for name in ("__array__", "__dlpack__", "__buffer__"))
    is_sequence = hasattr(a, "__getitem__") and not isinstance(a, Mapping)
    return as_array(a).shape if (is_array or is_sequence) and not isinstance(a, str | bytes) else ()


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: int | Sequence[int] | None = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    if axis is None:
        return math.prod(extents)
    return math.prod(extents[normalize_axis("size", each, len(extents))] for each in as_shape(axis))


def with_rank(x: Array, rank: int) -> Array:
    """x with axes of extent 1 in front, as many as it needs to have that rank."""
    return x if x.ndim >= rank else x[*[None] * (rank - x.ndim), ...]


def with_depth(x: Array) -> Array:
    return x if x.ndim >= 3 else with_rank(x, 2)[..., None]


def _each(change: Callable[[Array], Array], arrays: tuple[ArrayLike, ...]) -> Any:
    results = tuple(change(x) for x in as_arrays(*arrays))
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each as an array of at least one axis."""
    return _each(lambda x: with_rank(x, 1), arys)


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each as an array of at least two axes; a vector becomes a row."""
    return _each(lambda x: with_rank(x, 2), arys)


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each as an array of at least three axes; a matrix gains the last."""
    return _each(with_depth, arys)


def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """A view with the axes in another order, by default reversed."""
    return as_array(a).T if axes is None else _core.permute_dims(as_array(a), as_shape(axes))


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    x = as_array(a)
    order = list(range(x.ndim))
    first, second = (normalize_axis("swapaxes", axis, x.ndim) for axis in (axis1, axis2))
    order[first], order[second] = second, first
    return _core.permute_dims(x, order)


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with an axis moved to before the one that is now at `start`."""
    x = as_array(a)
    axis = normalize_axis("rollaxis", axis, x.ndim)
    start = start if start == x.ndim else normalize_axis("rollaxis", start, x.ndim)
    return _core.moveaxis(x, axis, start - (axis < start))


def ravel(a: ArrayLike, order: str = "C") -> Array:
    """The elements as a contiguous vector: a view if they lie so already."""
    x = as_array(a)
    if order != "C" and (order := resolve_order(order, x)) != "C":
        x = x.T if order == "F" else _core.permute_dims(x, memory_order(x))
    return flat(in_order(x, "C"))


def resize(a: ArrayLike, new_shape: int | Sequence[int]) -> Array:
    """A new array of that shape, filled with the elements over and over."""
    x, extents = flat(as_array(a)), as_shape(new_shape)
    if is_known(x.size == 0):
        return _core.zeros(extents, x.dtype, device=x.device)
    if any(is_known(extent < 0) for extent in extents):
        raise ValueError(f"resize: the shape {extents} has a negative extent")
    count = math.prod(extents)
    return _core.reshape(_core.tile(x[:count], -(-count // x.size))[:count], extents)


def flipud(m: ArrayLike) -> Array:
    """A view with the rows in reverse."""
    return _core.flip(as_array(m), 0)


def fliplr(m: ArrayLike) -> Array:
    """A view with the columns in reverse."""
    return _core.flip(as_array(m), 1)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view that is turned by k quarters, from the first of two axes towards the second."""
    x = as_array(m)
    plane = [normalize_axis("rot90", axis, x.ndim) for axis in axes]
    if len(plane) != 2 or plane[0] == plane[1]:
        raise ValueError(f"rot90: needs two different axes, not {tuple(axes)}")
    turned = _core.flip(x, [[], plane[1:], plane, plane[:1]][k % 4])
    return swapaxes(turned, *plane) if k % 2 else turned


@numpy_form("reshape")
def _reshape(
    a: ArrayLike,
    shape: Any = None,
    order: str = "C",
    *,
    newshape: Any = None,
    copy: bool | None = None,
) -> Array:
    x, extents = as_array(a), as_shape(shape if newshape is None else newshape)
    if resolve_order(order, x, "CFA") == "F":
        return _core.reshape(x.T, extents[::-1], copy=copy).T
    return _core.reshape(x, extents, copy=copy)


@numpy_form("permute_dims")
def _permute_dims(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    return transpose(a, axes)


@numpy_form("squeeze")
def _squeeze(a: ArrayLike, axis: Any = None) -> Array:
    return _core.squeeze(as_array(a), axis)


@numpy_form("expand_dims")
def _expand_dims(a: ArrayLike, axis: Any) -> Array:
    return _core.expand_dims(as_array(a), axis)


@numpy_form("moveaxis")
def _moveaxis(a: ArrayLike, source: Any, destination: Any) -> Array:
    return _core.moveaxis(as_array(a), source, destination)


@numpy_form("flip")
def _flip(m: ArrayLike, axis: Any = None) -> Array:
    return _core.flip(as_array(m), axis)


@numpy_form("roll")
def _roll(a: ArrayLike, shift: Any, axis: Any = None) -> Array:
    return _core.roll(as_array(a), shift, axis)


@numpy_form("broadcast_to")
def _broadcast_to(array: ArrayLike, shape: Any, subok: bool = False) -> Array:
    return _core.broadcast_to(as_array(array), shape)


@numpy_form("broadcast_arrays")
def _broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    return _core.broadcast_arrays(*as_arrays(*args))
