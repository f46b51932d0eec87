from differential import INTEGERS, MATRICES, VECTORS, Row

DOUBLES = VECTORS[2:]

ROWS = [
    Row("arange", lambda xp: (xp.arange(stop=3), xp.arange(1, 2, 0.25), xp.arange(stop=5, step=2))),
    Row("arange", lambda xp, x: xp.arange(3, like=x), VECTORS[:1]),
    Row("linspace", lambda xp: (xp.linspace(0, 1), xp.linspace(0, 1, 4, False))),
    Row("linspace", lambda xp: [xp.linspace(2, 3, n, retstep=True) for n in (0, 1, 5)]),
    Row("linspace", lambda xp: xp.linspace(0, 9, 4, False, True, int)),
    Row("linspace", lambda xp, x: xp.linspace(x, 7, 3, retstep=True, axis=-1), ulps=4),
    Row("linspace", lambda xp: xp.linspace([0, 1], [2, 5], 3)),
    Row("linspace", lambda xp: xp.linspace(0, 1, -1), raises=True),
    Row("logspace", lambda xp: (xp.logspace(-1, 2), xp.logspace(0, 3, 3, False, 2)), ulps=4),
    Row("logspace", lambda xp: xp.logspace(0, 5, 6, dtype=int)),
    Row("logspace", lambda xp, x: xp.logspace(0, 1, 3, base=abs(x), axis=-1), DOUBLES, ulps=4),
    Row("geomspace", lambda xp: [xp.geomspace(-2, -50, n) for n in (0, 1, 2, 5)], ulps=8),
    Row("geomspace", lambda xp: xp.geomspace(1j, 100j, 4, endpoint=False), ulps=8),
    Row("geomspace", lambda xp, x: xp.geomspace(abs(x) + 1, 9, 3, axis=-1), MATRICES, ulps=8),
    Row("geomspace", lambda xp: xp.geomspace(0, 1), raises=True),
    Row("meshgrid", lambda xp, x: xp.meshgrid(x, [1, 2], x[:3], sparse=True), VECTORS),
    Row("meshgrid", lambda xp, x, y: xp.meshgrid(x, y[:2], copy=False, indexing="ij"), VECTORS),
    Row("meshgrid", lambda xp, x, y: xp.meshgrid(x, y[:2], copy=True), VECTORS),
    Row("indices", lambda xp: [xp.indices(shape) for shape in ((2, 3), (2,), (0, 2), ())]),
    Row("indices", lambda xp: xp.indices((2, 3), xp.float32, sparse=True)),
    Row("fromfunction", lambda xp: xp.fromfunction(lambda i, j, by: i * by + j, (2, 3), by=5)),
    Row("fromfunction", lambda xp: xp.fromfunction(lambda i: i % 2, (3,), dtype=xp.int8)),
    Row("linspace", lambda xp, x, y: xp.linspace(x, y, 3, retstep=True), INTEGERS[1:2]),
]
