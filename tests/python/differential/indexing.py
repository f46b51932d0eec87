from differential import INTEGERS, MATRICES, VECTORS, Row

MODES = ("wrap", "clip")

ROWS = [
    Row("nonzero where", lambda xp, x: (xp.nonzero(x), xp.where(x > 0)), fused=False),
    Row("where", lambda xp, x, y: xp.where(x > 0, y, 0.5)),
    Row("where", lambda xp, x: xp.where(x > 0, x), VECTORS[:1], raises=True),
    Row("flatnonzero argwhere", lambda xp, x: (xp.flatnonzero(x), xp.argwhere(x)), fused=False),
    Row("take", lambda xp, x: [xp.take(x, [[-9, 1], [2, 30]], mode=mode) for mode in MODES]),
    Row("take", lambda xp, x: (xp.take(x, [-1, 0], -1, None), xp.take(a=x, indices=0))),
    Row("take", lambda xp, x: xp.take(x, [9], mode="raise"), VECTORS, raises=True),
    Row("take_along_axis", lambda xp, x: xp.take_along_axis(x, xp.argmax(x)[None], None)),
    Row("compress", lambda xp, x: xp.compress([0, 1, 1], x, -1), fused=False),
    Row("compress", lambda xp, x: xp.compress([True] + [False] * 30, x), fused=False),
    Row("extract", lambda xp, x, y: xp.extract(y > 0, x), fused=False),
    Row("put", lambda xp, x: xp.put(x, [0, -1, 0], [7.5, 8])),
    Row("put", lambda xp, x: (xp.put(x, [-9, 30], 7, "wrap"), xp.put(x, [-9, 30], [8, 9], "clip"))),
    Row("put", lambda xp, x: xp.put(x, [24], 7), raises=True),
    Row("put", lambda xp, x: xp.put(x, [-25], 7), raises=True),
    Row(
        "put_along_axis",
        lambda xp, x, y: xp.put_along_axis(x, xp.argsort(y, stable=True), y, -1),
        MATRICES,
    ),
    Row("put_along_axis", lambda xp, x: xp.put_along_axis(x, x.argmax(0, keepdims=True), 9, 0)),
    Row(
        "put_along_axis",
        lambda xp, x: xp.put_along_axis(x, x.argmax()[None], 9, None),
        VECTORS[::2],
    ),
    Row("putmask", lambda xp, x, y: (xp.putmask(x, y > 0, [7, 8, 9]), xp.putmask(y, x > 2, 0))),
    Row("place", lambda xp, x, y: xp.place(x, y > 0, [7, 8, 9])),
    Row("place", lambda xp, x: xp.place(x, [True], 1), VECTORS, raises=True),
    Row("unravel_index", lambda xp, x: xp.unravel_index(abs(x) * 4, (2, 3, 4)), INTEGERS),
    Row("unravel_index", lambda xp, x: xp.unravel_index(xp.argmax(x), x.shape, order="F")),
    Row("unravel_index", lambda xp: (xp.unravel_index(5, (2, 3)), xp.unravel_index([2], 3))),
    Row("unravel_index", lambda xp, x: xp.unravel_index(x, (2, 2)), INTEGERS[:2], raises=True),
    Row("unravel_index", lambda xp, x: xp.unravel_index(x, (9, 9)), VECTORS[:1], raises=True),
    Row("ravel_multi_index", lambda xp, x: xp.ravel_multi_index((abs(x), 1), (6, 2)), INTEGERS),
    Row(
        "ravel_multi_index",
        lambda xp, x, y: xp.ravel_multi_index((x, y), (3, 2), MODES, "F"),
        INTEGERS,
    ),
    Row("ravel_multi_index", lambda xp: xp.ravel_multi_index([[0], [2]], (3, 2)), raises=True),
]
