from differential import CUBES, MATRICES, VECTORS, Row

ROWS = [
    Row("delete", lambda xp, x: (xp.delete(x, 0), xp.delete(x, -1))),
    Row("delete", lambda xp, x: xp.delete(x, 3, axis=-1)),
    Row("delete", lambda xp, x: [xp.delete(x, s, 0) for s in xp.s_[1:3, ::-2, 9:, :]]),
    Row("delete", lambda xp, x: (xp.delete(x, [3, 0, -1, 0], -1), xp.delete(x, [], 0))),
    Row("delete", lambda xp, x: xp.delete(x, xp.argmax(x)), fused=False),
    Row("delete", lambda xp, x: xp.delete(x, x > 0), fused=False),
    Row("delete", lambda xp, x: xp.delete(x, [0.5]), VECTORS[:1], raises=True),
    Row("insert", lambda xp, x: (xp.insert(x, 0, 7.5), xp.insert(x, x.size, [8, 9]))),
    Row("insert", lambda xp, x: xp.insert(x, -1, [7, 8, 9, 6], axis=1), MATRICES + CUBES),
    Row("insert", lambda xp, x: xp.insert(x, [1], [[7], [8], [9], [6]], axis=1), MATRICES),
    Row("insert", lambda xp, x: xp.insert(x, [3, 0, -1, 0], [6, 7, 8, 9], axis=-1)),
    Row("insert", lambda xp, x: (xp.insert(x, slice(1, None, 2), 9, 0), xp.insert(x, [], 1))),
    Row("insert", lambda xp, x: xp.insert(x, xp.argmax(x), 9)),
    Row("insert", lambda xp, x: xp.insert(x, x > 0, 9), VECTORS, fused=False),
    Row("insert", lambda xp, x: xp.insert(x, 8, 9), VECTORS, raises=True),
    Row("trim_zeros", lambda xp, x: xp.trim_zeros(xp.pad(x, 1)), VECTORS + MATRICES, fused=False),
    Row("trim_zeros", lambda xp, x: xp.trim_zeros(xp.pad(x, 1), "f", -1), CUBES, fused=False),
    Row("trim_zeros", lambda xp: (xp.trim_zeros([0, 1, 0], "B"), xp.trim_zeros([0])), fused=False),
]
