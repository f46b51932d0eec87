"""Views that may show an element more than once, such as the windows of a signal."""

from __future__ import annotations

import math
from collections.abc import Sequence

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, as_shape, flat, normalize_axis
from stridewise._order import is_row_major, memory_order

__all__ = ["as_strided", "sliding_window_view"]


def sliding_window_view(
    x: ArrayLike,
    window_shape: int | Sequence[int],
    axis: int | Sequence[int] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A view of the window at each position along some axes, or all. The window's axes are last."""
    name, array, window = "sliding_window_view", as_array(x), as_shape(window_shape)
    every = range(array.ndim)
    axes = every if axis is None else [normalize_axis(name, a, array.ndim) for a in as_shape(axis)]
    if len(window) != len(axes):
        raise ValueError(
            f"{name}: the window {window} needs an extent for each of {len(axes)} axes"
        )
    positions = list(array.shape)
    for each, extent in zip(axes, window, strict=True):
        positions[each] = count = positions[each] - extent + 1
        if type(count) is not int:
            # Only a call can tell whether it fits. A program keeps this op for its check alone.
            _core.take_window(array, 0, array.shape[each] - count + 1, each)
        elif count <= 0 or extent < 0:
            raise ValueError(f"{name}: the window {window} does not fit the shape {array.shape}")
    steps = [[int(each == other) for other in every] for each in (*every, *axes)]
    return _core.affine_view(array, (*positions, *window), steps, read_only=not writeable)


def _steps_for(stride: int, x: Array) -> list[int]:
    """The steps along the axes of x that add up to a stride, taken from the largest down."""
    steps, rest = [0] * x.ndim, stride
    axes = [axis for axis in memory_order(x) if x.shape[axis] > 1 and x.strides[axis] != 0]
    for axis in axes:
        # The steps along the later axes reach back this far, where their strides run the other way.
        own = x.strides[axis]
        later = axes[axes.index(axis) + 1 :]
        back = sum((x.shape[a] - 1) * x.strides[a] for a in later if x.strides[a] * own < 0)
        steps[axis] = (rest - back) // own
        rest -= steps[axis] * own
    if rest:
        raise ValueError(f"the stride {stride} leads between the elements")
    return steps


def as_strided(
    x: ArrayLike,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view from the first element on, with any shape and strides that stay among x's elements.

    The strides count elements, as `x.strides` does.
    """
    array = as_array(x)
    extents = array.shape if shape is None else as_shape(shape)
    if strides is None:
        strides = array.strides if shape is None else _row_major_strides(extents)
    if len(strides) != len(extents):
        raise ValueError(f"as_strided: the shape {extents} and strides {strides} differ in length")
    ordered = _core.permute_dims(array, memory_order(array))
    array = flat(ordered) if is_row_major(ordered) else array
    try:
        steps = [
            _steps_for(stride if extent > 1 and 0 not in extents else 0, array)
            for extent, stride in zip(extents, strides, strict=True)
        ]
        return _core.affine_view(array, extents, steps, read_only=not writeable)
    except ValueError as error:
        raise ValueError(
            f"as_strided: the shape {extents} with the strides {tuple(strides)} leaves the "
            "array's elements. Strides count elements, not bytes, as x.strides does"
        ) from error


def _row_major_strides(shape: tuple[int, ...]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
