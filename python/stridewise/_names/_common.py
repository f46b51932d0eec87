"""What the modules of this package share: how arguments become arrays and axes."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from stridewise import _core
from stridewise._core import Array, Device, _asarray

# An Array, a number, another library's array, or nested sequences of them.
type ArrayLike = Any

# The role of a scalar that an op has made of numbers alone. It goes where it is needed.
_PLACELESS = 2
_NUMBERS = frozenset({bool, int, float, complex})


def device_of(*values: object) -> Device | None:
    """The device of the first Array among the values, or within their lists and tuples.

    A scalar made of numbers alone counts only if there is no other Array.
    """
    found = _first_array(values)
    return None if found is None else found.device


def _first_array(values: list[Any] | tuple[Any, ...]) -> Array | None:
    scalar = None
    for value in values:
        if isinstance(value, list | tuple) and not _NUMBERS.issuperset(map(type, value)):
            value = _first_array(value)
        if isinstance(value, Array):
            if value._role != _PLACELESS:
                return value
            scalar = value if scalar is None else scalar
    return scalar


def as_array(x: ArrayLike, device: Device | None = None) -> Array:
    """An Array as it is, and anything else as an Array on the device."""
    if not isinstance(x, Array):
        return _asarray(x, None, device, None)
    return x if device is None or x._role != _PLACELESS else x._to_device(device)


def as_arrays(*xs: ArrayLike) -> list[Array]:
    """Each as an Array. What is none yet goes to the device of those that are.

    A Python number gets its default dtype, so pass it straight to an op where it should adapt.
    """
    device = device_of(*xs)
    return [as_array(x, device) for x in xs]


def normalize_axis(name: str, axis: SupportsIndex, ndim: int) -> int:
    """The axis counted from the front. `name` is the function that an error names."""
    try:
        index = operator.index(axis)
    except TypeError:
        raise TypeError(f"{name}: axis must be an integer, not {type(axis).__name__}") from None
    if not -ndim <= index < ndim:
        raise IndexError(f"{name}: axis {index} is out of range for rank {ndim}")
    return index % ndim


def flat(x: Array) -> Array:
    """The elements in row-major order, as a view where the strides allow."""
    return _core.reshape(x, -1)


def along(name: str, x: Array, axis: SupportsIndex | None) -> tuple[Array, int]:
    """The array and its axis. To NumPy, no axis means the flattened array."""
    return (flat(x), 0) if axis is None else (x, normalize_axis(name, axis, x.ndim))


def align_weights(name: str, weights: Array, x: Array, axis: Any) -> Array:
    """Weights that have only the reduced axes, in the order of `axis`, get the others too."""
    if axis is None or weights.shape == x.shape:
        return weights
    axes = [normalize_axis(name, each, x.ndim) for each in as_shape(axis)]
    if weights.shape != tuple(x.shape[each] for each in axes):
        raise ValueError(
            f"{name}: weights of shape {weights.shape} do not fit axis {axis} of {x.shape}"
        )
    return _core.moveaxis(weights[..., *(None,) * (x.ndim - len(axes))], range(len(axes)), axes)


def index_along(x: Array, axis: int, index: Any) -> tuple[Any, ...]:
    """What indexes x with `index` along one axis, and takes all of the others."""
    return (*[slice(None)] * (axis % x.ndim), index, ...)


def as_shape(shape: Any) -> tuple[Any, ...]:
    """An extent, or any sequence of them, as a tuple."""
    if not isinstance(shape, Iterable) or getattr(shape, "ndim", None) == 0:
        return (shape,)
    return tuple(shape.tolist() if hasattr(shape, "tolist") else shape)


def check_target(name: str, a: object) -> None:
    """A write to another library's array could go to a copy of it, and be lost."""
    if not isinstance(a, Array):
        raise TypeError(f"{name}: writes to an Array, not to {type(a).__name__}")


def as_values_for(target: Array, values: ArrayLike) -> Array:
    """Values to store in the target: in its dtype, and on its device unless they are an Array."""
    if isinstance(values, Array):
        return _core.astype(as_array(values, target.device), target.dtype, copy=False)
    return _asarray(values, target.dtype, target.device, None)


def as_operand(x: ArrayLike, device: Device | None) -> Any:
    """As `as_array`, but a Python number stays one, so that it adapts to the arrays' dtype."""
    return x if x.__class__ in _NUMBERS else as_array(x, device)


def in_common_dtype(values: Iterable[ArrayLike], device: Device | None) -> list[Array]:
    """Each as an Array of the dtype that they all promote to, to which Python's numbers adapt."""
    operands = [as_operand(x, device) for x in values]
    dtype = _core.result_type(*operands)
    return [_asarray(x, dtype, None if isinstance(x, Array) else device, None) for x in operands]


def is_eager() -> bool:
    """Whether ops run at once, so that a composition may look at strides and values."""
    return not _core._Tracer.is_tracing()


def is_known(condition: bool | Array) -> bool:
    """Whether a condition on extents is true. One on a program's named sizes is not known to be."""
    return not isinstance(condition, Array) and bool(condition)
