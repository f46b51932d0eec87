import numpy as np

from differential import ANY, BOOLS, COMPLEX, CUBES, INTEGERS, MATRICES, SCALARS, VECTORS, Case, Row

FLOATS = (MATRICES[0], MATRICES[2], *SCALARS, MATRICES[3])
LINES = (Case((13,), "float32", strided=True), Case((8,), "int32"), Case((11,), nan=True))
GRIDS = (Case((4, 5), "float32"), Case((4, 5), "int16", strided=True))


def each(names, method, xp, *arguments):
    return [getattr(getattr(xp, name), method)(*arguments) for name in names.split()]


def unary(names, cases, ulps=0):
    return Row(names, lambda xp, x: each(names, "__call__", xp, x), cases, ulps=ulps)


def binary(names, cases, ulps=0):
    return Row(names, lambda xp, x, y: each(names, "__call__", xp, x, y), cases, ulps=ulps)


ROWS = [
    unary("absolute conjugate", (*ANY, *COMPLEX), 2),
    unary("arccos arccosh arcsin arcsinh arctan arctanh cbrt", FLOATS, 4),
    unary("invert bitwise_not", INTEGERS + BOOLS),
    binary("mod true_divide", ANY),
    binary("arctan2 power", FLOATS, 4),
    binary("left_shift right_shift gcd", INTEGERS),
    Row("ldexp", lambda xp, x: (xp.ldexp(x, 3), xp.ldexp(x, xp.astype(x > 0, "int64") - 5))),
    Row("ldexp", lambda xp, x: xp.ldexp(x, 1.0), FLOATS[:1], raises=True),
    Row("i0", lambda xp, x: xp.i0(x * 3), FLOATS + INTEGERS[:1], ulps=16),
    Row(
        "ufunc",
        lambda xp: [
            (isinstance(f, xp.ufunc), f.nin, f.nout, f.nargs, f.identity, f.signature, f.__name__)
            for f in (getattr(xp, name) for name in sorted(vars(np)) if _is_plain_ufunc(name))
        ],
        fused=False,
    ),
    # Keywords
    Row("add", lambda xp, x, y: (xp.add(x, 1, y), xp.negative(y, out=(x,)), xp.add(x, y, None))),
    Row("add", lambda xp, x, y, z: xp.add(x, y, out=z, where=x > 0), ANY),
    Row("divide", lambda xp, x, y: xp.divide(1, x, out=y, where=x[:1] != 0), FLOATS[:2]),
    Row("add", lambda xp, x, y: xp.add(x[0], 2, out=y, where=False), MATRICES[:2]),
    Row("add", lambda xp, x, y: xp.add(x, y, out=y, where=x), MATRICES[:2], raises=True),
    Row("add", lambda xp, x, y: (xp.add(x, y, dtype="float32"), xp.add(x, 2, dtype=x.dtype))),
    Row("add", lambda xp, x, y: xp.add(x, y, dtype="int8"), (*INTEGERS, FLOATS[0])),
    Row("add", lambda xp, x: xp.add(x, 1.5, dtype="int16", casting="unsafe"), GRIDS),
    Row("add", lambda xp, x: xp.add(x, 1.5, dtype="int16"), GRIDS[1:], raises=True),
    Row("add", lambda xp, x: xp.add(x, x, dtype="float32", casting="safe"), (*GRIDS, LINES[2])),
    Row("add", lambda xp, x: xp.add(x, x > 0, casting="no"), (*BOOLS, GRIDS[0])),
    Row("multiply", lambda xp, x: xp.multiply(x, 1.5, out=x, casting="unsafe"), GRIDS),
    Row("multiply", lambda xp, x: xp.multiply(x, 1.5, x), GRIDS),
    Row("sqrt", lambda xp, x: xp.sqrt(x, dtype="int32"), GRIDS, raises=True),
    Row("less", lambda xp, x, y: xp.less(x, y, dtype=bool), GRIDS),
    Row("abs", lambda xp, x: xp.abs(x, dtype="float32"), COMPLEX, ulps=2),
    Row("matmul", lambda xp, x, y: xp.matmul(x, x, y, dtype="int64"), MATRICES[1:2]),
    Row("vecdot", lambda xp, x, y: xp.vecdot(x, y, axis=0, dtype="float64"), GRIDS, ulps=2),
    # Methods
    Row("add", lambda xp, x: each("add multiply maximum logical_or", "reduce", xp, x), ulps=4),
    Row("add", lambda xp, x: each("add multiply", "reduce", xp, x, None, bool), GRIDS + BOOLS),
    Row("fmax", lambda xp, x: each("fmax hypot logaddexp", "reduce", xp, x, -1), FLOATS, ulps=4),
    Row(
        "bitwise_and",
        lambda xp, x: each("bitwise_and bitwise_xor gcd logical_xor", "reduce", xp, x),
        INTEGERS,
    ),
    Row("bitwise_or", lambda xp, x: xp.bitwise_or.reduce(x, (2, 0), keepdims=True), CUBES),
    Row("bitwise_and", lambda xp, x: xp.bitwise_and.reduce(x, None, where=x > 2), INTEGERS),
    Row("fmin", lambda xp, x: xp.fmin.reduce(x, initial=2, where=x != 1), MATRICES),
    Row("subtract", lambda xp, x: each("subtract divide", "reduce", xp, x), MATRICES),
    Row("subtract", lambda xp, x: xp.subtract.reduce(x, -1, initial=3), VECTORS),
    Row("subtract", lambda xp, x: xp.subtract.reduce(x, None), GRIDS[:1], raises=True),
    Row("equal", lambda xp, x: xp.equal.reduce(x), (*BOOLS, GRIDS[0])),
    Row("sqrt", lambda xp, x: xp.sqrt.reduce(x), GRIDS[:1], raises=True),
    Row("add", lambda xp, x: each("add multiply", "accumulate", xp, x, -1), ulps=4),
    Row("maximum", lambda xp, x: each("maximum fmin logical_and", "accumulate", xp, x), LINES),
    Row("minimum", lambda xp, x, y: xp.minimum.accumulate(x, 1, out=y), MATRICES),
    Row("subtract", lambda xp, x: xp.subtract.accumulate(x), MATRICES),
    Row("add", lambda xp, x: xp.add.reduceat(x, [0, 7, 1, 1, 6, 3]), LINES, ulps=4),
    Row("maximum", lambda xp, x: xp.maximum.reduceat(x, [0, 2, 3], axis=1), MATRICES),
    Row("add", lambda xp, x: xp.add.reduceat(x, [-1]), LINES[:1], raises=True),
    Row("add", lambda xp, x: xp.add.reduceat(x, [0, 13]), LINES[:1], raises=True),
    Row("subtract", lambda xp, x, y: each("subtract less", "outer", xp, x, y)),
    Row("add", lambda xp, x: xp.add.at(x, [0, -1, 0, 2], 3), LINES + GRIDS, ulps=2),
    Row("add", lambda xp, x, y: xp.add.at(x, ([0, 3, -4], [1, -1, 1]), y[0, :3]), GRIDS, ulps=2),
    Row("subtract", lambda xp, x, y: xp.subtract.at(x, (..., [1, 1]), y[:, :2]), GRIDS, ulps=2),
    Row("add", lambda xp, x: xp.add.at(x, [1, 1], [-3, 300]), INTEGERS[1:2]),
    Row("add", lambda xp, x: xp.add.at(x, (), 1), SCALARS),
    Row("add", lambda xp, x: xp.add.at(x, [], 1), LINES[:1]),
    Row("add", lambda xp, x: xp.add.at(x, x > 0, 1), GRIDS, fused=False),
    Row("add", lambda xp, x: xp.add.at(x, [1, 1], -1.5), LINES[1:2], fused=False),
    Row("add", lambda xp, x: xp.add.at(x, ([0], [5]), 1), GRIDS, raises=True),
    Row("maximum", lambda xp, x, y: xp.maximum.at(x, [2, 7, 2, 2, -len(x) + 2, 0], y[:6]), LINES),
    Row("multiply", lambda xp, x, y: xp.multiply.at(x, [1, 1, 3], y[:3]), GRIDS, ulps=2),
    Row("floor_divide", lambda xp, x: xp.floor_divide.at(x, [1, 0, 1], 2), LINES, fused=False),
    Row("negative", lambda xp, x: xp.negative.at(x, ([0, 1, 0], 2)), GRIDS, fused=False),
    Row("float_power", lambda xp: xp.float_power(np.float32(2), np.float32(0.5)), ulps=1),
]


def _is_plain_ufunc(name):
    """Those that NumPy and the standard name alike."""
    function = getattr(np, name)
    others = ("absolute", "arc", "conjugate", "invert", "left_", "right_", "power", "degrees")
    is_named_alike = function.__name__ == name if isinstance(function, np.ufunc) else False
    return is_named_alike and not name.startswith((*others, "radians", "isnat"))
