"""Copies of an array with elements inserted or removed."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    along,
    as_array,
    as_shape,
    as_values_for,
    device_of,
    index_along,
    is_eager,
    normalize_axis,
)
from stridewise._names._indices import as_indices, check_range
from stridewise._names.dimensions import with_rank

__all__ = ["delete", "insert", "trim_zeros"]


def _part(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[index_along(x, axis, slice(start, stop))]


def _with_extent(x: Array, axis: int, extent: int) -> tuple[int, ...]:
    return (*x.shape[:axis], extent, *x.shape[axis + 1 :])


def _position(name: str, index: Any, extent: int, last: int) -> int:
    position = operator.index(index)
    if not -extent <= position <= last:
        raise IndexError(f"{name}: the index {position} is out of range for the size {extent}")
    return position + extent if position < 0 else position


def _as_int_if_single(obj: Any) -> Any:
    """One place takes no more than a copy."""
    is_single = isinstance(obj, Array) and obj.ndim == 0 and obj.dtype.kind in "iu"
    return int(obj) if is_single and is_eager() else obj


def _all_but(x: Array, index: Any, extent: int) -> Array:
    mask = _core.ones(extent, _core.bool, device=x.device)
    mask[index] = False
    return mask


def _skipping(gaps: Array, count: int) -> Array:
    """Where each of `count` elements lies, if there is a gap before those that `gaps` lists."""
    steps = _core.ones(count + 1, gaps.dtype, device=gaps.device)
    steps[0] = 0
    return _core.cumulative_sum(_core.index_add(steps, gaps, 1))[:count]


def _known_positions(x: Array, obj: Any, extent: int) -> Array | None:
    """In ascending order, each once. Python's own sequences tell their count without a wait."""
    if isinstance(obj, slice):
        span = range(extent)[obj]
        span = span if span.step > 0 else span[::-1]
        return _core.arange(span.start, span.stop, span.step, device=x.device)
    if isinstance(obj, Sequence) and all(type(each) is int for each in obj):
        positions = sorted({_position("delete", each, extent, extent - 1) for each in obj})
        return as_indices("delete", positions, x.device)
    return None


def _kept(x: Array, chosen: Array, extent: int) -> Array:
    """The mask of what indices or a mask leave."""
    if chosen.dtype != _core.bool:
        return _all_but(x, as_indices("delete", chosen, x.device), extent)
    if chosen.shape != (extent,):
        raise ValueError(f"delete: the mask has shape {chosen.shape}, not {(extent,)}")
    return ~chosen


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy without the elements that an index, a slice, indices or a mask choose."""
    x, axis = along("delete", as_array(arr, device_of(obj)), axis)
    extent, obj = x.shape[axis], _as_int_if_single(obj)
    if type(obj) is int:
        at = _position("delete", obj, extent, extent - 1)
        obj = slice(at, at + 1)
    if isinstance(obj, slice) and obj.step in (None, 1):
        start, stop, _ = obj.indices(extent)
        parts = [_part(x, axis, None, start), _part(x, axis, max(start, stop), None)]
        return _core.concat(parts, axis)
    gone = _known_positions(x, obj, extent)
    if gone is None or is_eager():
        kept = _kept(x, as_array(obj, x.device) if gone is None else gone, extent)
        return _core.index(x, [*[None] * axis, kept])
    # Slower than the mask, but the result's shape is known to a trace.
    gaps = gone - _core.arange(gone.size, device=x.device)
    return _core.take(x, _skipping(gaps, extent - gone.size), axis)


def _positions_to_insert(x: Array, obj: Any, extent: int) -> Array:
    if isinstance(obj, slice):
        return _core.arange(*obj.indices(extent), device=x.device)
    given = as_array(obj, x.device)
    if given.ndim > 1 or (given.dtype == _core.bool and given.ndim == 0):
        raise ValueError(f"insert: takes an index or a vector, not {given.dtype}{given.shape}")
    if given.dtype == _core.bool:
        return _core.nonzero(given)[0]
    indices = as_indices("insert", obj, x.device)
    indices = _core.where(indices < 0, indices + extent, indices)
    check_range("insert", indices, extent + 1, IndexError)
    return indices


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with values before the elements that an index, a slice, indices or a mask choose."""
    x, axis = along("insert", as_array(arr, device_of(obj, values)), axis)
    extent, new = x.shape[axis], as_values_for(x, values)
    obj = _as_int_if_single(obj)
    if type(obj) is int:
        new = _core.moveaxis(with_rank(new, x.ndim), 0, axis)
        at, count = _position("insert", obj, extent, extent), new.shape[axis]
        result = _core.empty(_with_extent(x, axis, extent + count), x.dtype, device=x.device)
        _part(result, axis, None, at)[...] = _part(x, axis, None, at)
        _part(result, axis, at, at + count)[...] = new
        _part(result, axis, at + count, None)[...] = _part(x, axis, at, None)
        return result
    before = _positions_to_insert(x, obj, extent)
    if before.size == 1:  # Any number of values then go to the one place.
        new = with_rank(new, x.ndim)
        new = _core.moveaxis(new, 0, axis) if before.ndim == 0 else new
        before = _core.broadcast_to(before, (new.shape[axis],))
    order = _core.argsort(before)
    gaps = before[order]
    places = _core.empty_like(gaps)
    places[order] = gaps + _core.arange(gaps.size, device=x.device)
    result = _core.empty(_with_extent(x, axis, extent + gaps.size), x.dtype, device=x.device)
    result[index_along(x, axis, places)] = new
    # A mask is quicker, but a trace cannot write through one that depends on its arguments.
    old = _all_but(x, places, result.shape[axis]) if is_eager() else _skipping(gaps, extent)
    result[index_along(x, axis, old)] = x
    return result


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: int | Sequence[int] | None = None) -> Any:
    """A view without the zeros at the front ("f") and the back ("b") of some axes, or of all."""
    ends = trim.lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or 'fb', not {trim!r}")
    x = as_array(filt)
    window: list[Any] = [slice(None)] * x.ndim
    for each in range(x.ndim) if axis is None else as_shape(axis):
        each = normalize_axis("trim_zeros", each, x.ndim)
        (used,) = _core.nonzero(_core.any(x, [other for other in range(x.ndim) if other != each]))
        if used.size == 0:
            window[each] = slice(0)
        else:
            start, stop = int(used[0]), int(used[-1]) + 1
            window[each] = slice(start if "f" in ends else None, stop if "b" in ends else None)
    return (
        filt[window[0]] if isinstance(filt, Sequence) and x.ndim == 1 else x[tuple(window) or ...]
    )
