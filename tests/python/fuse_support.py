"""What the comparisons of fused and plain programs share."""

import collections
import dataclasses
import enum
from collections.abc import Mapping

import numpy as np

import stridewise as sw


def snapshot(value):
    """A copy of all that can be observed of a value, which compares exactly."""
    if isinstance(value, sw.Array):
        return "Array", value.dtype, value.device, value.shape, value.tolist()
    if isinstance(value, np.ndarray):
        return "ndarray", value.dtype, value.tolist()
    if isinstance(value, Mapping):
        return type(value).__name__, [(key, snapshot(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | collections.deque):
        return type(value).__name__, [snapshot(item) for item in value]
    if dataclasses.is_dataclass(value):
        return snapshot({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    if hasattr(value, "__dict__") and not isinstance(value, enum.Enum):
        return type(value).__name__, snapshot(vars(value))
    return type(value), repr(value)
