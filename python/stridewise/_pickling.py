"""Pickles of arrays, and what those of fused functions and kernels share.

Stored pickles name `load_array` in this module, so neither may move.
"""

import math
import sys
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._exchange import asarray

VERSION = 1


def _is_row_major(x: Array) -> bool:
    step = 1
    for extent, stride in zip(reversed(x.shape), reversed(x.strides), strict=True):
        if extent > 1 and stride != step:
            return False
        step *= extent
    return True


def reduce_array(self: Array, protocol: int, /) -> tuple[Any, ...]:
    from pickle import PickleBuffer  # Slow to import.

    x = self if self.device.properties["host_memory"] else self.to_device("local-sync")
    column_major = not _is_row_major(x) and _is_row_major(x.T)
    if column_major:
        x = x.T
    elif not _is_row_major(x):
        x = _core.reshape(x, -1, copy=True)
    raw = x._alias(_core.uint8, (x.nbytes,))
    data = PickleBuffer(raw) if protocol >= 5 else bytearray(memoryview(raw))
    return load_array, (VERSION, data, self.dtype.name, self.shape, column_major, self.device.name)


def load_array(version: int, *fields: Any) -> Array:
    """Version 1: the elements' little-endian bytes, dtype, shape, order and device."""
    from pickle import PickleBuffer, UnpicklingError

    if version != VERSION:
        raise UnpicklingError(
            f"the array was pickled in format {version}, but this Stridewise reads only {VERSION}"
        )
    data, dtype, shape, column_major, name = fields
    try:
        device = Device(name)
    except (ValueError, RuntimeError) as error:
        raise UnpicklingError(
            f"the array was pickled on {name}, which this process lacks; move it with to_device"
            f" before pickling. {error}"
        ) from error
    raw = asarray(PickleBuffer(data).raw(), device=device)
    size = math.prod(shape) * _core.result_type(dtype).itemsize
    if raw.size != size:
        raise UnpicklingError(f"a {dtype} array of shape {shape} has {size} bytes, not {raw.size}")
    return raw._alias(dtype, shape[::-1]).T if column_major else raw._alias(dtype, shape)


def is_found_by_name(value: Any) -> bool:
    found = sys.modules.get(value.__module__)
    for name in getattr(value, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is value


def is_importable(value: Any) -> bool:
    """Whether its name means the same in another process, which may have another main module."""
    return value.__module__ != "__main__" and is_found_by_name(value)
