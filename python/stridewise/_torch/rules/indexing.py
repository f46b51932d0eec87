"""Gathers and scatters."""

import math
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.rules.table import Size, cast, cropped, plain, with_axis

type _Indices = Sequence[Array | None]


def _unwrapped(index: Array, extent: Size) -> Array:
    """For ops to which a negative index is out of range, where ours would count from the end."""
    return _core.where(index < 0, extent, index)


def _is_mask(index: Array | None) -> bool:
    return index is not None and index.dtype in (_core.bool, _core.uint8)


@plain("embedding")
def _embedding(table: Array, index: Array, *options_of_gradient: Any) -> Array:
    return _core.take(table, _unwrapped(index, table.shape[0]), 0)


@plain("index_select")
def _index_select(x: Array, axis: int, index: Array) -> Array:
    x = with_axis(x)
    return _core.take(x, _unwrapped(with_axis(index), x.shape[axis]), axis)


@plain("index.Tensor")
def _index(x: Array, indices: _Indices) -> Array:
    if any(map(_is_mask, indices)):
        raise NotImplementedError("the shape of its result depends on a mask")
    return _core.index(x, indices)


@plain("gather")
def _gather(x: Array, axis: int, index: Array, *, sparse_grad: bool = False) -> Array:
    x, index = with_axis(x), with_axis(index)
    if index.ndim != x.ndim:  # Only an empty index may have another rank.
        return _core.zeros_like(index)
    covered = tuple(slice(None if i == axis % x.ndim else n) for i, n in enumerate(index.shape))
    return _core.take_along_axis(x[covered], _unwrapped(index, x.shape[axis]), axis)


def _flat_positions(indices: Sequence[Array], shape: Sequence[Size]) -> Any:
    """The row-major position for each tuple of indices. It is out of range if one of them is."""
    position = _core.zeros((), _core.int64, device=indices[0].device)
    is_inside: Any = True
    for index, extent in zip(indices, shape, strict=True):
        index = cast(index, _core.int64)
        position = position * extent + _core.where(index < 0, index + extent, index)
        is_inside = (index >= -extent) & (index < extent) & is_inside
    return _core.where(is_inside, position, math.prod(shape))


def _accumulate(x: Array, indices: _Indices, values: Array) -> Array:
    """x with the values added at the indices, each time that they occur."""
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    count, front = len(axes), list(range(len(axes)))
    moved = _core.moveaxis(x, axes, front)
    indexed, rest = moved.shape[:count], moved.shape[count:]
    positions = _flat_positions([index for index in indices if index is not None], indexed)
    # The axes of the indices take the place of those that they index, if these are neighbours.
    first = axes[0] if axes[-1] - axes[0] == count - 1 else 0
    values = _core.broadcast_to(values, (*rest[:first], *positions.shape, *rest[first:]))
    own = list(range(positions.ndim))
    values = _core.moveaxis(values, [first + axis for axis in own], own)
    rows = _core.reshape(moved, (math.prod(indexed), *rest), copy=True)
    _core.index_add(rows, positions, values)
    return _core.moveaxis(_core.reshape(rows, moved.shape), front, axes)


def _put_through_mask(x: Array, indices: _Indices, values: Array, accumulate: bool) -> Array:
    (axis, mask), *others = [(i, index) for i, index in enumerate(indices) if index is not None]
    trailing = x.ndim - axis - mask.ndim
    if others or values.ndim > trailing:
        raise NotImplementedError("the number of its values depends on a mask")
    return _core.where(mask[..., *[None] * trailing], x + values if accumulate else values, x)


@plain("index_put")
def _index_put(x: Array, indices: _Indices, values: Array, accumulate: bool = False) -> Array:
    values = cast(values, x.dtype)
    if any(map(_is_mask, indices)):
        return _put_through_mask(x, indices, values, accumulate)
    if accumulate:
        return _accumulate(x, indices, values)
    return _core.index_put(_core.copy(x), indices, values)


