import itertools

import numpy as np

from differential import CUBES, MATRICES, VECTORS, Case, Row

TRIANGLES = list(itertools.product((0, 1, 4), (-5, -2, 0, 1, 5), (None, 2, 6)))
TALL = (Case((8, 2)), Case((3, 3, 3), "int32", strided=True), *MATRICES, *VECTORS[:1], *CUBES[:1])

ROWS = [
    Row("diagonal", lambda xp, x: [xp.diagonal(x, k) for k in (0, 1, -2, 9, -9)]),
    Row("diagonal", lambda xp, x: xp.diagonal(x, 1, -1, 0), CUBES),
    Row("diagonal", lambda xp, x: xp.diagonal(x * 2 + 1, -1) * 3, MATRICES),
    Row("diagonal", lambda xp, x: xp.diagonal(x, 0, 1, -1), MATRICES[:1], raises=True),
    Row("diagonal", lambda xp, x: xp.diagonal(x).fill(0), MATRICES[:1], raises=True),
    Row("diag", lambda xp, x: [xp.diag(x, k) for k in (0, 2, -1)]),
    Row("diagflat", lambda xp, x: (xp.diagflat(x), xp.diagflat(x, -1))),
    Row("fill_diagonal", lambda xp, x: xp.fill_diagonal(x, 7.5), TALL),
    Row("fill_diagonal", lambda xp, x: xp.fill_diagonal(x, [[7, 8]]), TALL),
    Row("fill_diagonal", lambda xp, x: xp.fill_diagonal(x, [7, 8, 9], wrap=True), TALL),
    Row("diag_indices", lambda xp: (xp.diag_indices(3), xp.diag_indices(0, 3))),
    Row("diag_indices_from", lambda xp, x: xp.diag_indices_from(x), TALL[1:]),
    Row("eye", lambda xp: (xp.eye(N=2, M=3, k=1), xp.eye(3, 2, 0, int, "F").strides[0] <= 8)),
    Row("identity", lambda xp: (xp.identity(3), xp.identity(0, bool))),
    Row(
        "tri", lambda xp: (xp.tri(3), xp.tri(2, 4, 1, int), xp.tri(3, k=-1, dtype=bool), xp.tri(0))
    ),
    Row("tril triu", lambda xp, x: (xp.tril(x), xp.triu(m=x, k=1))),
    Row("tril_indices", lambda xp: [xp.tril_indices(*each) for each in TRIANGLES], fused=False),
    Row("triu_indices", lambda xp: [xp.triu_indices(*each) for each in TRIANGLES], fused=False),
    Row("tril_indices triu_indices", lambda xp: (xp.tril_indices(3), xp.triu_indices(3, 1))),
    Row("tril_indices_from", lambda xp, x: xp.tril_indices_from(x, -1)),
    Row("triu_indices_from", lambda xp, x: xp.triu_indices_from(x, 1)),
    Row("mask_indices", lambda xp: xp.mask_indices(3, xp.triu, 1), fused=False),
    Row("vander", lambda xp, x: (xp.vander(x), xp.vander(x, 3, True), xp.vander(x, 0)), ulps=4),
    Row(
        "tril_indices triu_indices",
        lambda xp: (xp.tril_indices(np.uint8(20)), xp.triu_indices(np.uint8(3))),
    ),
]
