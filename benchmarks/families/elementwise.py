"""Ops that compute each element by itself, on operands of every layout."""

from collections.abc import Callable

from families.form import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    Draw,
    Inputs,
    Spelling,
    arrays,
    calls,
    forms,
    suffixed,
)

one, two = arrays("x"), arrays("x y")


def with_number(low: int, high: int) -> Callable[[Draw], Inputs]:
    return lambda d: {**one(d), "k": d.between(low, high)}


def with_array(low: int, high: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        x = one(d)["x"]
        return {"x": x, "y": d.array(x.shape, low, high)}

    return inputs


def dividends(d: Draw) -> Inputs:
    return {"x": d.array(d.size, -(2**30), 2**30), "k": d.between(3, 120)}


def with_mask(d: Draw) -> Inputs:
    pair = two(d)
    return {**pair, "m": d.mask(pair["x"].shape, d.choice([0.05, 0.5, 0.95]))}


def to_cast(targets: tuple[str, ...]) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        others = [name for name in targets if name != d.dtype]
        return {"x": d.array(d.size, 0, 100), "to": d.choice(others)}

    return inputs


def mixed(d: Draw) -> Inputs:
    return {"x": d.array(d.size), "y": d.rng.random(d.size)}


def row_and_column(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        rows, length = d.rows(shortest, longest)
        return {"x": d.array((rows, length)), "row": d.array(length), "column": d.array((rows, 1))}

    return inputs


def channels(d: Draw) -> Inputs:
    shape = d.shape(4)
    kept = d.choice([(1,), (0, 2), (1, 3), (0, 3)])
    scales = tuple(side if axis in kept else 1 for axis, side in enumerate(shape))
    return {"x": d.array(shape), "y": d.array(scales)}


def stepped(d: Draw) -> Inputs:
    return {"x": d.array(d.size), "k": d.between(2, 9)}


def narrow(d: Draw) -> Inputs:
    return {"x": d.array(d.rows(3, 12))}


def crossed(d: Draw) -> Inputs:
    shape = d.shape(2)
    return {"x": d.array(shape), "y": d.array(shape[::-1])}


CAST: Spelling = ("xp.astype(x, xp.{to})", "x.to(xp.{to})")
BROADCASTS: dict[str, Spelling] = {"row": "x + row", "column": "x * column", "both": "column + row"}
REVERSED: dict[str, Spelling] = {
    "reversed": ("x[::-1] + y", "x.flip(0) + y"),
    "reversed-rows": ("x[..., ::-1] * y", "x.flip(-1) * y"),
}

FAMILIES = {
    "arithmetic": [
        *forms(two, NUMBERS, {"add": "x + y", "subtract": "x - y", "multiply": "x * y"}),
        *forms(with_number(2, 9), NUMBERS, {"add-number": "x + {k}", "scale": "x * {k}"}),
        *forms(one, SIGNED + INEXACT, {"negative": "-x", **calls("x", "abs square")}),
        *forms(two, REALS, calls("x, y", "maximum minimum")),
        *forms(one, FLOATS, calls("x", "floor round sign")),
        *forms(two, NUMBERS, {"add-in-place": "x += y; x"}, in_place=True),
        *forms(mixed, REALS, {"add-float64": "x + y"}),
    ],
    "compare": [
        *forms(two, ALL, {"equal": "x == y", "not-equal": "x != y"}),
        *forms(two, REALS, {"less": "x < y"}),
        *forms(with_number(1, 50), REALS, {"greater-number": "x > {k}"}),
        *forms(one, INEXACT, calls("x", "isnan isfinite")),
        *forms(two, BOOL + REALS, calls("x, y", "logical_and logical_or")),
    ],
    "bits": [
        *forms(two, BOOL + INTEGERS, {"and": "x & y", "or": "x | y", "xor": "x ^ y"}),
        *forms(one, BOOL + INTEGERS, {"invert": "~x"}),
        *forms(
            with_number(1, 7), INTEGERS, {"left-number": "x << {k}", "right-number": "x >> {k}"}
        ),
        *forms(with_array(0, 7), INTEGERS, {"left": "x << y", "right": "x >> y"}),
    ],
    "divide": [
        *forms(with_array(1, 100), NUMBERS, {"true": "x / y"}),
        *forms(with_number(3, 120), NUMBERS, {"true-number": "x / {k}"}),
        *forms(with_array(1, 100), REALS, {"floor": "x // y", "remainder": "x % y"}),
        *forms(dividends, INTEGERS, {"floor-number": "x // {k}", "remainder-number": "x % {k}"}),
        *forms(with_number(3, 50), FLOATS, {"remainder-float": "x % {k}.5"}),
    ],
    "power": [
        *forms(arrays("x y", 0.5, 4), REALS, {"array": "x ** y"}),
        *forms(arrays("x", 0.5, 4), NUMBERS, {"square": "x ** 2", "cube": "x ** 3"}),
        *forms(arrays("x", 0.5, 4), FLOATS, {"fraction": "x ** 1.7", "of-number": "2.5 ** x"}),
    ],
    "elementary": [
        *forms(arrays("x", -5, 5), INEXACT, calls("x", "exp sin cos tanh")),
        *forms(arrays("x", 0.01, 100), INEXACT, calls("x", "log sqrt reciprocal")),
        *forms(arrays("x", -0.99, 0.99), FLOATS, calls("x", "tan asin atan sinh expm1 log1p")),
        *forms(arrays("x", 0.01, 100), FLOATS, calls("x", "log2 log10")),
        *forms(two, FLOATS, calls("x, y", "atan2 hypot logaddexp")),
    ],
    "cast": [
        *forms(to_cast(FLOATS), BOOL + REALS, {"to-float": CAST}),
        *forms(to_cast(INTEGERS), BOOL + REALS, {"to-integer": CAST}),
        *forms(to_cast(BOOL), NUMBERS, {"to-bool": CAST}),
        *forms(to_cast(COMPLEX), INEXACT, {"to-complex": CAST}),
        *forms(one, ALL, {"copy": ("xp.copy(x)", "x.clone()")}),
    ],
    "where": [
        *forms(with_mask, ALL, {"arrays": "xp.where(m, x, y)"}),
        *forms(with_mask, REALS, {"number": "xp.where(m, x, 0)"}),
        *forms(with_number(20, 90), REALS, {"clip": "xp.clip(x, 5, {k})"}),
    ],
    "broadcast": [
        *forms(row_and_column(2, 16), NUMBERS, suffixed(BROADCASTS, "short")),
        *forms(row_and_column(17, 5000), NUMBERS, suffixed(BROADCASTS, "long")),
        *forms(channels, NUMBERS, {"rank-4": "x * y"}),
    ],
    "strided": [
        *forms(stepped, NUMBERS, {"step": "x[::{k}] * 3"}),
        *forms(narrow, NUMBERS, {"columns": "x[:, 0] + x[:, 2]", "narrow": "x[:, 1:] - x[:, :-1]"}),
        *forms(arrays("x y", rank=3), NUMBERS, {"inner": "x[1:, 1:, 1:] + y[:-1, :-1, :-1]"}),
        *forms(arrays("x", rank=2), NUMBERS, {"subsampled": "x[::2, ::2] + 1"}),
        *forms(two, NUMBERS, REVERSED),
        *forms(crossed, NUMBERS, {"mixed-order": "x + y.T"}),
        *forms(stepped, ALL, {"fill": "x[::{k}] = 1; x"}, in_place=True),
    ],
}