@plain("masked_scatter")
def _masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    x, mask = _core.broadcast_arrays(x, mask)
    flags = _core.reshape(mask, -1)
    # Position 0 stands for the elements outside the mask, since the source may be empty.
    positions = _core.where(flags, _core.cumulative_sum(flags), 0)
    chosen = _core.take(_core.pad(_core.reshape(source, -1), [(1, 0)]), positions)
    return _core.where(mask, _core.reshape(chosen, x.shape), x)


def _scatter_operands(x: Array, axis: int, index: Array, source: Any) -> tuple[list[Array], Array]:
    """The indices and values with which index_put does what scatter does."""
    index = with_axis(index)
    if index.ndim != x.ndim:  # Only an empty index may have another rank.
        index = source = _core.zeros((0,) * x.ndim, index.dtype, device=x.device)
    indices = [
        _core.arange(extent, device=x.device)[..., *[None] * (x.ndim - 1 - each)]
        for each, extent in enumerate(index.shape)
    ]
    indices[axis] = _unwrapped(index, x.shape[axis])
    if isinstance(source, Array) and source.ndim:
        return indices, cast(cropped(source, index.shape), x.dtype)
    return indices, _core.full(index.shape, source, x.dtype, device=x.device)


@plain("scatter.src scatter.value")
def _scatter(x: Array, axis: int, index: Array, source: Any) -> Any:
    return _index_put(with_axis(x), *_scatter_operands(with_axis(x), axis, index, source))


@plain("scatter_add")
def scatter_add(x: Array, axis: int, index: Array, source: Any) -> Array:
    return _accumulate(with_axis(x), *_scatter_operands(with_axis(x), axis, index, source))


def _scatter_extreme(x: Array, axis: int, index: Array, source: Array, is_max: bool) -> Any:
    """Of several values for one element the last stays, so the most extreme one is put last."""
    indices, values = _scatter_operands(x, axis, index, source)
    values = _core.reshape(values, -1)
    # NaNs sort last in both directions, and so win.
    order = _core.argsort(values if is_max else ~values if x.dtype.kind in "biu" else -values)
    sorted_indices = [_core.take(each, order) for each in _core.broadcast_arrays(*indices)]
    extremes = _index_put(x, sorted_indices, _core.take(values, order))
    return (_core.maximum if is_max else _core.minimum)(x, extremes)


@plain("scatter_reduce.two")
def _scatter_reduce(
    x: Array, axis: int, index: Array, source: Array, reduce: str, *, include_self: bool = True
) -> Any:
    if reduce == "prod":
        raise NotImplementedError("it reduces by products")
    x = with_axis(x)
    if reduce in ("amax", "amin"):
        start = x if include_self else _scatter(x, axis, index, source)
        return _scatter_extreme(start, axis, index, source, reduce == "amax")
    sums = scatter_add(x if include_self else _scatter(x, axis, index, 0), axis, index, source)
    if reduce == "sum":
        return sums
    counts = scatter_add(_core.full_like(x, include_self, _core.int32), axis, index, 1)
    counts = cast(_core.maximum(counts, 1), x.dtype)
    return sums // counts if x.dtype.kind in "iu" else sums / counts


@plain("scatter.reduce scatter.value_reduce")
def _scatter_by(x: Array, axis: int, index: Array, source: Any, *, reduce: str) -> Any:
    return _scatter_reduce(x, axis, index, source, "sum" if reduce == "add" else "prod")


@plain("searchsorted.Tensor")
def _searchsorted(
    edges: Array,
    x: Array,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Array | None = None,
) -> Array:
    if edges.ndim > 1:
        raise NotImplementedError("it searches several rows")
    return _core.searchsorted(edges, x, side or ("right" if right else "left"), sorter)


plain("bucketize.Tensor")(lambda x, edges, **options: _searchsorted(edges, x, **options))
