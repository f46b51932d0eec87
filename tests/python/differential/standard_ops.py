"""The standard's ops under their own names. Their accuracy and special values have other tests."""

from differential import ANY, INTEGERS, Row

# At rank 0 and when empty, and strided, with NaN and with integers.
CASES = (*ANY[:4], ANY[-1])
EXACT = (
    "ceil conj floor imag isfinite isinf isnan logical_not positive real sign signbit square trunc"
)
ROUNDED = (
    "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh"
)
EXACT_PAIRS = (
    "copysign greater greater_equal less_equal not_equal logical_and logical_or logical_xor "
    "nextafter remainder"
)


def unary(name, *args, **options):
    return Row(name, lambda xp, x: getattr(xp, name)(x), *args, **options)


def binary(name, *args, **options):
    return Row(name, lambda xp, x, y: getattr(xp, name)(x, y), *args, **options)


ROWS = [
    *(unary(name, CASES) for name in EXACT.split()),
    *(unary(name, CASES, ulps=4) for name in ROUNDED.split()),
    *(binary(name, CASES) for name in EXACT_PAIRS.split()),
    *(binary(name, CASES, ulps=4) for name in ("atan2", "hypot", "logaddexp")),
    *(binary(f"bitwise_{name}", INTEGERS) for name in ("xor", "left_shift", "right_shift")),
    unary("bitwise_invert", INTEGERS),
    Row("pow reciprocal", lambda xp, x, y: (xp.pow(x, abs(y)), xp.reciprocal(abs(x) + 1)), ulps=4),
    Row("min argmin", lambda xp, x: (xp.min(x), xp.argmin(x))),
    Row("argsort", lambda xp, x: xp.argsort(x[None], stable=True)),
    Row("cumulative_sum", lambda xp, x: xp.cumulative_sum(x[None], axis=-1), ulps=4),
    Row("cumulative_prod", lambda xp, x: xp.cumulative_prod(x[None], axis=-1), ulps=4),
]
