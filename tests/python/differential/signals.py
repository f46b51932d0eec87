from differential import ANY, BOOLS, COMPLEX, CUBES, INTEGERS, MATRICES, VECTORS, Case, Row

SIGNALS = (*VECTORS, COMPLEX[1], INTEGERS[1], Case((9,), "bool"), Case((6,), "float16"))
GRIDS = (*MATRICES, COMPLEX[0], Case((3, 8), "float16"))
KNOTS = [-3, -1, 0, 0, 2.5, 4]


def in_all_modes(name, short):
    def function(xp, x, y):
        pairs = (x, y[:short]), (y[:short], x)
        return [getattr(xp, name)(*pair, mode) for pair in pairs for mode in ("full", "same", 0)]

    return Row(name, function, SIGNALS, ulps=4)


def uneven(xp, x, axis):
    return xp.arange(x.shape[axis], device=x.device) ** 2


ROWS = [
    Row("interp", lambda xp, x: xp.interp(x, KNOTS, [5, 1, 2, 7, 0, 3]), (*ANY, *BOOLS), ulps=1),
    Row("interp", lambda xp, x, y: xp.interp(x, KNOTS, y[:6], -9, right=x[0]), VECTORS, ulps=1),
    Row("interp", lambda xp, x: xp.interp(x, [-1, 1, 3], [1j, 2, 3 - 1j], 4j), ulps=2),
    Row("interp", lambda xp, x: xp.interp(x, [7, -1.5, 0.5], [1, 2, 4], period=-3), ulps=4),
    Row("interp", lambda xp, x: (xp.interp(x, [1], [2], 0, 5), xp.interp(x, [1], [2], period=2))),
    Row("interp", lambda xp, x: xp.interp(0.5, xp.sort(x), x), VECTORS, ulps=1),
    Row("interp", lambda xp, x: xp.interp(x, [0, 1], [2, 3], period=0), VECTORS[:1], raises=True),
    Row("interp", lambda xp, x: xp.interp(x, [0, 1], [2]), VECTORS[:1], raises=True),
    Row("interp", lambda xp, x: xp.interp(x, [0, 1], [2, 3]), COMPLEX, raises=True),
    *(in_all_modes(name, short) for name in ("convolve", "correlate") for short in (4, 9)),
    Row(
        "convolve", lambda xp, x: (xp.convolve(x, [1, 0.5, 2]), xp.convolve(3, x)), VECTORS, ulps=4
    ),
    Row("correlate", lambda xp, x: (xp.correlate(x, x), xp.correlate(x, [1j], 2)), VECTORS, ulps=4),
    Row("convolve", lambda xp, x: xp.convolve(x, x), MATRICES[:1], raises=True),
    Row("convolve", lambda xp, x: xp.convolve(x, x, "wrap"), VECTORS[:1], raises=True),
    Row("gradient", lambda xp, x: xp.gradient(x), (*ANY, *BOOLS, *INTEGERS, *COMPLEX), ulps=1),
    Row("gradient", lambda xp, x: xp.gradient(x, 0.3, edge_order=2), GRIDS + VECTORS, ulps=8),
    Row("gradient", lambda xp, x: xp.gradient(x, 2, uneven(xp, x, 1)), GRIDS, ulps=8),
    Row(
        "gradient",
        lambda xp, x: xp.gradient(x, uneven(xp, x, 0) / -3, axis=0, edge_order=2),
        GRIDS,
        ulps=8,
    ),
    Row("gradient", lambda xp, x: xp.gradient(x, list(range(0, 2 * len(x), 2))), VECTORS),
    Row(
        "gradient",
        lambda xp, x: (xp.gradient(x, 2, 4, axis=(2, 0)), xp.gradient(x, axis=(0,))),
        CUBES,
    ),
    Row("gradient", lambda xp, x: xp.gradient(x, [0, 1, 2]), VECTORS[:1] + GRIDS[:1], raises=True),
    Row("gradient", lambda xp, x: xp.gradient(x, edge_order=3), VECTORS[:1], raises=True),
    Row("gradient", lambda xp, x: xp.gradient(x[:2], edge_order=2), VECTORS[:1], raises=True),
    Row("trapezoid", lambda xp, x: (xp.trapezoid(x), xp.trapezoid(x, dx=0.3, axis=0)), ulps=8),
    Row("trapezoid", lambda xp, x, y: xp.trapezoid(x, y), (*VECTORS, *GRIDS[:5]), ulps=16),
    Row("trapezoid", lambda xp, x, y: xp.trapezoid(x, y[:, 0], axis=0), MATRICES, ulps=16),
]
