"""Elementwise functions that are short compositions of ops."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, device_of
from stridewise._names._forms import numpy_form
from stridewise._names._fusing import call_fused_if_large
from stridewise._names._operands import (
    as_inexact,
    as_operand_array,
    as_operands,
    as_real_float,
    converted,
    default_float,
    deliver,
    is_inexact,
    promoted,
    refuse_complex,
    select,
)
from stridewise._names._ufunc import Composition, composed
from stridewise._tracing.numbers import is_numpy_scalar

__all__ = [
    "angle", "around", "bitwise_count", "deg2rad", "degrees", "divmod", "exp2", "fabs", "fix",
    "float_power", "fmax", "fmin", "fmod", "frexp", "heaviside", "lcm", "logaddexp2", "modf",
    "nan_to_num", "rad2deg", "radians", "real_if_close", "rint", "sinc", "spacing",
]  # fmt: skip


@composed()
def fabs(x: ArrayLike, /) -> Array:
    """The absolute value of a real x, as a float."""
    return _core.abs(as_real_float("fabs", x))


@composed()
def rint(x: ArrayLike, /) -> Array:
    """The whole number nearest to x, as a float; the even one in a tie."""
    return _core.round(as_inexact(x))


@composed()
def exp2(x: ArrayLike, /) -> Array:
    """2 to the power x."""
    return _core.pow(2.0, as_inexact(x))


@composed()
def deg2rad(x: ArrayLike, /) -> Array:
    """An angle of x degrees, in radians."""
    return _scaled(as_real_float("deg2rad", x), math.pi / 180)


@composed()
def rad2deg(x: ArrayLike, /) -> Array:
    """An angle of x radians, in degrees."""
    return _scaled(as_real_float("rad2deg", x), 180 / math.pi)


radians = deg2rad
degrees = rad2deg


def _scaled(x: Array, factor: float) -> Array:
    """A half type would round the factor."""
    if x.dtype.itemsize > 2:
        return x * factor
    return _core.astype(_core.astype(x, _core.float32) * factor, x.dtype)


@composed()
def spacing(x: ArrayLike, /) -> Array:
    """The step from x to the next float away from zero."""
    start = as_real_float("spacing", x)
    outwards = _core.where(start < 0, -math.inf, _core.abs(start) + math.inf)
    neighbour = _core.nextafter(start, outwards)
    return select(start == 0, neighbour, neighbour - start)  # A subtraction may flush that of 0.


@composed(typed=0)
def bitwise_count(x: ArrayLike, /) -> Array:
    """How many bits of abs(x) are set."""
    x = as_operand_array(x)
    if is_inexact(x.dtype):
        raise TypeError(f"bitwise_count: not defined for {x.dtype.name}")
    return call_fused_if_large(_count_bits, x.size, x)


def _count_bits(x: Array) -> Array:
    width = 8 * x.itemsize
    ones = (1 << width) - 1
    bits = _core.astype(_core.abs(x), f"uint{width}", copy=False)
    # The counts of pairs of bits, of nibbles and of bytes, which a product adds up in the top one.
    bits = bits - ((bits >> 1) & (ones // 3))
    bits = (bits & (ones // 5)) + ((bits >> 2) & (ones // 5))
    bits = (bits + (bits >> 4)) & (ones // 17)
    return _core.astype((bits * (ones // 255)) >> (width - 8), _core.uint8)


@composed(nout=2)
def modf(x: ArrayLike, /) -> tuple[Array, Array]:
    """The fraction and the whole part of x, both with its sign."""
    x = as_real_float("modf", x)
    whole = _core.trunc(x)
    return _core.copysign(_core.where(_core.isinf(x), 0, x - whole), x), whole


@composed(nout=2)
def frexp(x: ArrayLike, /) -> tuple[Array, Array]:
    """The m and e for which x is m * 2 ** e, where 0.5 <= abs(m) < 1."""
    x = as_real_float("frexp", x)
    has_exponent = _core.isfinite(x) & (x != 0)
    # The logarithm may be rounded across a whole number, so the estimate may be off by one.
    logarithm = _core.log2(_core.where(has_exponent, _core.abs(x), 1))
    estimate = _core.astype(_core.floor(logarithm), _core.int32)
    size = _core.abs(_core.ldexp(x, -estimate))
    exponent = (estimate + (size >= 1) + (size >= 2)) * has_exponent
    return _core.ldexp(x, -exponent), exponent


@composed(nout=2)
def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """What floor_divide and remainder give."""
    x1, x2 = as_operands(x1, x2)
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


@composed()
def fmod(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """What a division that rounds towards zero leaves, with the sign of x1."""
    x1, x2 = promoted(x1, x2)
    if is_inexact(refuse_complex("fmod", x1).dtype):
        return _core.copysign(_core.abs(x1) % _core.abs(x2), x1)
    rest = _core.remainder(x1, x2)
    return select((rest != 0) & ((rest < 0) != (x1 < 0)), rest - x2, rest)


@composed()
def fmax(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The larger of x1 and x2; NaN only if both are."""
    x1, x2 = promoted(x1, x2)
    return select((x1 >= x2) | _core.isnan(x2), x1, x2)


