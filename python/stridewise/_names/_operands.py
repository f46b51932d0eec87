"""How compositions take their operands and deliver their results, as an op would.

Python numbers adapt to the arrays, and a result of numbers alone goes to the device of the arrays
that it meets later.
"""

from __future__ import annotations

import functools
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device, DType
from stridewise._info import Info
from stridewise._names._common import ArrayLike, as_array, device_of
from stridewise._tracing.numbers import is_numpy_scalar

_PLACED = (0, 1)  # The roles of the Arrays that do not follow others to their device.
_KINDS = "buifc"  # Each can hold the ones before it, if it is wide enough.
_CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")


@functools.cache
def default_float(device: Device) -> DType:
    return Info().default_dtypes(device=device)["real floating"]


def is_inexact(dtype: DType) -> bool:
    return dtype.kind in "fc"


def is_number(x: object) -> bool:
    return isinstance(x, int | float | complex) or is_numpy_scalar(x)


def _is_placed(x: object) -> bool:
    return isinstance(x, Array) and x._role in _PLACED


def as_operands(*xs: ArrayLike) -> list[Any]:
    """As as_arrays, but numbers stay numbers."""
    if all(isinstance(x, Array) or is_number(x) for x in xs):
        return list(xs)
    device = device_of(*xs)
    return [x if is_number(x) else as_array(x, device) for x in xs]


def as_operand_array(x: ArrayLike) -> Array:
    """As as_array, but a number becomes a scalar that follows other arrays to their device."""
    if isinstance(x, Array):
        return x
    return _core.where(True, x, x) if is_number(x) else as_array(x)


def adapts_to(number: Any, dtype: DType) -> bool:
    """Whether the dtype is of the number's kind or a higher one, whatever its sign and width."""
    kind = _core.result_type(number).kind
    return _KINDS.index(kind) <= _KINDS.index(dtype.kind) or kind + dtype.kind == "iu"


def converted(x: Any, dtype: DType, device: Device | None = None) -> Array:
    """An operand in a dtype. A number goes to the device."""
    if _is_placed(x) or (isinstance(x, Array) and device is None):
        return _core.astype(x, dtype, copy=False)
    if adapts_to(x, dtype):
        return _core.full((), x, dtype, device=device)
    return _core.astype(_core.full((), x, device=device), dtype)


def promoted(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Two operands as arrays of their common dtype."""
    x1, x2 = as_operands(x1, x2)
    if not _is_placed(x1) and not _is_placed(x2):
        return _core.where(True, x1, x2), _core.where(True, x2, x1)
    dtype, device = _core.result_type(x1, x2), (x1 if _is_placed(x1) else x2).device
    return converted(x1, dtype, device), converted(x2, dtype, device)


def select(condition: Array, x1: Any, x2: Any) -> Array:
    """As where, but at rank 0 it gives a scalar, as the other elementwise ops do."""
    result: Array = _core.where(condition, x1, x2)
    return result if result.ndim or result._is_scalar else result[()]


def as_inexact(x: ArrayLike) -> Array:
    """Integers become the smallest float that holds them, as they do for sin."""
    x = as_operand_array(x)
    return x if is_inexact(x.dtype) else _core.copysign(x, x)


def as_real_float(name: str, x: ArrayLike) -> Array:
    return refuse_complex(name, as_inexact(x))


def refuse_complex(name: str, x: Array) -> Array:
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: not defined for {x.dtype.name}; take real, imag or abs first")
    return x


def as_mask(name: str, where: ArrayLike, device: Device) -> Array:
    mask = _core.full((), where, device=device) if is_number(where) else as_array(where, device)
    if mask.dtype != _core.bool:
        raise TypeError(f"{name}: where must be of bools, not of {mask.dtype.name}")
    return mask


def allows_cast(source: DType, target: DType, casting: str) -> bool:
    if casting not in _CASTINGS:
        raise ValueError(f"casting must be one of {_CASTINGS}, not {casting!r}")
    if casting in ("no", "equiv"):
        return source == target
    if casting == "safe":
        return _core.result_type(source, target) == target
    return casting == "unsafe" or _KINDS.index(source.kind) <= _KINDS.index(target.kind)


def check_cast(name: str, source: DType, target: DType, casting: str) -> None:
    if not allows_cast(source, target, casting):
        raise TypeError(
            f"{name}: cannot cast {source.name} to {target.name} with casting={casting!r}"
        )


def check_out(name: str, out: Any) -> Array:
    """Ops write to NumPy's arrays as they do to ours."""
    if not hasattr(out, "__dlpack__"):
        raise TypeError(f"{name}: out must be an array, not {type(out).__name__}")
    DType(out.dtype)  # This raises for a dtype that we lack.
    return out  # type: ignore[no-any-return]


def deliver(name: str, result: Array, out: Array | None, casting: str = "same_kind") -> Array:
    """The result, or else `out` with the result in it."""
    if out is None:
        return result
    check_cast(name, result.dtype, check_out(name, out).dtype, casting)
    if out.shape != result.shape:
        raise ValueError(f"{name}: out has shape {out.shape}, and the result {result.shape}")
    return _core.astype(result, out.dtype, out=out)


def is_empty(x: Array) -> bool:
    """The named sizes of an exported program count as positive."""
    return any(type(extent) is int and extent == 0 for extent in x.shape)
