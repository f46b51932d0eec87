import math

from differential import ANY, BOOLS, COMPLEX, INTEGERS, MATRICES, SCALARS, Case, Row
from differential.ufuncs import FLOATS, GRIDS, binary, each, unary

HALF = (Case((9,), "float16"),)


def with_infinities(xp, x):
    return xp.where(x == 1, math.inf, xp.where(x == -2, -math.inf, x))


ROWS = [
    unary("fabs rint modf frexp spacing", ANY),
    unary("exp2 deg2rad radians rad2deg degrees sinc angle", ANY + HALF, 2),
    unary("exp2 rint sinc angle", COMPLEX, 16),
    unary("fabs", COMPLEX[:1] + BOOLS),
    unary("fix", ANY),
    unary("bitwise_count", INTEGERS + BOOLS + FLOATS[:1]),
    binary("fmod fmax fmin heaviside divmod", ANY + INTEGERS[1:2]),
    binary("float_power logaddexp2", ANY, 4),
    binary("lcm", INTEGERS + FLOATS[:1]),
    Row("fmod", lambda xp, x: each("fmod fmax heaviside float_power", "__call__", xp, x, 2), GRIDS),
    Row("fmin", lambda xp, x: (xp.fmin(0.5, x), xp.fmod([7, -7], x[0, :2])), GRIDS),
    Row("deg2rad", lambda xp, x: x * xp.deg2rad(90) + xp.fmax(1, 2.0) * xp.exp2(3), SCALARS),
    Row("divmod", lambda xp, x, y, z: xp.divmod(x, 3, y, z), GRIDS),
    Row("modf", lambda xp, x, y: xp.modf(x, out=(None, y)), FLOATS),
    Row("fmax", lambda xp, x, y: xp.fmax(x, 1, out=y, where=y > 0), GRIDS),
    Row("real imag", lambda xp, z: (xp.real(val=z), xp.imag(val=z)), COMPLEX),
    Row("angle", lambda xp, z: xp.angle(z, deg=True), COMPLEX, ulps=4),
    Row("round", lambda xp, x: [xp.round(x * 25, n) for n in (2, -1, -2)], ANY + COMPLEX),
    Row("around", lambda xp, x, y: (xp.around(x), xp.around(x, decimals=1, out=y)), GRIDS),
    Row("nan_to_num", lambda xp, x: xp.nan_to_num(with_infinities(xp, x)), FLOATS + COMPLEX),
    Row("nan_to_num", lambda xp, x: xp.nan_to_num(x / 0, nan=7, posinf=8, neginf=x), FLOATS),
    Row("nan_to_num", lambda xp, x: (xp.nan_to_num(x), xp.nan_to_num(x, False, 3)), MATRICES),
    Row(
        "real_if_close",
        lambda xp, z: [xp.real_if_close(z, tol) for tol in (100, 1e20)],
        COMPLEX + FLOATS[:1],
        fused=False,
    ),
    Row("clip", lambda xp, x, y: (xp.clip(x, a_min=0, a_max=2), xp.clip(x, None, 1, y))),
    Row("clip", lambda xp, x, y: xp.clip(x, -1.5, 2, y, casting="unsafe", where=y > 0), GRIDS),
]
