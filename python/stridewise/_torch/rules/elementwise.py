"""Arithmetic, comparisons and activations."""

import math
from typing import Any

import torch

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.examples import our_dtype
from stridewise._torch.rules.table import Rule, Site, cast, plain, promoted, scaled, sited

_SAME_NAMES = """acos acosh asin asinh atan atan2 atanh ceil cos cosh erf exp expm1 floor gcd hypot
    i0 log log10 log1p log2 maximum minimum reciprocal round sin sinh sqrt tan tanh trunc"""
_OTHER_NAMES: dict[str, Rule] = {
    "bitwise_and.Scalar bitwise_and.Tensor": _core.bitwise_and,
    "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar": _core.bitwise_left_shift,
    "__lshift__.Scalar __lshift__.Tensor": _core.bitwise_left_shift,
    "bitwise_not": _core.bitwise_invert,
    "bitwise_or.Scalar bitwise_or.Tensor": _core.bitwise_or,
    "bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar": _core.bitwise_right_shift,
    "__rshift__.Scalar __rshift__.Tensor": _core.bitwise_right_shift,
    "bitwise_xor.Scalar bitwise_xor.Tensor": _core.bitwise_xor,
    "clamp clamp.Tensor": _core.clip,
    "copysign.Scalar copysign.Tensor": _core.copysign,
    "logical_and": _core.logical_and,
    "logical_not": _core.logical_not,
    "logical_or": _core.logical_or,
    "logical_xor": _core.logical_xor,
    "mul.Scalar mul.Tensor": _core.multiply,
    "neg": _core.negative,
    "remainder.Scalar remainder.Scalar_Tensor remainder.Tensor": _core.remainder,
}
_COMPARISONS = {
    "eq": _core.equal,
    "ge": _core.greater_equal,
    "gt": _core.greater,
    "le": _core.less_equal,
    "lt": _core.less,
    "ne": _core.not_equal,
}
# PyTorch computes these powers by cheaper ops, whose special values differ from those of pow.
_POWERS: dict[float, Rule] = {
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: _core.sqrt,
    -0.5: lambda x: 1 / _core.sqrt(x),
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}


def _comparison(compare: Rule) -> Rule:
    def rule(site: Site, a: Array, b: Any) -> Any:
        left, right = site.examples
        # Of a number only the kind counts, and a symbolic one must not be read.
        stand_ins = {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}
        dtype = torch.result_type(left, stand_ins.get(type(right), right))
        return compare(*site.cast_tensors((a, b), our_dtype(dtype)))

    return rule


for _name in _SAME_NAMES.split():
    promoted(_name)(getattr(_core, _name))
for _names, _function in _OTHER_NAMES.items():
    promoted(_names)(_function)
for _name, _function in _COMPARISONS.items():
    sited(f"{_name}.Scalar {_name}.Tensor")(_comparison(_function))
for _name in ("abs", "isinf", "isnan", "nextafter", "signbit"):
    plain(_name)(getattr(_core, _name))

promoted("add.Scalar add.Tensor")(lambda a, b, alpha=1: _core.add(a, scaled(b, alpha)))
promoted("sub.Scalar sub.Tensor")(lambda a, b, alpha=1: _core.subtract(a, scaled(b, alpha)))
promoted("rsqrt")(_POWERS[-0.5])
promoted("round.decimals")(lambda x, decimals: _core.round(x * 10.0**decimals) / 10.0**decimals)
promoted("exp2")(lambda x: _core.pow(2, x))
promoted("sigmoid")(lambda x: 1 / (1 + _core.exp(-x)))
promoted("relu")(lambda x: _core.maximum(x, 0))
promoted("leaky_relu")(lambda x, slope=0.01: _core.where(x > 0, x, x * slope))
plain("sign")(lambda x: cast(x > 0, _core.int32) - cast(x < 0, _core.int32))


@sited("where.self")
def _where(site: Site, condition: Array, a: Array, b: Array) -> Array:
    return _core.where(condition, cast(a, site.dtype), cast(b, site.dtype))


@promoted("fmod.Scalar fmod.Tensor")
def _fmod(a: Array, b: Any) -> Any:
    if a.dtype.kind not in "iu":
        return _core.copysign(_core.remainder(abs(a), abs(b)), a)
    rest = _core.remainder(a, b)
    return _core.where((rest != 0) & ((a < 0) != (b < 0)), rest - b, rest)


@promoted("div.Scalar div.Scalar_mode div.Tensor div.Tensor_mode")
def _divide(a: Any, b: Any, *, rounding_mode: str | None = None) -> Array:
    if rounding_mode is None:
        return _core.divide(a, b)
    if rounding_mode == "floor":
        return _core.floor_divide(a, b)
    if _core.result_type(a, b).kind in "iu":
        return _core.floor_divide(a - _fmod(a, b), b)
    return _core.trunc(a / b)


@promoted("pow.Scalar pow.Tensor_Scalar pow.Tensor_Tensor")
def _pow(base: Any, exponent: Any) -> Any:
    if not isinstance(exponent, Array) and exponent in _POWERS and base.dtype.kind != "b":
        return _POWERS[exponent](base)
    return _core.pow(base, exponent)


@promoted("hardtanh")
def _hardtanh(x: Array, low: float = -1, high: float = 1) -> Array:
    bounds = (int(low), int(high)) if x.dtype.kind in "iu" else (low, high)
    return _core.clip(x, *bounds)


@promoted("elu")
def _elu(x: Array, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    negative = scaled(_core.expm1(scaled(x, input_scale)), alpha * scale)
    return _core.where(x > 0, scaled(x, scale), negative)


@promoted("gelu")
def _gelu(x: Array, *, approximate: str = "none") -> Array:
    if approximate == "none":
        return 0.5 * x * (1 + _core.erf(x * math.sqrt(0.5)))
    return 0.5 * x * (1 + _core.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
