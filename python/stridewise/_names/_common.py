"""What the modules of this package share: how arguments become arrays and axes."""

from __future__ import annotations

import operator
from typing import Any, SupportsIndex

from stridewise._core import Array, Device, _asarray

# An Array, a number, another library's array, or nested sequences of them.
type ArrayLike = Any


def device_of(*values: object) -> Device | None:
    """The device of the first Array among the values, or within their lists and tuples.

    A scalar counts only if there is no other Array, since it follows the arrays that it meets.
    """
    found = _first_array(values)
    return None if found is None else found.device


def _first_array(values: list[Any] | tuple[Any, ...]) -> Array | None:
    scalar = None
    for value in values:
        if isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
            value = _first_array(value)
        if isinstance(value, Array):
            if not value._is_scalar:
                return value
            scalar = value if scalar is None else scalar
    return scalar


def as_array(x: ArrayLike, device: Device | None = None) -> Array:
    """An Array as it is, and anything else as an Array on the device."""
    return x if isinstance(x, Array) else _asarray(x, None, device, None)


def as_arrays(*xs: ArrayLike) -> list[Array]:
    """Each as an Array. What is none yet goes to the device of those that are.

    A Python number gets its default dtype, so pass it straight to an op where it should adapt.
    """
    if all(isinstance(x, Array) for x in xs):
        return list(xs)
    device = device_of(*xs)
    return [as_array(x, device) for x in xs]


def normalize_axis(name: str, axis: SupportsIndex, ndim: int) -> int:
    """The axis counted from the front. `name` is the function that an error names."""
    index = operator.index(axis)
    if not -ndim <= index < ndim:
        raise IndexError(f"{name}: axis {index} is out of range for rank {ndim}")
    return index % ndim
