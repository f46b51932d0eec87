from differential import ANY, BOOLS, COMPLEX, INTEGERS, MATRICES, Row
from differential.elementwise import with_infinities
from differential.ufuncs import FLOATS, each, unary

ROWS = [
    Row(
        "isclose", lambda xp, x, y: xp.isclose(x, y, 0.5, 1), ANY + COMPLEX + INTEGERS[1:2] + BOOLS
    ),
    Row("isclose", lambda xp, x: xp.isclose(x, x + 1e-7, equal_nan=True), FLOATS),
    Row("isclose", lambda xp, x: [xp.isclose(x / 0, y) for y in (x / 0, x, 0)], FLOATS[:2]),
    Row("allclose", lambda xp, x, y: (xp.allclose(x, x * 1.000001), xp.allclose(x, y))),
    Row("allclose", lambda xp, x: xp.allclose(x[0, :2], [1, 2], atol=9), MATRICES[:2]),
    Row("array_equal", lambda xp, x, y: [xp.array_equal(x, z) for z in (x, y, x[None], None)]),
    Row("array_equal", lambda xp, x: xp.array_equal(x, x, equal_nan=True), MATRICES),
    Row("array_equiv", lambda xp, x: [xp.array_equiv(x, z) for z in (x[None], x.T, 1)], MATRICES),
    Row(
        "isposinf isneginf",
        lambda xp, x: each("isposinf isneginf", "__call__", xp, with_infinities(xp, x)),
        ANY + COMPLEX[:1],
    ),
    unary("isreal iscomplex isrealobj iscomplexobj", ANY + COMPLEX),
]
