"""The elementwise functions, what each should give for real operands, and how closely."""

import numpy as np
import scipy.special

import stridewise as sw
from support import assert_same, assert_within_ulps, upload

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
ELEMENTARY = [
    *("exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
]
UNARY = [
    *("negative", "positive", "abs", "square", "reciprocal", "conj", "real", "imag", "sqrt"),
    *("floor", "ceil", "trunc", "round", "sign", "signbit", "isnan", "isinf", "isfinite"),
    *("logical_not", "bitwise_invert", "erf", *ELEMENTARY),
]
BINARY = [
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "pow"),
    *("maximum", "minimum", "copysign", "nextafter", "hypot", "atan2", "logaddexp"),
    *("logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor"),
    *("bitwise_left_shift", "bitwise_right_shift", *COMPARISONS),
]
FOR_FLOATS = [name for name in UNARY + BINARY if not name.startswith("bitwise")]
ULPS = dict.fromkeys([*ELEMENTARY, "erf", "hypot", "atan2", "logaddexp"], 4) | {"pow": 16}


def arity(name):
    return 1 if name in UNARY else 2


def floor_divide(a, b):
    """With an infinity the standard wants the true quotient."""
    whole = np.floor_divide(a, b)
    return np.where(np.isinf(a) | np.isinf(b), a / b, whole) if whole.dtype.kind == "f" else whole


def reciprocal(x):
    """NumPy's result for the integer 0 depends on the processor."""
    result = np.reciprocal(x)
    return result if x.dtype.kind == "f" else np.where(x == 0, np.zeros_like(result), result)


def nextafter(a, b):
    """NumPy's float16 loop ignores the sign of a zero to go towards."""
    result = np.nextafter(a, b)
    return np.where(a == b, np.asarray(b, result.dtype), result)


REFERENCES = {
    "floor_divide": floor_divide,
    "reciprocal": reciprocal,
    "nextafter": nextafter,
    "erf": lambda x: scipy.special.erf(x.astype(np.float64)).astype(np.exp(x).dtype),
    "round": lambda x: x if x.dtype.kind == "b" else np.round(x),  # The standard keeps the dtype.
}


def reference(name):
    return REFERENCES.get(name) or getattr(np, name)


@np.errstate(all="ignore")
def check_result(name, hosts, actual, note=""):
    """`actual` is what an op gave for the values in `hosts`."""
    expected = np.asarray(reference(name)(*hosts))
    note = f"{name} {note}"
    if name in ULPS and expected.dtype.kind == "f":
        exact = reference(name)(*(x.astype(expected.dtype).astype(np.longdouble) for x in hosts))
        assert_within_ulps(actual, exact, expected.dtype, ULPS[name], note)
    else:
        assert_same(actual, expected, note, signed_zeros=name not in ("maximum", "minimum"))


def run_fused(names, hosts, device):
    """Each op's result by its name. They share a few kernels, which spares compiling many."""
    fused = sw.fuse(lambda *xs: tuple(getattr(sw, name)(*xs[: arity(name)]) for name in names))
    results = fused(*(upload(x, device) for x in hosts))
    return {name: np.asarray(result) for name, result in zip(names, results, strict=True)}


def all_pairs(values):
    return [x.ravel() for x in np.meshgrid(values, values)]
