"""The real elementwise functions, their references and bounds, and the arguments that try them."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[Any]
type DType = np.dtype[Any]
type Sampler = Callable[[np.random.Generator, DType, int], list[Floats]]

PI = 4 * np.arctan(np.longdouble(1))


def widen(x: Floats) -> Floats:
    """To a type whose own rounding errors are too small to show."""
    if x.dtype == np.float32:
        return x.astype(np.float64)
    if np.finfo(np.longdouble).nmant < 63:
        raise NotImplementedError("measuring float64 needs a wider long double than this one")
    return x.astype(np.longdouble)


def edges(dtype: DType) -> Floats:
    """Special values and the ends of the range, with both signs."""
    info = np.finfo(dtype)
    points = [0, 0.5, 1, 2, 3, 10, 1 / info.eps, 2 / info.eps, info.tiny, 1 / info.tiny, info.max]
    near = around(np.array([*points, np.sqrt(info.max), np.sqrt(info.tiny)], dtype), 1)
    return np.concatenate([near, -near, np.array([np.nan], dtype)])


def around(points: Floats, steps: int) -> Floats:
    """Nonnegative numbers and their neighbours, up to infinity."""
    words = points.view(f"i{points.itemsize}")
    infinity = np.array(np.inf, points.dtype).view(words.dtype)
    near = words[:, None] + np.arange(-steps, steps + 1, dtype=words.dtype)
    return np.asarray(np.clip(near, 0, infinity).ravel().view(points.dtype))


def any_floats(rng: np.random.Generator, dtype: DType, count: int) -> Floats:
    return np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)


def subnormals(rng: np.random.Generator, dtype: DType, count: int) -> Floats:
    info = np.finfo(dtype)
    return np.asarray(np.exp2(rng.uniform(-info.nmant, 3, count)) * float(info.tiny))


def join(rng: np.random.Generator, dtype: DType, parts: list[Floats]) -> Floats:
    """With random signs."""
    values = np.concatenate([part.astype(dtype) for part in parts])
    return np.where(rng.random(len(values)) < 0.5, values, -values)


def numbers(rng: np.random.Generator, dtype: DType, count: int) -> list[Floats]:
    """The whole range, and densely where functions change their ways or come near a limit."""
    info = np.finfo(dtype)
    n = count // 8
    limits = np.abs(np.log(np.array([info.max, info.tiny, info.smallest_subnormal], dtype)))
    turns = np.array([0.5, 1, 2, 2**0.5, 0.5**0.5, *limits, np.arccosh(info.max)], dtype)
    parts = [
        any_floats(rng, dtype, n),
        subnormals(rng, dtype, n // 8),
        around(turns, min(n // 16, 500)),
        1 + np.exp2(rng.uniform(-info.nmant, 0, n // 2)) * rng.uniform(-1, 1, n // 2),
        np.exp2(rng.uniform(-64, 64, n)),
        *(rng.uniform(0, limit, n) for limit in (1, 1, 2, 8, limits[2] + 1)),
    ]
    return [np.concatenate([edges(dtype), join(rng, dtype, parts)])]


def nearest_to_quarter_turns(dtype: DType) -> Floats:
    """For each exponent, the floats that continued fractions find nearest to a k pi / 2."""
    info = np.finfo(dtype)
    one = 1 << 1400
    # Machin's formula, in integers.
    quarter_pi = sum(
        weight * (-1) ** k * (one // (base ** (2 * k + 1) * (2 * k + 1)))
        for weight, base in ((4, 5), (-1, 239))
        for k in range(310)
    )
    found = []
    for exponent in range(-info.nmant, info.maxexp - info.nmant):
        divisor = 2 * quarter_pi << max(-exponent, 0)
        rest = (one << max(exponent, 0)) % divisor
        previous, significand = 0, 1
        while (following := divisor // rest * significand + previous) < 2 << info.nmant:
            previous, significand = significand, following
            divisor, rest = rest, divisor % rest
        found += [np.ldexp(float(m), exponent) for m in (previous, significand)]
    return np.array(found, dtype)


def angles(rng: np.random.Generator, dtype: DType, count: int) -> list[Floats]:
    n = count // 8
    multiples = np.round(np.exp2(rng.uniform(0, 30, n // 3))) * (PI / 2)
    parts = [
        nearest_to_quarter_turns(dtype),
        around(multiples.astype(dtype), 1),
        np.exp2(rng.uniform(0, 40, 3 * n)),
    ]
    return [np.concatenate([*numbers(rng, dtype, 4 * n), join(rng, dtype, parts)])]


def with_edges(x: Floats, y: Floats) -> list[Floats]:
    first, second = np.meshgrid(edges(x.dtype), edges(x.dtype))
    return [np.concatenate([first.ravel(), x]), np.concatenate([second.ravel(), y])]


def pairs(rng: np.random.Generator, dtype: DType, count: int) -> list[Floats]:
    """Half of them are unrelated, and half are of like size."""
    (x,) = numbers(rng, dtype, count // 2)
    y = join(rng, dtype, [rng.permutation(x), x * np.exp2(rng.uniform(-3, 3, len(x)))])
    return with_edges(np.tile(x, 2), y)


def powers(rng: np.random.Generator, dtype: DType, count: int) -> list[Floats]:
    """Most have results all over the finite range, where the logarithm's error counts most."""
    (x,) = numbers(rng, dtype, count // 3)
    size = np.log(np.abs(x).astype(np.float64))
    y = rng.uniform(-1, 1, len(x)) * np.log(np.finfo(dtype).smallest_subnormal) / size
    exponents = join(rng, dtype, [y, np.round(y), rng.permutation(x)])
    return with_edges(np.concatenate([np.abs(x), x, x]), exponents)


def logarithms(rng: np.random.Generator, dtype: DType, count: int) -> list[Floats]:
    """Without the pairs for which logaddexp cancels so much that the reference is no judge."""
    x, y = pairs(rng, dtype, count)
    cancels = np.abs(np.logaddexp(x, y)) < np.abs(np.maximum(x, y)) / 64
    return [x[~cancels], y[~cancels]]


def erf(x: Floats) -> Floats:
    """By a series whose terms are all positive, since NumPy has no erf."""
    x = np.clip(x, -6.5, 6.5)
    result = np.empty_like(x)
    for part, terms in ((np.abs(x) < 1, 24), (~(np.abs(x) < 1), 130)):
        square = x[part] ** 2
        series = np.ones_like(square)
        for k in range(terms, 0, -1):
            series = 1 + series * square / (k + 0.5)
        result[part] = x[part] * series * np.exp(-square) * (2 / np.sqrt(PI))
    return result


def i0(x: Floats) -> Floats:
    """By its power series alone, since NumPy's is no better than float64. It overflows by 720."""
    result = np.empty_like(x)
    for part, terms in ((np.abs(x) < 10, 30), (~(np.abs(x) < 10), 520)):
        square = np.clip(x[part], -720, 720) ** 2 / 4
        series = np.ones_like(square)
        for k in range(terms, 0, -1):
            series = 1 + series * square / k**2
        result[part] = series
    return result


@dataclasses.dataclass(frozen=True)
class Function:
    reference: Callable[..., Floats]
    sampler: Sampler = numbers
    bound: float = 4  # in ULP; 0 means the correctly rounded result
    # A value on the way to the result that is lost where subnormals are flushed.
    intermediate: Callable[..., Floats] | None = None

    def expected(self, operands: list[Floats]) -> Floats:
        return self.reference(*(x if self.bound == 0 else widen(x) for x in operands))


FUNCTIONS = {
    "add": Function(np.add, pairs, 0),
    "subtract": Function(np.subtract, pairs, 0),
    "multiply": Function(np.multiply, pairs, 0),
    "divide": Function(np.divide, pairs, 0),
    "remainder": Function(np.remainder, pairs, 0, np.fmod),
    "reciprocal": Function(np.reciprocal, bound=0),
    "sqrt": Function(np.sqrt, bound=0),
    "pow": Function(np.power, powers, 16),
    "cbrt": Function(np.cbrt),
    "hypot": Function(np.hypot, pairs),
    "exp": Function(np.exp),
    "expm1": Function(np.expm1),
    "log": Function(np.log),
    "log1p": Function(np.log1p),
    "log2": Function(np.log2),
    "log10": Function(np.log10),
    "logaddexp": Function(np.logaddexp, logarithms, 4, lambda x, y: np.exp(-np.abs(x - y))),
    "sin": Function(np.sin, angles),
    "cos": Function(np.cos, angles),
    "tan": Function(np.tan, angles),
    "asin": Function(np.arcsin),
    "acos": Function(np.arccos),
    "atan": Function(np.arctan),
    "atan2": Function(np.arctan2, pairs),
    "sinh": Function(np.sinh),
    "cosh": Function(np.cosh),
    "tanh": Function(np.tanh),
    "asinh": Function(np.arcsinh),
    "acosh": Function(np.arccosh),
    "atanh": Function(np.arctanh),
    "erf": Function(erf),
    "i0": Function(i0, bound=16),
}
