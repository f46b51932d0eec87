from differential import INTEGERS, VECTORS, Row

ROWS = [
    Row("choose", lambda xp, x, y: xp.choose(x > 0, [y, 2])),
    Row(
        "choose",
        lambda xp, x: [xp.choose(x, [1.5, x, 7], mode=m) for m in ("wrap", "clip")],
        INTEGERS,
    ),
    Row("choose", lambda xp, x: xp.choose([[0], [1]], x)),
    Row("choose", lambda xp, x, y: xp.choose(y > 0, (y, -y), out=x), VECTORS),
    Row("choose", lambda xp: xp.choose([0, -1], [1, 2]), raises=True),
    Row("select", lambda xp, x, y: xp.select([x > 2, x > 0], [y, 2], default=-1)),
    Row("select", lambda xp, x: (xp.select([x > 0], [1.5]), xp.select([x > 0], [[1]], x))),
    Row("select", lambda xp, x: xp.select([x], [x]), VECTORS[:1], raises=True),
    Row("piecewise", lambda xp, x: xp.piecewise(x, [x > 0, x > 2], [lambda v: v / 2, 7])),
    Row("piecewise", lambda xp, x: xp.piecewise(x, x > 0, [lambda v, by: v * by, -1], 3), VECTORS),
    Row("piecewise", lambda xp, x: xp.piecewise(x, [x > 0], [1, 2, 3]), VECTORS[:1], raises=True),
]
