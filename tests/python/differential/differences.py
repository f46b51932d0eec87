from differential import MATRICES, VECTORS, Row

ROWS = [
    Row("diff", lambda xp, x: xp.diff(a=x, prepend=0, append=[1, 2]), VECTORS[1:3]),
    Row("ediff1d", lambda xp, x: (xp.ediff1d(x), xp.ediff1d(x, [1, 2], 3))),
    Row("ediff1d", lambda xp, x: xp.ediff1d(x, to_begin=0.5), VECTORS),
    Row("unwrap", lambda xp, x: xp.unwrap(x * 2), ulps=4),
    Row("unwrap", lambda xp, x: [xp.unwrap(x, axis=0, period=n) for n in (4, 5)], MATRICES, ulps=4),
    Row("unwrap", lambda xp, x: xp.unwrap(x * 2, 7.0), VECTORS, ulps=4),
]
