from differential import CUBES, MATRICES, VECTORS, Row


def windows(xp, *args, **kwargs):
    return xp.lib.stride_tricks.sliding_window_view(*args, **kwargs)


def strided(xp, *args, **kwargs):
    return xp.lib.stride_tricks.as_strided(*args, **kwargs)


def read_around_a_write(xp, x):
    view = windows(xp, x, 2, 0)
    before = view.max(axis=-1)
    x[1:] = view.min(axis=-1)
    return before, view + 1


ROWS = [
    Row("lib", lambda xp, x: windows(xp, x, 3)),
    Row("lib", lambda xp, x: (windows(xp, x, (2, 3)), windows(xp, x, (0, 1))), MATRICES),
    Row("lib", lambda xp, x: windows(xp, x, (2, 2, 1), axis=(0, -1, -1)), CUBES),
    Row("lib", lambda xp, x: windows(xp, x * 2 + 1, (2, 3)).max(axis=(2, 3)), MATRICES),
    Row("lib", lambda xp, x: windows(xp, xp.pad(x, 1), 3, 0)[::2] - 1),
    Row("lib", read_around_a_write, VECTORS + MATRICES),
    Row("lib", lambda xp, x: windows(xp, x, 1, 0, writeable=True)[1:].fill(7), VECTORS),
    Row("lib", lambda xp, x: windows(xp, x, 1).fill(7), VECTORS[:1], raises=True),
    Row("lib", lambda xp, x: windows(xp, x, 8), VECTORS, raises=True),
    Row("lib", lambda xp, x: windows(xp, x, -1), VECTORS, raises=True),
    Row("lib", lambda xp, x: (strided(xp, x), strided(xp, x, x.shape[::-1], x.strides[::-1]))),
    Row("lib", lambda xp, x: strided(xp, x, (2, 2, 2, 2), x.strides * 2), MATRICES[:3]),
    Row("lib", lambda xp, x: strided(xp, x, (3,), (sum(x.strides),)).fill(7), MATRICES[:3]),
    Row("lib", lambda xp, x: strided(xp, x, (2, 5), (0, x.strides[-1] * 3)), MATRICES[1:3]),
    Row("lib", lambda xp, x: strided(xp, x, (2, 3)), VECTORS[:1]),
]
