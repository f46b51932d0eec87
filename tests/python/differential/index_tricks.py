from differential import MATRICES, VECTORS, Row


def about(together):
    return together.shape, together.size, together.ndim, list(together)


ROWS = [
    Row("mgrid", lambda xp: (xp.mgrid[1:3, :5:2], xp.mgrid[0:1:3j, 3:0:-1], xp.mgrid[0:1:0.25])),
    Row("mgrid", lambda xp: (xp.mgrid[0:0, 0:2], xp.mgrid[2:3:1j], xp.mgrid[0:2,])),
    Row("ogrid", lambda xp: (xp.ogrid[:2, :3, 1:2], xp.ogrid[-1:1:3j, :2], xp.ogrid[1:4])),
    Row("r_", lambda xp, x, y: (xp.r_[x, y], xp.r_[x], xp.r_["-1", x, y])),
    Row("r_", lambda xp, x: (xp.r_[0, x, 1.5], xp.r_[x, [1], 1:3, 0:1:3j]), VECTORS),
    Row("r_", lambda xp, x: [xp.r_[how, x, x] for how in ("0,2", "0,2,0", "1,3,1", "2,3,-2")]),
    Row("r_ c_", lambda xp: (xp.r_[1, 2, True], xp.r_[:3], xp.c_[1:3, [4, 5]], xp.c_[1, 2])),
    Row("c_", lambda xp, x, y: xp.c_[x, y]),
    Row("c_", lambda xp, x: xp.c_[x, x[:, 0]], MATRICES),
    Row(
        "s_ index_exp",
        lambda xp: (xp.s_[1::2], xp.s_[..., 0], xp.index_exp[1:], xp.index_exp[0, 1]),
    ),
    Row("ix_", lambda xp, x: xp.ix_(x, [0, 2], [])),
    Row("ix_", lambda xp, x: x[xp.ix_(x[:, 0] > 0, [0, 2])], MATRICES, fused=False),
    Row("ndindex", lambda xp, x: (list(xp.ndindex(x.shape)), list(xp.ndindex(*x.shape)))),
    Row("ndenumerate", lambda xp, x: list(xp.ndenumerate(x[..., :1]))),
    Row("iterable", lambda xp, x: (xp.iterable(x), xp.iterable(1), xp.iterable([]))),
    Row("broadcast", lambda xp, x: about(xp.broadcast(x[:2], [[1], [2]])), VECTORS),
]
