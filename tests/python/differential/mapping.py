import math

from differential import CUBES, MATRICES, VECTORS, Row


def larger(a, b, by=1):
    return a * by if a > b else b * by


def over_rows(xp):
    return xp.vectorize(lambda row, v: (row * v, row.max()), signature="(n),(n)->(n),()")


ROWS = [
    Row("apply_along_axis", lambda xp, x: xp.apply_along_axis(xp.max, 0, x)),
    Row("apply_along_axis", lambda xp, x: xp.apply_along_axis(xp.diag, -2, x, k=1), CUBES),
    Row(
        "apply_along_axis", lambda xp, x: xp.apply_along_axis(lambda v: [len(v), 1], 1, x), MATRICES
    ),
    Row("apply_over_axes", lambda xp, x: xp.apply_over_axes(xp.max, x, [0, -1]), CUBES),
    Row("vectorize", lambda xp, x, y: xp.vectorize(larger)(x, y, by=[2]), VECTORS[1:], fused=False),
    Row("vectorize", lambda xp, x: xp.vectorize(larger, [float])(x, 1), fused=False),
    Row("vectorize", lambda xp, x: xp.vectorize(otypes=[float, int])(math.frexp)(x), fused=False),
    Row(
        "vectorize", lambda xp, x: xp.vectorize(max, excluded={1})(x, 0), VECTORS[1:2], fused=False
    ),
    Row("vectorize", lambda xp, x, y: over_rows(xp)(x, y[0]), MATRICES),
    Row("vectorize", lambda xp, x: over_rows(xp)(x, x[0, :1]), MATRICES[:1], raises=True),
    Row(
        "frompyfunc",
        lambda xp, x: xp.frompyfunc(larger, 2, 1)(x, 1).astype(float),
        VECTORS,
        fused=False,
    ),
    Row(
        "apply_along_axis",
        lambda xp, x, y: xp.apply_along_axis(xp.negative, 1, x, out=y[0]),
        MATRICES[:2],
    ),
]