@composed()
def fmin(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The smaller of x1 and x2; NaN only if both are."""
    x1, x2 = promoted(x1, x2)
    return select((x1 <= x2) | _core.isnan(x2), x1, x2)


@composed()
def float_power(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 to the power x2, in the widest float that the device has."""
    x1, x2 = as_operands(x1, x2)
    device = device_of(x1, x2)
    if device is None:
        return _core.pow(*(x.item() * 1.0 if is_numpy_scalar(x) else x * 1.0 for x in (x1, x2)))
    return _core.pow(converted(x1, _core.result_type(x1, default_float(device)), device), x2)


@composed()
def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """0 for a negative x1, 1 for a positive one, and x2 for 0."""
    x1, x2 = (as_real_float("heaviside", x) for x in promoted(x1, x2))
    return select(x1 == 0, x2, _core.maximum(_core.sign(x1), 0))


@composed()
def lcm(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The least common multiple of the integers abs(x1) and abs(x2)."""
    x1, x2 = promoted(x1, x2)
    return _core.abs(x1 // _core.gcd(x1, x2)) * _core.abs(x2)


@composed(identity=-math.inf)
def logaddexp2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """log2(2 ** x1 + 2 ** x2), without overflow or underflow on the way."""
    x1, x2 = (as_real_float("logaddexp2", x) for x in promoted(x1, x2))
    excess = _scaled(_core.log1p(_core.pow(2.0, -_core.abs(x1 - x2))), 1 / math.log(2))
    return _core.add(_core.maximum(x1, x2), _core.where(x1 == x2, 1, excess))


def sinc(x: ArrayLike) -> Array:
    """sin(pi * x) / (pi * x), and 1 for 0."""
    turned = math.pi * as_operand_array(x)
    return select(turned == 0, 1, _core.sin(turned) / turned)


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle of a complex number from the positive real axis."""
    z = as_inexact(z)
    result = _core.atan2(_core.imag(z) if z.dtype.kind == "c" else 0, _core.real(z))
    return result * (180 / math.pi) if deg else result


def fix(x: ArrayLike, out: Array | None = None) -> Array:
    """x without its fraction."""
    return _core.trunc(as_operand_array(x), out=out)


@numpy_form("round")
def _round(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    x = as_operand_array(a)
    return deliver("round", call_fused_if_large(_rounded, x.size, x, operator.index(decimals)), out)


around = _core.round


def _rounded(x: Array, decimals: int) -> Array:
    if decimals == 0 or (decimals > 0 and not is_inexact(x.dtype)):
        return _core.round(x)
    if x.dtype.kind == "c":
        return _by_parts(x, lambda part: _rounded(part, decimals))
    if not is_inexact(x.dtype):
        return _rounded_integers(x, 10 ** min(-decimals, 20))
    factor = float(10 ** abs(decimals)) if abs(decimals) <= 308 else math.inf
    if decimals < 0:
        whole = _core.round(x / factor)
        return select(whole == 0, whole, _core.where(_core.isinf(x), x, whole * factor))
    scaled = x * factor  # Where it overflows, x has no such decimals to lose.
    return select(_core.isfinite(scaled), _core.round(scaled) / factor, x)


def _rounded_integers(x: Array, step: int) -> Array:
    if step > _core.iinfo(x.dtype).max:
        return x * 0
    steps, rest = x // step, x % step
    return (steps + ((rest > step // 2) | ((rest == step // 2) & (steps % 2 == 1)))) * step


def _by_parts(z: Array, function: Callable[[Array], Array]) -> Array:
    result = _core.empty_like(z)
    _core.real(result)[...] = function(_core.real(z))
    _core.imag(result)[...] = function(_core.imag(z))
    return result[()]


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike = None,
    neginf: ArrayLike = None,
) -> Array:
    """x with numbers in place of NaNs and infinities: by default 0 and the ends of the range."""
    x = as_operand_array(x)
    if not is_inexact(x.dtype):
        return _core.copy(x)[()] if copy else x
    largest = _core.finfo(x.dtype).max

    def replace(part: Array) -> Array:
        result = part
        for is_special, value in (
            (_core.isnan(part), nan),
            (part == math.inf, largest if posinf is None else posinf),
            (part == -math.inf, -largest if neginf is None else neginf),
        ):
            number = converted(as_operands(part, value)[1], part.dtype, part.device)
            result = select(is_special, number, result)
        return result

    result = _by_parts(x, replace) if x.dtype.kind == "c" else replace(x)
    return result if copy or x._is_scalar else _core.copy(result, out=x)


@numpy_form("real")
def _real(val: ArrayLike) -> Array:
    return _core.real(as_operand_array(val))


@numpy_form("imag")
def _imag(val: ArrayLike) -> Array:
    return _core.imag(as_operand_array(val))


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts if all imaginary ones are below tol, which above 1 counts in epsilons."""
    z = as_array(a)
    if z.dtype.kind != "c":
        return z
    bound = tol * _core.finfo(z.dtype).eps if tol > 1 else tol
    return _core.real(z) if _core.all(_core.abs(_core.imag(z)) < bound) else z


# Applies a ufunc's keywords to a result that is there already.
_with_keywords = Composition(lambda result: result, name="clip")


@numpy_form("clip")
def _clip(
    a: ArrayLike,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
    out: Array | None = None,
    *,
    min: ArrayLike = None,
    max: ArrayLike = None,
    **keywords: Any,
) -> Array:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip got a bound twice: as a_min or a_max, and as min or max")
    bounds = (a_min if min is None else min, a_max if max is None else max)
    a, *given = as_operands(a, *(bound for bound in bounds if bound is not None))
    lower, upper = (None if bound is None else given.pop(0) for bound in bounds)
    return _with_keywords(_core.clip(a, lower, upper), out=out, **keywords)  # type: ignore[no-any-return]
