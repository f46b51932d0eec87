"""Tests of values, and comparisons of whole arrays."""

from __future__ import annotations

import math

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_arrays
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


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool | Array:
    """Whether the two have the same shape and equal elements."""
    try:
        a1, a2 = as_arrays(a1, a2)
    except (TypeError, ValueError):  # What is no array, such as None, equals none.
        return False
    if a1.shape != a2.shape:
        return False
    return _verdict((a1 == a2) | (_core.isnan(a1) & _core.isnan(a2)) if equal_nan else a1 == a2)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool | Array:
    """Whether the two broadcast to one shape and then have equal elements."""
    try:
        a1, a2 = as_arrays(a1, a2)
        _core.broadcast_shapes(a1.shape, a2.shape)
    except (TypeError, ValueError):
        return False
    return _verdict(a1 == a2)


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
