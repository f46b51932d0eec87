"""Reads and writes through indices and masks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    along,
    as_array,
    as_arrays,
    as_operand,
    as_shape,
    as_values_for,
    check_target,
    device_of,
    flat,
    is_eager,
    is_known,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._names._indices import as_indices, check_range, wrap_or_clip
from stridewise._names.dimensions import resize, with_rank
from stridewise._names.ranges import open_grid
from stridewise._order import resolve_order

__all__ = [
    "argwhere",
    "compress",
    "extract",
    "flatnonzero",
    "place",
    "put",
    "put_along_axis",
    "putmask",
    "ravel_multi_index",
    "unravel_index",
]


@numpy_form("nonzero")
def _nonzero(a: ArrayLike) -> tuple[Array, ...]:
    return _core.nonzero(as_array(a))


@numpy_form("where")
def _where(condition: ArrayLike, x: ArrayLike = None, y: ArrayLike = None) -> Any:
    if x is None and y is None:
        return _nonzero(condition)
    if x is None or y is None:
        raise ValueError("where: takes both x and y, or neither")
    device = device_of(condition, x, y)
    return _core.where(*(as_operand(each, device) for each in (condition, x, y)))


def flatnonzero(a: ArrayLike) -> Array:
    """The indices of the nonzero elements in the flattened array."""
    return _core.nonzero(flat(as_array(a)))[0]


def argwhere(a: ArrayLike) -> Array:
    """A row with the index of each nonzero element."""
    x = as_array(a)
    return _core.stack(_core.nonzero(with_rank(x, 1)), 1)[:, : x.ndim]


@numpy_form("take", refusals=True)
def _take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    mode: str = "raise",
) -> Array:
    x = with_rank(as_array(a, device_of(indices)), 1)
    size = x.size if axis is None else x.shape[normalize_axis("take", axis, x.ndim)]
    chosen = wrap_or_clip("take", as_indices("take", indices, x.device), size, mode)
    return _core.take(x, chosen, axis, out=out)


@numpy_form("take_along_axis", refusals=True)
def _take_along_axis(
    arr: ArrayLike, indices: ArrayLike, axis: int | None = -1, *, out: Array | None = None
) -> Array:
    x, chosen = as_arrays(arr, indices)
    x, axis = along("take_along_axis", x, axis)
    return _core.take_along_axis(x, chosen, axis, out=out)


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """The elements along an axis, or of the flattened array, where a vector is true."""
    mask, x = as_arrays(condition, a)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {mask.shape}")
    rows = flat(x) if axis is None else x
    if out is None and axis in (None, 0) and rows.shape[:1] == mask.shape:
        return _core.index(rows, [_core.astype(mask, _core.bool, copy=False)])
    return _take(x, flatnonzero(mask), axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements where the condition is true, with both flattened."""
    mask, x = as_arrays(condition, arr)
    return compress(flat(mask), x)


def _digits(positions: Array, shape: Sequence[int]) -> list[Array]:
    """The index along each axis. The first is not wrapped, so it shows a position out of range."""
    digits = []
    for extent in shape[:0:-1]:
        digits.append(positions % extent)
        positions = positions // extent
    return [positions, *digits[::-1]]


def _put_flat(a: Array, positions: Array, values: Array) -> None:
    target = flat(a) if is_eager() and a.flags.c_contiguous else with_rank(a, 1)
    _core.index_put(target, _digits(positions, target.shape), values)


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes values, over and over, at positions in the flattened array."""
    check_target("put", a)
    positions = wrap_or_clip("put", flat(as_indices("put", ind, a.device)), a.size, mode)
    values = as_values_for(a, v)
    if values.ndim == 0 or is_known(values.size == positions.size):
        _put_flat(a, positions, flat(values) if values.ndim else values)
    elif values.size > 0:
        _put_flat(a, positions, resize(values, positions.shape))


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes to the elements that take_along_axis would give."""
    check_target("put_along_axis", arr)
    chosen = as_indices("put_along_axis", indices, arr.device)
    if chosen.ndim != (rank := 1 if axis is None else arr.ndim):
        raise ValueError(f"put_along_axis: the indices need rank {rank}, not {chosen.ndim}")
    if axis is None:
        return _put_flat(arr, chosen, as_values_for(arr, values))
    index = list(open_grid([_core.arange(extent, device=arr.device) for extent in arr.shape]))
    index[normalize_axis("put_along_axis", axis, rank)] = chosen
    _core.index_put(arr, index, as_values_for(arr, values))
    return None


def _mask_for(name: str, a: Array, mask: ArrayLike) -> Array:
    check_target(name, a)
    flags = _core.astype(as_array(mask, a.device), _core.bool, copy=False)
    if flags.size != a.size:
        raise ValueError(f"{name}: the mask has {flags.size} elements, but the array {a.size}")
    return _core.reshape(flags, a.shape)


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where a mask is true, writes what would lie there if the values were repeated to fill a."""
    flags, new = _mask_for("putmask", a, mask), as_values_for(a, values)
    if new.ndim == 0 or new.size > 0:
        a[...] = _core.where(flags, resize(new, a.shape) if new.ndim else new, a)


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values in turn, over and over, where a mask is true."""
    flags, values = _mask_for("place", arr, mask), flat(as_values_for(arr, vals))
    if values.size > 0:
        turns = (_core.cumulative_sum(flat(flags)) - 1) % values.size
        arr[...] = _core.where(flags, _core.reshape(values[turns], arr.shape), arr)
    elif _core.any(flags):
        raise ValueError("place: there are no values to write")


def unravel_index(indices: ArrayLike, shape: Any, order: str = "C") -> tuple[Array, ...]:
    """For positions in a flattened array of that shape, the index along each axis."""
    positions, extents = as_indices("unravel_index", indices, None), as_shape(shape)
    step = 1 if resolve_order(order, allowed="CF") == "C" else -1
    check_range("unravel_index", positions, math.prod(extents))
    return tuple(_digits(+positions, extents[::step])[::step]) if extents else ()


def ravel_multi_index(
    multi_index: ArrayLike, dims: Any, mode: str | Sequence[str] = "raise", order: str = "C"
) -> Array:
    """For an index along each axis of a shape, the positions in the flattened array."""
    name, extents, device = "ravel_multi_index", as_shape(dims), device_of(multi_index)
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    if not len(multi_index) == len(modes) == len(extents):
        raise ValueError(f"{name}: needs indices and a mode for each of the {len(extents)} axes")
    step = 1 if resolve_order(order, allowed="CF") == "C" else -1
    positions = as_indices(name, 0, device)
    if math.prod(extents) > _core.iinfo(positions).max:
        raise ValueError(f"{name}: the shape {extents} has more elements than {positions.dtype}")
    for given, extent, each in list(zip(multi_index, extents, modes, strict=True))[::step]:
        index = wrap_or_clip(name, as_indices(name, given, device), extent, each)
        check_range(name, index, extent)
        positions = positions * extent + index
    return positions
