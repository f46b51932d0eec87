import numpy as np

from differential import ANY, CUBES, MATRICES, VECTORS, Row

FINITE = [case for case in ANY if not case.nan]


def with_edges_of(line, widths, axis, options):
    line[: widths[0]] = options["value"] + axis


ROWS = [
    Row("pad", lambda xp, x: xp.pad(array=x, pad_width=np.array([1, 2]), mode="edge")),
    Row("pad", lambda xp, x: xp.pad(x, (1, 2), constant_values=(7.5, 8))),
    Row("pad", lambda xp, x: xp.pad(x, [[1], [2]], constant_values=[(6, 7), (8, 9)]), MATRICES),
    Row("pad", lambda xp, x: xp.pad(x, {-1: (0, 2), 0: 1}), CUBES),
    Row("pad", lambda xp, x: xp.pad(x, (3, 1), "linear_ramp", end_values=(5, -7)), FINITE, ulps=4),
    Row("pad", lambda xp, x: [xp.pad(x, (2, 0), mode) for mode in ("maximum", "minimum")]),
    Row("pad", lambda xp, x: xp.pad(x, (1, 2), "median", stat_length=4), ulps=4),
    Row("pad", lambda xp, x: xp.pad(x, 1, "mean", stat_length=(2, 3)), ulps=4),
    Row("pad", lambda xp, x: xp.pad(x, (2, 3), "reflect", reflect_type="odd"), ulps=4),
    Row("pad", lambda xp, x: xp.pad(x, (20, 9), "reflect", reflect_type="odd"), VECTORS, ulps=8),
    Row("pad", lambda xp, x: xp.pad(x, (9, 20), "symmetric", reflect_type="odd"), VECTORS, ulps=8),
    Row("pad", lambda xp, x: xp.pad(x, 2, "symmetric", reflect_type="even"), MATRICES),
    Row("pad", lambda xp, x: xp.pad(x, 1, "empty")[1:-1], VECTORS),
    Row("pad", lambda xp, x: xp.pad(x, 1, with_edges_of, value=7), MATRICES[:1]),
    Row("pad", lambda xp, x: xp.pad(x, 1, "edge", end_values=1), VECTORS[:1], raises=True),
    Row("pad", lambda xp, x: xp.pad(x, -1, "mean"), VECTORS[:1], raises=True),
    Row("pad", lambda xp, x: xp.pad(x, 1, "mean", stat_length=-1), MATRICES[:1], raises=True),
]
