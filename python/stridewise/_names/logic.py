"""Tests of values, and comparisons of whole arrays."""

from __future__ import annotations

import contextlib
import math

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, device_of
from stridewise._names._operands import as_operand_array, as_operands, is_inexact, refuse_complex

__all__ = [
    "allclose", "array_equal", "array_equiv", "isclose", "iscomplex", "iscomplexobj",
    "isneginf", "isposinf", "isreal", "isrealobj",
]  # fmt: skip


def _verdict(holds: Array) -> bool | Array:
    """Python's bool, as NumPy gives, except in a trace, where the value is not known yet."""
    verdict = _core.all(holds)
    return verdict if verdict._is_placeholder else bool(verdict)


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> Array:
    """Whether abs(a - b) <= atol + rtol * abs(b), or the two are the same infinity."""
    a, b, rtol, atol = as_operands(a, b, rtol, atol)
    if not is_inexact(_core.result_type(b)):
        b = b * 1.0
    is_near = _core.less_equal(_core.abs(_core.subtract(a, b)), atol + rtol * abs(b))
    is_close = (is_near & _core.isfinite(b)) | _core.equal(a, b)
    return is_close | (_core.isnan(a) & _core.isnan(b)) if equal_nan else is_close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> bool | Array:
    """Whether isclose holds for all elements."""
    return _verdict(isclose(a, b, rtol, atol, equal_nan))


def _comparable(name: str, a1: ArrayLike, a2: ArrayLike) -> tuple[Array, Array] | None:
    """Both as arrays, or None if just one is made of numbers, so that they differ."""
    device, arrays = device_of(a1, a2), []
    for x in (a1, a2):
        with contextlib.suppress(TypeError, ValueError):
            arrays.append(as_array(x, device))
    if not arrays:
        raise TypeError(f"{name}: compares only arrays of numbers, and neither argument is one")
    return (arrays[0], arrays[1]) if len(arrays) == 2 else None


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool | Array:
    """Whether the two have the same shape and equal elements."""
    if (pair := _comparable("array_equal", a1, a2)) is None or pair[0].shape != pair[1].shape:
        return False
    x, y = pair
    return _verdict((x == y) | (_core.isnan(x) & _core.isnan(y)) if equal_nan else x == y)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool | Array:
    """Whether the two broadcast to one shape and then have equal elements."""
    if (pair := _comparable("array_equiv", a1, a2)) is None:
        return False
    try:
        _core.broadcast_shapes(*(x.shape for x in pair))
    except ValueError:
        return False
    return _verdict(pair[0] == pair[1])


def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether x is plus infinity."""
    return _core.equal(refuse_complex("isposinf", as_operand_array(x)), math.inf, out=out)


def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether x is minus infinity."""
    return _core.equal(refuse_complex("isneginf", as_operand_array(x)), -math.inf, out=out)


def isreal(x: ArrayLike) -> Array:
    """Whether the imaginary part of x is zero."""
    return _core.imag(as_operand_array(x)) == 0


def iscomplex(x: ArrayLike) -> Array:
    """Whether the imaginary part of x is not zero."""
    return _core.imag(as_operand_array(x)) != 0


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype of x is complex."""
    return as_operand_array(x).dtype.kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype of x is not complex."""
    return not iscomplexobj(x)
