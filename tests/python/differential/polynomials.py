from differential import COMPLEX, VECTORS, Case, Row

SAMPLES = (Case((7,)), Case((6, 2), "int32", strided=True))


def _points(xp, y):
    return xp.linspace(-1, 2, len(y), device=y.device)


ROWS = [
    Row("polyval", lambda xp, x: (xp.polyval([2, 0, -1], x), xp.polyval([], x))),
    Row("polyval", lambda xp, x, y: (xp.polyval(x, y), xp.polyval(x, 0.5)), VECTORS),
    Row("polyadd polysub", lambda xp, x, y: (xp.polyadd(x, y[:3]), xp.polysub(2, x)), VECTORS),
    Row("polymul", lambda xp, x, y: xp.polymul(x, y[:3]), VECTORS, fused=False, ulps=4),
    Row("polymul", lambda xp: (xp.polymul([0, 1, 2], [3, 0]), xp.polymul(0, [1, 2])), fused=False),
    Row("polydiv", lambda xp, x: xp.polydiv(x, [2, 1, 3]), VECTORS[:3], fused=False, ulps=4),
    Row(
        "polydiv", lambda xp: (xp.polydiv([1, 0, -1], [1, 1]), xp.polydiv([3], [1, 1])), fused=False
    ),
    Row("polyder", lambda xp, x: [xp.polyder(x, m) for m in (0, 1, 2, 9)], VECTORS),
    Row(
        "polyint",
        lambda xp, x: (xp.polyint(x), xp.polyint(x, 2, [1, 2]), xp.polyint(x, 2, 3)),
        VECTORS,
    ),
    Row("polyint", lambda xp, x: xp.polyint(x, 3, [1, 2]), VECTORS[:1], raises=True),
    Row("polyfit", lambda xp, y: xp.polyfit(_points(xp, y), y, 2), SAMPLES, fused=False, ulps=200),
    Row(
        "polyfit",
        lambda xp, y: (
            xp.polyfit(x := _points(xp, y), y, 1, full=True),
            xp.polyfit(x, y, 1, w=x + 3, cov=True),
            xp.polyfit(x, y, 0, cov="unscaled"),
        ),
        SAMPLES,
        fused=False,
        ulps=200,
    ),
    Row("polyfit", lambda xp, x: xp.polyfit(x, x[1:], 1), VECTORS[:1], raises=True),
    Row("poly", lambda xp, x: xp.poly(x), VECTORS, ulps=8),
    Row(
        "poly",
        lambda xp, x: (xp.poly(x), xp.poly(xp.r_[x, x.conj()])),
        COMPLEX[1:],
        fused=False,
        ulps=16,
    ),
    Row(
        "poly",
        lambda xp, x: xp.poly(xp.outer(x, x + 1)[:3, :3] + xp.diag(x[:3])),
        VECTORS[:1],
        fused=False,
        ulps=64,
    ),
    Row("poly", lambda xp: xp.poly([[0, 1], [-1, 0]]), fused=False, ulps=4),
    Row("poly", lambda xp: xp.poly([[0, 1, 2], [-1, 0, 3]]), raises=True),
    Row(
        "roots",
        lambda xp: [
            xp.sort(xp.roots(p)) for p in ([0, 1, -3, 2, 0], [1, 2, 5], [1j, 2], [3, 0], [0], [4])
        ],
        fused=False,
        ulps=8,
    ),
    Row("roots", lambda xp, x: xp.roots(xp.stack([x, x])), VECTORS[:1], raises=True),
]
