from differential import ANY, BOOLS, COMPLEX, CUBES, MATRICES, Case, Row

TRIPLES = (Case((4, 3), "float32", strided=True), Case((3,), "int32"), Case((0, 3)), Case((4,)))
ALL = ANY + COMPLEX + BOOLS

ROWS = [
    Row("dot", lambda xp, x, y: xp.dot(x, y if y.ndim < 2 else y.mT), ALL, ulps=8),
    Row("dot", lambda xp, x, y: (xp.dot(x, y[0, 0]), xp.dot(y[0, :, 0], x)), CUBES[:2], ulps=8),
    Row("dot", lambda xp, x, y: (xp.dot(x, y[0].T), xp.dot(2, x)), CUBES[:2], ulps=8),
    Row("dot", lambda xp, x, y, z: xp.dot(x, y, z), MATRICES[1:2]),
    Row("vdot inner", lambda xp, x, y: (xp.vdot(x, y), xp.inner(x, y)), ALL, ulps=8),
    Row("outer kron", lambda xp, x, y: (xp.outer(x, y), xp.kron(x, y)), ALL, ulps=2),
    Row("kron", lambda xp, x: (xp.kron([1, 2], x), xp.kron(x, x[0])), MATRICES[:2]),
    Row("cross", lambda xp, x, y: (xp.cross(x, y), xp.cross([0, 0, 1], x)), TRIPLES, ulps=2),
    Row("cross", lambda xp, x, y: xp.cross(x.T, y, axisa=0, axisc=0), TRIPLES[:2], ulps=2),
    Row("matvec", lambda xp, x, y: xp.matvec(x, y[..., 0, :]), CUBES + COMPLEX[:1], ulps=8),
    Row("vecmat", lambda xp, x, y: xp.vecmat(y[..., 0], x), CUBES + COMPLEX, ulps=8),
    Row(
        "trace", lambda xp, x: (xp.trace(x), xp.trace(x, -1, 1, 0, "float64")), ANY + BOOLS, ulps=4
    ),
    Row("tensordot", lambda xp, x, y: xp.tensordot(a=x, b=y), MATRICES, ulps=8),
    Row("inner", lambda xp, x: (xp.inner(2, x), xp.inner(x, 2)), MATRICES[:2]),
]
