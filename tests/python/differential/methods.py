"""The methods that differ from their functions, and a use of each that is one."""

from differential import COMPLEX, CUBES, MATRICES, SCALARS, VECTORS, Row
from differential.ufuncs import GRIDS


def assign(x, name, values):
    setattr(x, name, values)


def assign_flat(x, key, values):
    x.flat[key] = values


def add_to_diagonal(xp, x):
    x.flat[:: x.shape[1] + 1] += 1


ROWS = [
    Row("copy", lambda xp, x: [x.copy(order).ravel("K") for order in "CFAK"], MATRICES + SCALARS),
    Row("ravel", lambda xp, x: [x.flatten(order) for order in "CFAK"], MATRICES + SCALARS),
    Row("ravel", lambda xp, x: (x.ravel(), x.T.ravel("F")), MATRICES),
    Row("reshape", lambda xp, x: x.reshape(2, -1, order="F"), MATRICES[:3], views=False),
    Row("astype", lambda xp, x: x.astype("float32", "F", "safe").ravel("K"), GRIDS + VECTORS[2:3]),
    Row("sort", lambda xp, x, y: (x.sort(), y.sort(0, "stable"))),
    Row("round", lambda xp, x: (x.round(), x.round(1)), GRIDS),
    Row("conjugate", lambda xp, x: x.conjugate(), COMPLEX),
    Row("repeat", lambda xp, x: (x.repeat(2), x.repeat(2, axis=1)), GRIDS),
    Row("diagonal", lambda xp, x: (x.diagonal(1), x.trace(axis2=-1)), CUBES, ulps=4),
    Row("put", lambda xp, x: x.put([0, -1, 7], [1, 2]), GRIDS),
    Row("take", lambda xp, x: (x.take([5, 0], mode="clip"), x.take([], 1)), GRIDS),
    Row("choose", lambda xp, x, y: (x > 0).choose([x, y]), GRIDS),
    Row("compress", lambda xp, x: x.compress([False, True, True], 0), GRIDS, fused=False),
    Row("searchsorted", lambda xp, x, y: xp.sort(x).searchsorted(y, "right"), VECTORS),
    Row("sum", lambda xp, x: (x.sum(where=x > 0), x.max(initial=9), x.std(ddof=1)), GRIDS, ulps=4),
    Row("clip", lambda xp, x, y: (x.clip(max=2), x.clip(0, 1, y)), GRIDS),
    Row("real", lambda xp, x, y: assign(x, "real", y.imag), GRIDS + COMPLEX),
    Row("imag", lambda xp, x: assign(x, "imag", 3), GRIDS + COMPLEX),
    Row("ndarray", lambda xp, x: (len(x.flat), list(x.flat), x.flat.copy()), GRIDS + SCALARS),
    Row("ndarray", lambda xp, x: [x.flat[key] for key in (-3, slice(None, 2, -3), [[1], [-1]])]),
    Row("ndarray", lambda xp, x: x.flat[x.ravel() > 0], GRIDS, fused=False),
    Row("ndarray", lambda xp, x: x.flat[20], GRIDS, raises=True),
    Row("ndarray", lambda xp, x: assign(x, "flat", [1, 2, 3]), GRIDS),
    Row("ndarray", lambda xp, x: (assign_flat(x, -2, 9), assign_flat(x, [3, 8], 7)), GRIDS),
    Row("ndarray", add_to_diagonal, GRIDS),
    Row("ravel", lambda xp, x: [x.tobytes(order) for order in "CFA"], MATRICES, fused=False),
]
