from differential import ANY, BOOLS, COMPLEX, CUBES, MATRICES, Row
from differential.ufuncs import FLOATS, GRIDS, unary

ROWS = [
    Row("sum", lambda xp, x: xp.sum(x, where=x > 0, initial=2), ANY + BOOLS, ulps=4),
    Row("sum", lambda xp, x, y: xp.sum(x, 0, None, y[:1], True), MATRICES[:3], ulps=4),
    Row("sum", lambda xp, x: xp.sum(a=x, axis=1, where=[True, False] * 3), MATRICES, ulps=4),
    Row("sum", lambda xp, x: xp.sum(x[0], where=x > 0), GRIDS[:1], raises=True),
    Row("prod", lambda xp, x: xp.prod(x, -1, "float64", where=x != 0, initial=3), ulps=4),
    Row("max", lambda xp, x: (xp.max(x, initial=4), xp.min(x, initial=1, where=x > -2))),
    Row("max", lambda xp, x: (xp.max(x, 1, initial=0), xp.min(x, 0, None, True, 2)), MATRICES),
    Row("max", lambda xp, x: xp.max(x, where=x > 0), GRIDS[:1], raises=True),
    unary("amax amin ptp", ANY),
    Row("ptp", lambda xp, x, y: xp.ptp(x, (0, 2), y[:1, :, :1], True), CUBES),
    Row("all", lambda xp, x: (xp.all(x, where=x > 0), xp.any(x, where=x < 1))),
    Row("any", lambda xp, x, y: (xp.any(x, 0, y[0]), xp.all(x, 1, None, True)), BOOLS),
    Row("argmax", lambda xp, x: (xp.argmax(a=x, axis=0), xp.argmin(x, 1, None)), MATRICES),
    Row("count_nonzero", lambda xp, x: xp.count_nonzero(a=x)),
    Row("mean", lambda xp, x: xp.mean(x, where=x.real > 0), ANY + COMPLEX + BOOLS, ulps=4),
    Row("mean", lambda xp, x: (xp.mean(x, 0, "float64"), xp.mean(x, 1, "int32")), GRIDS, ulps=4),
    Row("var", lambda xp, x: (xp.var(x, ddof=1), xp.std(x, None, "float64")), ulps=8),
    Row("var", lambda xp, x: xp.var(x, 0, ddof=1, where=x.real > -2), MATRICES + COMPLEX, ulps=8),
    Row("std", lambda xp, x: xp.std(x, 1, mean=x[:, :1], keepdims=True), FLOATS[:2], ulps=8),
    Row("std", lambda xp, x: xp.std(x, ddof=1, correction=1), GRIDS[:1], raises=True),
    unary("cumsum cumprod", ANY + BOOLS, 4),
    Row("cumsum", lambda xp, x, y: xp.cumsum(x, 1, x.dtype, y), MATRICES, ulps=4),
]
